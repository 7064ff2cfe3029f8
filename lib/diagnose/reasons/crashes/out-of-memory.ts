import { resourceKeys } from "@/lib/diagnose/reasons/keys";
import { crashOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { formatQuantity, parseQuantity } from "@/lib/kube/quantity";
import { killerOf } from "./probes";

export const outOfMemory: Reason = {
  name: "out-of-memory",
  group: "crashes",
  title: "A container runs out of memory",
  meaning:
    "The kernel kills a container that passes its memory limit, or the largest one on a node that has run out. Some runtimes report only exit code 137.",
  remedy: "Raise the limit, or give the node more memory.",
  pod(pod) {
    const crash = crashOf(pod);
    const limit = crash?.spec.resources?.limits?.memory;
    const isTold = crash?.exit?.reason === "OOMKilled" || /OOM-killed/.test(crash?.exit?.message ?? "");
    if (!crash || !(isTold || (crash.exit?.exitCode === 137 && limit && !killerOf(pod, crash)))) return undefined;
    const { title, spec, evidence } = crash;
    const total = parseQuantity(String(pod.node()?.status?.allocatable?.memory));
    const bytes = parseQuantity(String(limit));
    if (!bytes || (total && bytes >= total))
      return {
        summary: `${title} keeps running out of memory: ${limit ? `its limit is ${limit}` : "it has no limit"}${total ? `, and ${pod.nodeName} has ${formatQuantity("memory", total)} in all` : ""}`,
        evidence: [evidence],
        steps: [
          { text: `It is ${pod.nodeName} itself that runs out. Give it more memory, or move other pods off it.` },
        ],
      };
    const more = Math.min(Math.max(2 * bytes, 128 * 2 ** 20), total ?? Infinity);
    return {
      summary: isTold
        ? `${title} keeps running out of memory, at its limit of ${limit}`
        : `${title} is killed again and again (exit 137), most likely at its memory limit of ${limit}`,
      evidence: [evidence, { source: `Resources of container ${spec.name}`, text: JSON.stringify(spec.resources) }],
      steps: [
        {
          text: "Raise the memory limit",
          field: "resources.limits.memory",
          container: spec.name,
          keys: resourceKeys(spec, "limits", "memory"),
          to: () => `${Math.floor(more / 2 ** 20)}Mi`,
        },
        pod.owner.role === "install" && {
          text: `The limit comes from a LimitRange in ${pod.namespace}, or the controller's job-resources. Raise it there.`,
        },
      ],
    };
  },
};
