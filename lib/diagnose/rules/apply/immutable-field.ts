import { restoreFixes, versionFixes } from "@/lib/diagnose/offers";
import { suspectValueFixes } from "@/lib/diagnose/overrides";
import type { Rule } from "@/lib/diagnose/rule";
import { listOf } from "@/lib/kube/text";
import { onHelmError, refusedObjectOf } from "./helm-error";

const IMMUTABLE =
  /field is immutable|is immutable after creation|updates to statefulset spec for fields other than|may not change once set|cannot change roleRef|pod updates may not change|only dynamically provisioned pvc can be resized|updates? to \S+ (is|are) forbidden|can ?not be less than (previous value|status\.capacity)/;

export const immutableField: Rule = {
  code: "immutable-field",
  stage: "apply",
  severity: "error",
  title: "The upgrade changes a field that cannot change",
  meaning:
    "Some fields, such as a Deployment's selector, are fixed once the object exists. The new values or chart version change one.",
  remedy: "Restore the old value. Only deleting the object, or reinstalling the release, lets the field change.",
  chart: onHelmError(IMMUTABLE, ({ input }, chart) => {
    const field = /is invalid: \[?([\w.[\]-]+):/.exec(input)?.[1] ?? "a field";
    const lost = (chart.releaseFacts()?.objects ?? [])
      .filter(({ isKept }) => !isKept)
      .map(({ kind, name }) => `${kind} ${name}`);
    return {
      summary: `The upgrade changes ${field} of ${refusedObjectOf(input)}, which cannot change`,
      steps: [
        { text: "Compare the revisions to see which value did it.", tool: "history" },
        ...(lost.length > 0 ? [{ text: `A reinstall would get past this, but would delete ${listOf(lost, 6)}.` }] : []),
      ],
      fixes: [...restoreFixes(chart), ...suspectValueFixes(chart, input), ...versionFixes(chart)],
    };
  }),
};
