import { eventEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { equals } from "@/lib/diagnose/reasons/keys";
import type { Crash, Output } from "@/lib/diagnose/reasons/output";
import type { Change } from "@/lib/diagnose/reasons/reason";
import type { PodContainer, TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { firstLineOf } from "@/lib/kube/text";
import { SECOND, timeOf } from "@/lib/kube/time";
import type { Probe } from "@/lib/kube/types";

export type ProbeType = "Liveness" | "Startup" | "Readiness";

export function probeOf({ spec }: PodContainer, type: ProbeType): Probe | undefined {
  return { Liveness: spec.livenessProbe, Startup: spec.startupProbe, Readiness: spec.readinessProbe }[type];
}

export function fieldOfProbe(type: ProbeType): string {
  return `${type.toLowerCase()}Probe`;
}

/** The container's newest failed probe of this type that says something. */
export function probeFailureOf(pod: TroubledPod, { spec }: PodContainer, type: ProbeType): Evidence | undefined {
  const failures = pod
    .events()
    .filter(
      ({ reason, message = "", involvedObject }) =>
        reason === "Unhealthy" &&
        message.includes(`${type} probe failed`) &&
        (involvedObject?.fieldPath?.includes(`{${spec.name}}`) ?? true),
    );
  const event = failures.findLast(({ message = "" }) => !/failed:\s*$/.test(message)) ?? failures.at(-1);
  return event && eventEvidence(event);
}

export function answerOf(failure: Evidence): string {
  return firstLineOf(failure.text.replace(/^.*? probe failed:?\s*(Get "[^"]*": )?/, ""));
}

/** Seconds from the container's start until a probe that always fails has failed for the last time. */
export function allowanceOf({ initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 }: Probe): number {
  return initialDelaySeconds + periodSeconds * failureThreshold;
}

export function probeEvidence(pod: TroubledPod, container: PodContainer, type: ProbeType): Evidence | undefined {
  const probe = probeOf(container, type);
  return (
    probe && {
      source: `${fieldOfProbe(type)} of container ${container.spec.name} in Pod ${pod.object.metadata.name}`,
      text: JSON.stringify(probe),
    }
  );
}

/** The probe whose failure makes the kubelet stop the container. An exit of the program's own is not the probe's doing. */
export function killerOf(pod: TroubledPod, crash: Crash): ProbeType | undefined {
  const { exit, spec } = crash;
  if (!exit || exit.reason === "OOMKilled") return undefined;
  const lived = timeOf(exit.startedAt) ? (timeOf(exit.finishedAt) - timeOf(exit.startedAt)) / SECOND : Infinity;
  return (["Startup", "Liveness"] as const).find((type) => {
    const probe = probeOf(crash, type);
    const earliest = probe ? allowanceOf(probe) - (probe.periodSeconds ?? 10) : 0;
    const told = pod
      .events()
      .some(
        ({ reason, message = "" }) =>
          reason === "Killing" && message.includes(`${spec.name} failed ${type.toLowerCase()} probe`),
      );
    const isSignalled = [0, 137, 143].includes(exit.exitCode);
    // With the Events gone: a signal at just the time that the probe allows, plus the time to stop.
    const isOnTime = probe && pod.events().length === 0 && lived <= allowanceOf(probe) + 45;
    return lived >= earliest - 1 && (told || (isSignalled && (probeFailureOf(pod, crash, type) || isOnTime)));
  });
}

/** The program says that it listens on one port, and the probe calls another. */
export function wrongPortOf({ spec }: PodContainer, probe: Probe, output: Output | undefined): Change | undefined {
  const target = (probe.httpGet ?? probe.tcpSocket ?? probe.grpc)?.port;
  const port = spec.ports?.find(({ name }) => name === target)?.containerPort ?? Number(target);
  const heard = (output?.lines ?? [])
    .flatMap((line) => /listen(?:ing)?\b.*?(?:port |[\d\]a-z ]:)(\d{2,5})\b(?![:.]\d)/i.exec(line)?.[1] ?? [])
    .map(Number);
  if (!port || heard.length === 0 || heard.includes(port)) return undefined;
  const text = `It says that it listens on port ${heard[0]}, and the probe calls port ${port}. Make them agree`;
  return {
    text,
    field: "the probe's port",
    container: spec.name,
    keys: [{ key: /[^.]*port$/i, holds: equals(port) }],
    to: () => heard[0],
  };
}
