import { firstOf } from "@/lib/kube/collections";
import type { ClusterView } from "@/lib/kube/state";
import type { HelmChart, KubeObject } from "@/lib/kube/types";
import type { Finding } from "./finding";
import { RULES } from "./registry";
import { codeOf } from "./rule";
import { helmFailed } from "./rules/release/helm-failed";
import { ChartSubject } from "./subjects/chart";
import { toFailure } from "./subjects/helm-failure";
import type { EvidenceReader } from "./wants";
import { World } from "./world";

export type Explanation = Pick<Finding, "code" | "summary">;

interface Foreseen {
  /** Helm's error. */
  message: string;
  /** The object that it is about, as it is in the cluster. */
  live?: KubeObject;
  isWhileFetching?: boolean;
}

/** What a finding would say if this chart's Job met this error. Undefined if no rule knows the error. */
export function explainHelmError(
  chart: HelmChart,
  view: ClusterView,
  { message, live, isWhileFetching = false }: Foreseen,
  rules = RULES.filter(({ stage }) => stage === (isWhileFetching ? "fetch" : "apply")),
): Explanation | undefined {
  const evidence = ((want) =>
    want.type === "object" && want.kind === live?.kind && want.name.name === live.metadata.name
      ? { status: "ready", value: live }
      : { status: "pending" }) as EvidenceReader;
  const failure = { ...toFailure({ source: "Rehearsal", text: message }, Date.now()), mayBeFetch: isWhileFetching };
  // The Job that is there now has no part in it.
  const subject = Object.assign(
    new ChartSubject(chart, new World({ view, now: Date.now(), evidence }, () => undefined)),
    {
      job: undefined,
      pod: undefined,
      isJobComplete: false,
      failure: () => failure,
    },
  );
  return firstOf(rules, (rule) => {
    const detection = rule.chart?.(subject, []);
    return detection ? { code: codeOf(rule), summary: detection.summary } : undefined;
  });
}

/** The same for an error that no rule knows. */
export function explainUnknownError(chart: HelmChart, view: ClusterView, error: Foreseen): Explanation {
  return explainHelmError(chart, view, error, [helmFailed]) ?? { code: codeOf(helmFailed), summary: helmFailed.title };
}
