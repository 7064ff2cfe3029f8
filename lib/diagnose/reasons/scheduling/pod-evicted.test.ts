import { pod, POD, testReason, troubled } from "@/fixtures";
import { podEvicted } from "./pod-evicted";

const ended = (reason: string, message: string) => ({ status: { phase: "Failed", reason, message } });

testReason(podEvicted, {
  fires: {
    "a DaemonSet on a full disk": [
      troubled(ended("Evicted", "Pod was rejected: The node had condition: [DiskPressure]."), { kind: "DaemonSet" }),
      "evicted, because the node server-1 is short of disk space",
    ],
    "a sysctl": [
      troubled(ended("SysctlForbidden", "Pod was rejected: forbidden sysctl")),
      "server-1 refuses its pods",
      { mentions: "allowed-unsafe-sysctls" },
    ],
  },
  silent: {
    "an eviction of long ago": [
      [
        troubled(POD.running(1)),
        pod("web", ended("Evicted", "The node was low on resource: memory."), { metadata: { name: "web-old" } }),
      ],
      "working",
    ],
  },
});
