import { archiveFix, versionFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { serverVersionsOf } from "@/lib/kube/nodes";
import { listOf } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { onHelmError } from "./helm-error";

export const kubeVersionIncompatible: Rule = {
  code: "kube-version-incompatible",
  stage: "apply",
  severity: "error",
  title: "The chart does not support this Kubernetes",
  meaning: "The chart states which Kubernetes versions it works with, and this cluster's is not among them.",
  remedy: "Choose another version of the chart. If the servers run different versions, finish their upgrade.",
  chart: onHelmError(
    /^chart requires kubeVersion: (.*) which is incompatible with Kubernetes (\S+)/,
    ([, range = "", version = ""], chart) => {
      const versions = serverVersionsOf(chart.world.view.list("Node"));
      const steps: Step[] =
        versions.length > 1
          ? [
              {
                text: `The servers run ${listOf(versions)}. Finish upgrading them, and the chart installs by itself.`,
                tool: "nodes",
              },
            ]
          : [];
      const fixes = versionFixes(chart);
      return {
        summary: `The chart needs Kubernetes ${range}, and this is ${version}`,
        steps,
        fixes: fixes.length > 0 || steps.length > 0 ? fixes : [archiveFix(chart)],
      };
    },
  ),
};
