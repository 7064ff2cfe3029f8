import { HEAD_MANIFEST, pulling, testRule } from "@/fixtures";
import { imageRegistryPlainHttp } from "./image-registry-plain-http";

testRule(imageRegistryPlainHttp, {
  fires: {
    "an HTTP answer": [pulling(`${HEAD_MANIFEST} http: server gave HTTP response to HTTPS client`), "speaks HTTP"],
    "no TLS": [pulling(`${HEAD_MANIFEST} tls: first record does not look like a TLS handshake`), "speaks HTTP"],
  },
  silent: {
    "a closed port": [
      pulling(`${HEAD_MANIFEST} dial tcp 192.0.2.1:443: connect: connection refused`),
      "image-registry-unreachable",
    ],
  },
});
