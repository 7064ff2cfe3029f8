import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { unfinishedOf } from "@/lib/diagnose/unfinished";
import { MARKS } from "@/lib/kube/marks";

export const changeUnfinished: Rule = {
  code: "change-unfinished",
  stage: "declaration",
  severity: "warning",
  title: "A change by Refloat is only partly made",
  meaning:
    "Refloat marks a chart while it changes several objects, and takes the mark off after the last. The mark is still there, so that change is under way or was cut off.",
  remedy: "Finish the change, or make it again: only what is left is written.",
  chart({ object, ref }) {
    const unfinished = unfinishedOf(object);
    if (!unfinished) return;
    const { title, steps, finish } = unfinished;
    const dismiss = simpleFix("dismiss", "Leave it as it is", {
      type: "patch",
      object: ref,
      patch: { metadata: { annotations: { [MARKS.unfinished]: null } } },
    });
    return {
      summary: `"${title}" was begun and not finished`,
      evidence: [
        fieldEvidence(object, ["metadata", "annotations", MARKS.unfinished], `Its writes: ${steps.join(", ")}.`),
      ],
      steps: finish ? [] : [{ text: "Make the same change again. Only what is left is written." }],
      fixes: [...(finish ? [simpleFix("finish", "Finish the change", finish)] : []), dismiss],
    };
  },
};
