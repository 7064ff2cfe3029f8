import { crashOf, isChatter, outputOf, tellingLineOf, verbOf } from "@/lib/diagnose/reasons/output";
import type { Explanation } from "@/lib/diagnose/reasons/reason";
import type { PodContainer, TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { recognise, type Signature } from "@/lib/diagnose/signatures/signature";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { firstOf } from "@/lib/kube/collections";
import { timeOf } from "@/lib/kube/time";
import { probeFailureOf } from "./probes";

/** A running container gets this long before what it prints is held against it. */
function isLate({ world }: TroubledPod, { status }: PodContainer): boolean {
  const startedAt = timeOf(status.state?.running?.startedAt);
  return startedAt > 0 && (!world.isWithin(PATIENCE, startedAt) || (status.restartCount ?? 0) >= 2);
}

/** The known message that stands last in the output of the failing container, or in its probe's answer. */
export function recogniseIn(pod: TroubledPod, signatures: readonly Signature[]): Explanation | undefined {
  const crash = crashOf(pod);
  const container = crash ?? pod.containers().find((one) => isLate(pod, one));
  if (!container) return undefined;
  const output = outputOf(pod, container);
  const lines = output?.lines ?? [];
  // What stands long before the last error is not what the program gave up over.
  const from = Math.max(0, crash && output ? tellingLineOf(output) - 8 : lines.length - 30);
  const indexes = lines.map((_, i) => i).reverse();
  const inLog = firstOf(indexes, (i) => {
    const line = lines[i] ?? "";
    const eligible = signatures.filter(
      ({ isQuiet, isFinal }) => (i >= from || (isFinal && crash)) && (isQuiet || !isChatter(line)),
    );
    const known = recognise(eligible, { source: "", text: line }, pod, container);
    return known && { ...known, evidence: [output?.quote(i), ...known.evidence.slice(1)] };
  });
  // That the kubelet cannot call the pod says nothing of what the pod calls.
  const probes = (["Readiness", "Startup", "Liveness"] as const)
    .flatMap((type) => probeFailureOf(pod, container, type) ?? [])
    .filter(({ text }) => !/probe failed: (Get "?https?:|dial tcp)/.test(text));
  const known = inLog ?? firstOf(probes, (evidence) => recognise(signatures, evidence, pod, container));
  const state = crash
    ? verbOf(pod, crash)
    : container.isInit || pod.owner.role === "hook"
      ? "does not finish"
      : "does not become ready";
  return (
    known && {
      ...known,
      summary: `${container.title} ${state}: ${known.summary}`,
      evidence: [...known.evidence, crash?.evidence],
    }
  );
}
