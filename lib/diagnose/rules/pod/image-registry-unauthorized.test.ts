import { pulling, testRule } from "@/fixtures";
import { imageRegistryUnauthorized } from "./image-registry-unauthorized";

testRule(imageRegistryUnauthorized, {
  fires: {
    "containerd 1.6": [
      pulling("pulling from host registry.example.test failed with status code [manifests v0.13.3]: 401 Unauthorized"),
      "wants a login",
    ],
    "containerd 2": [
      pulling("unexpected status from HEAD request to https://registry.example.test/v2/a/manifests/v1: 403 Forbidden"),
      "wants a login",
    ],
    "basic auth": [
      pulling(
        "pull access denied, repository does not exist or may require authorization: authorization failed: no basic auth credentials",
      ),
      "wants a login",
    ],
  },
  silent: { "a rate limit": [pulling("429 Too Many Requests - Server message: toomanyrequests"), "image-pull-failed"] },
});
