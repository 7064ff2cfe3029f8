import type { Detection, DetectionDraft } from "@/lib/diagnose/finding";
import { abortSteps } from "@/lib/diagnose/offers";
import { missingGlobalsSteps, overrideEvidenceOf } from "@/lib/diagnose/overrides";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import type { HelmFailure } from "@/lib/diagnose/subjects/helm-failure";
import { isPresent } from "@/lib/kube/collections";
import { groupOf } from "@/lib/kube/kinds";

const NEEDS_GLOBALS = /\.Values\.global\b|failed to allocate IP/;

/** Quotes the error, after the user's overrides of a packaged chart unless something else is at fault. */
export function withHelmError(chart: ChartSubject, failure: HelmFailure, report: DetectionDraft): Detection {
  const overrides = !report.blockedBy && !report.fault && overrideEvidenceOf(chart, failure.message);
  return {
    ...report,
    evidence: [overrides, failure.evidence, ...(report.evidence ?? [])].filter(isPresent),
    steps: [
      ...(NEEDS_GLOBALS.test(failure.message) ? missingGlobalsSteps(chart) : []),
      ...(report.steps ?? []),
      ...abortSteps(chart),
    ],
  };
}

/** A check that fires when Helm's error matches. It quotes the error, and adds the way out of `abort`. */
export function onHelmError(
  pattern: RegExp,
  report: (match: RegExpExecArray, chart: ChartSubject) => DetectionDraft | undefined,
): (chart: ChartSubject) => Detection | undefined {
  return (chart) => {
    const failure = chart.failure();
    const match = failure && pattern.exec(failure.message);
    const detection = match && report(match, chart);
    if (!failure || !detection) return undefined;
    return withHelmError(chart, failure, detection);
  };
}

/** `Service web`, from any of the ways in which Helm and the API server name an object. */
export function refusedObjectOf(message: string): string {
  const [, name, kind] =
    /object (?:[\w.-]*\/)?([\w.:-]+) \S*, Kind=(\w+)/.exec(message) ??
    /cannot patch "([^"]+)" with kind (\w+)/.exec(message) ??
    [];
  const [, ownKind, ownName] = /(\w+)[\w.]* "([^"]+)" is (?:invalid|forbidden)/.exec(message) ?? [];
  const bareKind = /cannot be handled as an? (\w+)|information about the resource (\w+)/
    .exec(message)
    ?.slice(1)
    .join("");
  if (kind) return `${kind} ${name}`;
  return ownKind ? `${ownKind} ${ownName}` : bareKind ? `the chart's ${bareKind}` : "an object";
}

const BUILT_IN_GROUP =
  /^(|apps|batch|policy|extensions|autoscaling|(networking|rbac\.authorization|apiextensions|admissionregistration|apiregistration|storage|scheduling|certificates|coordination|discovery|events|flowcontrol\.apiserver|node|authentication|authorization|resource|settings)\.k8s\.io)$/;

export interface MissingKind {
  kind: string;
  apiVersion: string;
  isBuiltIn: boolean;
}

export function missingKindsOf(message: string): MissingKind[] {
  return [...message.matchAll(/no matches for kind "(\w+)" in version "([^"]*)"/g)].map(
    ([, kind = "", apiVersion = ""]) => ({
      kind,
      apiVersion,
      isBuiltIn: BUILT_IN_GROUP.test(groupOf(apiVersion)),
    }),
  );
}
