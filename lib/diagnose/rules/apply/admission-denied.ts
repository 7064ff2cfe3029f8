import { EDIT_VALUES_STEP, RERUN_AFTER_FIX, restoreFixes } from "@/lib/diagnose/offers";
import { suspectValueFixes } from "@/lib/diagnose/overrides";
import type { Rule } from "@/lib/diagnose/rule";
import { firstLineOf } from "@/lib/kube/text";
import { onHelmError } from "./helm-error";

const DENIED =
  /admission webhook "([^"]+)" denied the request:?([\s\S]*)|ValidatingAdmissionPolicy '([^']+)'.*? denied request:?([\s\S]*)|is forbidden: ((?:exceeded quota|failed quota|violates PodSecurity|(?:maximum|minimum) \w+ usage)[\s\S]*)/;

export const admissionDenied: Rule = {
  code: "admission-denied",
  stage: "apply",
  severity: "error",
  title: "A policy refused an object of the chart",
  meaning: "An admission webhook, policy or quota looked at one of the chart's objects and said no.",
  remedy: "Change the values so that the object meets the policy, or exempt it.",
  chart: onHelmError(DENIED, ([, webhook, webhookSays, policy, policySays, builtInSays], chart) => ({
    summary: `${webhook ? `The webhook ${webhook}` : policy ? `The policy ${policy}` : "The API server"} says: ${firstLineOf(webhookSays ?? policySays ?? builtInSays ?? "") || "no"}`,
    steps: [EDIT_VALUES_STEP],
    fixes: [
      ...suspectValueFixes(chart, webhookSays ?? policySays ?? builtInSays ?? ""),
      ...restoreFixes(chart),
      RERUN_AFTER_FIX,
    ],
  })),
};
