import { chart, event, HEAD_MANIFEST, INSTALL_POD, POD, pulling, run, testRule } from "@/fixtures";
import { imageRegistryUnreachable } from "./image-registry-unreachable";

testRule(imageRegistryUnreachable, {
  fires: {
    "an unknown name": [
      pulling(`${HEAD_MANIFEST} dial tcp: lookup registry.example.test: no such host`),
      "cannot reach the registry registry.example.test",
    ],
    "IPv6 without a route": [
      pulling(`${HEAD_MANIFEST} dial tcp [2001:db8::1]:443: connect: network is unreachable`),
      "cannot reach",
    ],
    "a proxy's refusal": [pulling(`${HEAD_MANIFEST} Forbidden`), "cannot reach"],
    "a token server that is down": [
      pulling(
        'failed to authorize: failed to fetch anonymous token: Get "https://auth.example.test/token": dial tcp 192.0.2.1:443: i/o timeout',
      ),
      "cannot reach",
    ],
    "the pause image": [
      [
        run(chart(), POD.waiting("ContainerCreating")),
        event(
          INSTALL_POD,
          "FailedCreatePodSandBox",
          `failed to get sandbox image "rancher/mirrored-pause:3.6": ${HEAD_MANIFEST} EOF`,
        ),
      ],
      "pause image",
      { fixes: [] },
    ],
  },
  silent: {
    "a certificate": [
      pulling(`${HEAD_MANIFEST} x509: certificate signed by unknown authority`),
      "image-registry-untrusted",
    ],
  },
});
