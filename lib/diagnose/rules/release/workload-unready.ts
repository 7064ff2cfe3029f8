import { statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import { overrideEvidenceOf } from "@/lib/diagnose/overrides";
import { explainPods, failingOwnersOf } from "@/lib/diagnose/reasons/explain";
import { apiUnavailable } from "@/lib/diagnose/reasons/services/api-unavailable";
import type { Rule } from "@/lib/diagnose/rule";
import { missingWorkloadsOf } from "@/lib/diagnose/subjects/chart-wait";
import { unavailableApisOf } from "@/lib/diagnose/subjects/services";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { withNetworkHint } from "@/lib/diagnose/unread-crash";
import { describeRef, refOf } from "@/lib/kube/refs";

function detectInApis(subject: Subject): Detection | undefined {
  const [api] = unavailableApisOf(subject.world, subject.index);
  const object = api && { apiVersion: api.apiVersion, kind: api.kind, metadata: api.metadata };
  const explained =
    object && explainPods([{ subject, role: "workload", object, pods: [], isOverdue: true }], [apiUnavailable]);
  return (
    explained && {
      ...explained.detection,
      summary: `${describeRef(refOf(object))} is not available: ${explained.detection.summary}`,
    }
  );
}

function detect(subject: Subject): Detection | undefined {
  if (subject.overdueOn("api")) return detectInApis(subject);
  if (!subject.waitingOn("workloads")) return undefined;
  const explained = explainPods(failingOwnersOf(subject));
  if (!explained) return undefined;
  const { object } = explained.owner;
  const detection = withNetworkHint(explained);
  const { ready, wanted } = readinessOf(object);
  const isJob = object.kind === "Job";
  return {
    ...detection,
    summary: `${object.kind} ${object.metadata.name} ${isJob ? "does not finish" : "is not ready"}: ${detection.summary}`,
    evidence: [
      ...detection.evidence,
      ...(isJob
        ? []
        : [
            statusEvidence(
              object,
              `${ready} of ${wanted} pods are ready${ready >= wanted ? ", but the rollout is unfinished" : ""}.`,
            ),
          ]),
    ],
  };
}

export const workloadUnready: Rule = {
  code: "workload-unready",
  stage: "release",
  severity: "error",
  title: "It is installed, but its pods are not ready",
  meaning:
    "Neither the install Job nor the server waits for what it installs, so both report success while the pods fail.",
  remedy: "The finding's reason says which trouble it is. They are listed under Reasons.",
  addon: detect,
  chart(chart) {
    const unready = detect(chart);
    if (unready) {
      const overrides = !unready.blockedBy && !unready.fault && overrideEvidenceOf(chart, unready.summary);
      return overrides ? { ...unready, evidence: [overrides, ...unready.evidence] } : unready;
    }
    const [missing] = chart.overdueOn("workloads") ? missingWorkloadsOf(chart) : [];
    return (
      missing && {
        summary: `${describeRef(missing)} belongs to the release, but does not exist`,
        why: "It was deleted after the install. The controller does not watch what a release holds, so only another run brings it back.",
        evidence: [
          {
            source: `Release ${chart.release.name}, revision ${chart.newest?.number}`,
            text: `Its manifest holds ${describeRef(missing)}.`,
          },
        ],
        fixes: [RERUN_FIX],
      }
    );
  },
};
