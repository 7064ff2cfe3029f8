import type { AnySubject } from "@/lib/diagnose/judge";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";

/** Goes by kind: Next loads a module once per bundle, so `instanceof` can be false for a subject from the cache. */
export function isChart(subject: AnySubject | undefined): subject is ChartSubject {
  return subject?.ref.kind === "HelmChart";
}
