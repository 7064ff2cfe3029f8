import { CREATING, event, node, POD, testReason, troubled, WEB_POD } from "@/fixtures";
import { imageNotPulled } from "./image-not-pulled";

const fails = (error: string, more = {}) => troubled(POD.waiting("ErrImagePull", error), more);
const runtime = (version: string) =>
  node("server-1", [], {
    status: { nodeInfo: { containerRuntimeVersion: `containerd://${version}`, architecture: "arm64" } },
  });

testReason(imageNotPulled, {
  fires: {
    "a tag that the user pinned": [
      fails("not found", {
        values: { image: { repository: "app", tag: "2.0" } },
        overrides: { image: { tag: "1.0" } },
      }),
      "has no image",
      { sets: ["image.tag", '"2.0"'] },
    ],
    "a 404 under containerd 2": [
      [fails("not found"), runtime("2.1.4-k3s1")],
      "has no image",
      { mentions: "trying next host" },
    ],
    "a 404 under containerd 1": [
      [fails("not found"), runtime("1.7.23-k3s2")],
      "has no image",
      { omits: "containerd 2" },
    ],
    "a mirror that is down": [
      fails(
        'failed to do request: Head "https://mirror.example.test:5000/v2/app/manifests/1.0?ns=registry.example.test": dial tcp 192.0.2.9:5000: connect: connection refused',
      ),
      "cannot reach the mirror mirror.example.test:5000 of registry.example.test",
    ],
    "a login server that is down": [
      fails(
        'failed to authorize: failed to fetch anonymous token: Get "https://auth.example.test/token?scope=a": dial tcp: lookup auth.example.test: no such host',
      ),
      "cannot reach auth.example.test, to which",
      { omits: "wants a login" },
    ],
    "a proxy that is down": [
      fails(
        'Head "https://registry.example.test/v2/app/manifests/1.0": proxyconnect tcp: dial tcp 192.0.2.3:3128: connect: connection refused',
      ),
      "the proxy 192.0.2.3:3128",
      { mentions: "HTTPS_PROXY" },
    ],
    "a rate limit": [
      fails(
        "unexpected status code https://registry.example.test/v2/app/manifests/1.0: 429 Too Many Requests - Server message: toomanyrequests: see https://www.example.test/limits",
      ),
      "rate limit of the registry registry.example.test",
    ],
    "another CPU": [
      [fails("no match for platform in manifest: not found"), runtime("2.0.0")],
      "for the node's CPU",
      { mentions: "not for arm64" },
    ],
    "a pull secret that does not exist": [
      fails("no basic auth credentials", { spec: { imagePullSecrets: [{ name: "login" }] } }),
      "wants a login",
      { mentions: "pull secret login does not exist" },
    ],
    "a policy that passes over a loaded image": [
      fails("dial tcp: i/o timeout", {
        container: { imagePullPolicy: "Always" },
        values: { image: { pullPolicy: "Always" } },
      }),
      "cannot reach",
      { sets: ["image.pullPolicy", "IfNotPresent"] },
    ],
    "an image that Bitnami moved": [
      fails("not found", {
        container: { image: "docker.io/bitnami/redis:7.0" },
        values: { image: { repository: "bitnami/redis" } },
      }),
      "has no image",
      { sets: ["image.repository", "bitnamilegacy/redis"] },
    ],
  },
  silent: {
    "a pull that is only slow": [[troubled(CREATING), event(WEB_POD, "Pulling", "")], "working"],
  },
});
