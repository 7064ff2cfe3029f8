import { backingOff, chart, created, POD, pulling, run, testRule } from "@/e2e/support/diagnose";
import { imagePullFailed } from "./image-pull-failed";

testRule(imagePullFailed, {
  fires: {
    "a full disk": [
      pulling("write /var/lib/rancher/k3s/agent/containerd/blob: no space left on device"),
      "cannot pull",
    ],
    "an expired Event": [backingOff(), "cannot pull", { mentions: "containerd.log" }],
  },
  silent: { "a pull under way": [run(chart(), POD.waiting("ContainerCreating"), undefined, created(1)), "working"] },
});
