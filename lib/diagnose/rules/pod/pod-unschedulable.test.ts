import { chart, created, JOB, node, patched, POD, podOf, run, testRule } from "@/fixtures";
import { podUnschedulable } from "./pod-unschedulable";

const waits = run(chart(), POD.unscheduled());
const tainted = node("server-1", ["CriticalAddonsOnly=true:NoExecute"]);

testRule(podUnschedulable, {
  fires: {
    "a taint that the scheduler does not name": [
      [waits, tainted],
      "the only node has the taint CriticalAddonsOnly=true:NoExecute",
      { mentions: "kubectl taint node server-1 CriticalAddonsOnly-" },
    ],
    "a taint, on a release that can add tolerations": [
      [waits, patched(tainted, { status: { nodeInfo: { kubeletVersion: "v1.34.10+k3s1" } } })],
      "CriticalAddonsOnly",
      { mentions: "job-tolerations" },
    ],
    "a full disk": [
      [waits, node("server-1", ["node.kubernetes.io/disk-pressure:NoSchedule"])],
      "short of disk space",
      { mentions: "df -h" },
    ],
    "a taint and a cordon": [
      [waits, tainted, node("agent-1", [], { spec: { unschedulable: true } })],
      "agent-1 is cordoned",
      { mentions: "kubectl uncordon agent-1" },
    ],
    "full nodes": [run(chart(), POD.unscheduled("0/1 nodes are available: 1 Too many pods.")), "too many pods"],
    "a bootstrap pod on kubeadm's label": [
      [
        run(chart({ bootstrap: true }), POD.unscheduled()),
        podOf(JOB, POD.unscheduled(), { spec: { nodeSelector: { role: "true" } } }),
        node("server-1", [], { metadata: { labels: { role: "" } } }),
      ],
      'has role="", not "true"',
    ],
  },
  silent: {
    "a short wait": [[run(chart(), POD.unscheduled(), undefined, created(1)), tainted], "working"],
    "Nodes that cannot be read": [waits, "unknown", { without: ["Node"] }],
  },
});
