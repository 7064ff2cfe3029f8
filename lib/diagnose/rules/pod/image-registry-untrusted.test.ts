import { backingOff, HEAD_MANIFEST, pulling, testRule } from "@/fixtures";
import { imageRegistryUntrusted } from "./image-registry-untrusted";

testRule(imageRegistryUntrusted, {
  fires: {
    "a private CA": [
      pulling(`${HEAD_MANIFEST} tls: failed to verify certificate: x509: certificate signed by unknown authority`),
      "does not trust",
    ],
    "an expired certificate, in an Event": [
      backingOff(`${HEAD_MANIFEST} x509: certificate has expired or is not yet valid`),
      "does not trust",
    ],
  },
  silent: {
    "a handshake that times out": [
      pulling(`${HEAD_MANIFEST} net/http: TLS handshake timeout`),
      "image-registry-unreachable",
    ],
  },
});
