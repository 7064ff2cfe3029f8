import { backingOff, chart, created, POD, pulling, run, testRule } from "@/fixtures";
import { imagePullFailed } from "./image-pull-failed";

testRule(imagePullFailed, {
  fires: {
    "a login server that fails": [
      pulling("failed to authorize: failed to decode token response: invalid character '<'"),
      "cannot pull",
    ],
    "a full disk": [
      pulling("write /var/lib/rancher/k3s/agent/containerd/blob: no space left on device"),
      "disk has no room",
    ],
    "a login server's rate limit": [
      pulling("failed to authorize: failed to fetch anonymous token: unexpected status: 429 Too Many Requests"),
      "rate limit",
    ],
    "an expired Event": [backingOff(), "cannot pull", { mentions: "containerd.log" }],
  },
  silent: { "a pull under way": [run(chart(), POD.waiting("ContainerCreating"), undefined, created(1)), "working"] },
});
