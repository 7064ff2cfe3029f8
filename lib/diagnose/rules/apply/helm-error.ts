import type { Detection, Evidence } from "@/lib/diagnose/finding";
import { abortSteps } from "@/lib/diagnose/offers";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { groupOf } from "@/lib/kube/kinds";

type Report = Omit<Detection, "evidence"> & { evidence?: Evidence[] };

/** A check that fires when Helm's error matches. It quotes the error, and adds the way out of `abort`. */
export function onHelmError(
  pattern: RegExp,
  report: (match: RegExpExecArray, chart: ChartSubject) => Report | undefined,
): (chart: ChartSubject) => Detection | undefined {
  return (chart) => {
    const failure = chart.failure();
    const match = failure && pattern.exec(failure.message);
    const detection = match && report(match, chart);
    if (!failure || !detection) return undefined;
    return {
      ...detection,
      evidence: [failure.evidence, ...(detection.evidence ?? [])],
      steps: [...(detection.steps ?? []), ...abortSteps(chart)],
    };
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
