import { chart, created, JOB, node, POD, podOf, run, testRule } from "@/e2e/support/diagnose";
import { podUnschedulable } from "./pod-unschedulable";

const waits = run(chart(), POD.unscheduled());
const tainted = node("server-1", ["CriticalAddonsOnly=true:NoExecute"]);

testRule(podUnschedulable, {
  fires: {
    "a taint that the scheduler does not name": [
      [waits, tainted],
      "the only node has the taint CriticalAddonsOnly=true:NoExecute",
      { mentions: "job-tolerations" },
    ],
    "a taint and a cordon": [
      [waits, tainted, node("agent-1", [], { spec: { unschedulable: true } })],
      "or is cordoned",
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
