import { archive, chart, failing, inline, node, testRule } from "@/fixtures";
import { kubeVersionIncompatible } from "./kube-version-incompatible";

const ERROR = "chart requires kubeVersion: >= 1.35.0-0 which is incompatible with Kubernetes v1.34.3+k3s1";

testRule(kubeVersionIncompatible, {
  fires: {
    "a repository's chart": [failing(ERROR), "needs Kubernetes >= 1.35.0-0", { fixes: ["version"] }],
    "an inline chart, which has no version to choose": [
      failing(ERROR, chart(inline(archive("web")))),
      "v1.34.3",
      { fixes: ["chartContent"] },
    ],
    "servers half way through an upgrade": [
      [
        failing(`Error: UPGRADE FAILED: ${ERROR}`),
        node("server-2", [], { status: { nodeInfo: { kubeletVersion: "v1.35.1+k3s1" } } }),
      ],
      "needs",
      { mentions: "Finish upgrading" },
    ],
  },
  silent: {
    "a chart's own check": [failing(`execution error at (web/templates/a.yaml:1:3): ${ERROR}`), "template-error"],
  },
});
