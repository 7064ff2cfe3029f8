import { EDIT_VALUES_STEP, restoreFixes, valueFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { onHelmError, refusedObjectOf } from "./helm-error";

const REFUSED =
  /is invalid: \[?([\w.[\]-]+)?|error validating|failed to create typed patch object|cannot be handled as a|strict decoding error|field not declared in schema|unable to decode ""|cannot unmarshal \w+ into Go struct field/;

export const resourceInvalid: Rule = {
  code: "resource-invalid",
  stage: "apply",
  severity: "error",
  title: "The API server refused an object of the chart",
  meaning: "The chart rendered, but one of its objects is not valid. A value usually put something wrong into it.",
  remedy: "Correct the value behind the field that the message names.",
  chart: onHelmError(REFUSED, ({ 1: field, input }, chart) => ({
    summary: `The API server refused ${refusedObjectOf(input)}${field ? `: ${field} is not valid` : " as not valid"}`,
    steps: [EDIT_VALUES_STEP],
    fixes: [...restoreFixes(chart), valueFix()],
  })),
};
