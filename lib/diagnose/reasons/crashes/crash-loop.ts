import { lacksKernelModules } from "@/lib/diagnose/network";
import { chartOf, valueOf } from "@/lib/diagnose/reasons/change";
import { named } from "@/lib/diagnose/reasons/keys";
import { selinuxStep } from "@/lib/diagnose/reasons/on-node";
import { crashOf, headlineOf, outputOf, readLogStep, tellingLineOf, verbOf } from "@/lib/diagnose/reasons/output";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import type { KeyQuery } from "@/lib/helm/find-value";
import { unique } from "@/lib/kube/collections";
import { isMap } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import { lastChangeOf } from "./last-change";

const COMMON_WORDS =
  /^(name|type|error|image|port|host|file|path|config|enabled|level|value|server|service|data|user|mode|version|tag|create|log|time|args|env|key)s?$/i;

/** A value whose key the error names, or an override that it quotes. */
function blamedValue(line: string, container: string): Change {
  const words = unique(line.match(/[a-z][\w-]{3,}/gi) ?? []).filter((word) => !COMMON_WORDS.test(word));
  const key = named(...words.slice(0, 60).map((word) => word.replace(/[-_]/g, "[-_]?")));
  const isQuoted = (value: Json): boolean =>
    typeof value === "string" &&
    value.length > 4 &&
    !COMMON_WORDS.test(value) &&
    [`"${value}`, `'${value}'`, `=${value}`].some((one) => line.includes(one));
  const byKey: KeyQuery[] = [
    { key, holds: (value) => !isMap(value), isOverride: true },
    { key, holds: (value) => value === "" || value === null },
  ];
  return {
    text: "The error names one of the chart's values. Correct it",
    field: "it",
    container,
    keys: [{ key: /[^.]+$/, holds: isQuoted, isOverride: true }, ...(words.length > 0 ? byKey : [])],
  };
}

export const crashLoop: Reason = {
  name: "crash-loop",
  group: "crashes",
  title: "A container keeps crashing",
  meaning:
    "The program starts and ends again, and the kubelet waits longer before each new try. Its last lines usually say why.",
  remedy: "Fix what those lines report.",
  pod(pod) {
    const crash = crashOf(pod);
    if (!crash) return undefined;
    const { title, exit, spec } = crash;
    const output = outputOf(pod, crash);
    const index = output && tellingLineOf(output);
    const line = output?.lines[index ?? 0];
    const change = lastChangeOf(pod);
    const blamed = line === undefined ? undefined : blamedValue(line, spec.name);
    const isFound = blamed && valueOf(pod.owner, blamed.keys, spec.name);
    const modules = pod.owner.object.facts?.roles?.includes("cni") ? lacksKernelModules(pod.node()) : undefined;
    const text =
      exit?.exitCode === 0
        ? "The program ends with success, but a workload's container must keep running. Check its command and arguments."
        : "Fix what those lines report. If it is a setting, it comes from the values or from a Secret or ConfigMap that the pod reads.";
    return {
      summary: `${title} ${verbOf(pod, crash)}${line ? `: ${headlineOf(line)}` : exit ? ` with exit code ${exit.exitCode}` : ""}`,
      evidence: [output?.quote(index), crash.evidence, change.evidence, ...(modules?.evidence ?? [])],
      steps: [
        /permission denied/i.test(line ?? "") && selinuxStep(pod),
        ...(modules?.steps ?? []),
        isFound
          ? blamed
          : (readLogStep(pod, crash) ?? {
              text:
                line || exit?.exitCode === 0
                  ? text
                  : "It prints nothing. Check its command, its arguments and that the image is meant for this node.",
              tool: chartOf(pod.subject) && "values",
            }),
      ],
      fixes: change.fixes,
    };
  },
};
