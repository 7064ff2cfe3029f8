import { explainAllocation } from "@/lib/diagnose/allocations";
import { EDIT_VALUES_STEP, restoreFixes } from "@/lib/diagnose/offers";
import { suspectValueFixes } from "@/lib/diagnose/overrides";
import type { Rule } from "@/lib/diagnose/rule";
import { onHelmError, refusedObjectOf } from "./helm-error";

const REFUSED =
  /is invalid: \[?([\w.[\]-]+)?|error validating|failed to create typed patch object|failed to convert new object|resource name may not be empty|invalid resource name|cannot be handled as a|strict decoding error|field not declared in schema|unable to decode ""|cannot unmarshal \w+ into Go struct field/;
const FIELD = /\): \.([\w.[\]-]+): |Go struct field \w*\.([\w.]+)|unknown field "([\w.[\]-]+)"/;

const WANTS_TEXT = /cannot unmarshal (bool|number) into .* of type string|expected string, got/;
const QUOTE_STEP = {
  text: 'A number or boolean stands where text must. Put quotes around it in the values, as in "true".',
};

export const resourceInvalid: Rule = {
  code: "resource-invalid",
  stage: "apply",
  severity: "error",
  title: "The API server refused an object of the chart",
  meaning: "The chart rendered, but one of its objects is not valid. A value usually put something wrong into it.",
  remedy: "Correct the value behind the field that the message names.",
  chart: onHelmError(REFUSED, ({ 1: named, input }, chart) => {
    if (/"sh\.helm\.release\.v1\.[^"]*" is invalid: .*Too long/.test(input)) {
      return {
        summary: "The release is too large for Helm's own record, which holds 1 MiB",
        why: "Helm stores the chart's files and all that they render in one Secret.",
        steps: [{ text: "Take large files out of the chart, or move its CRDs to a chart of their own." }],
      };
    }
    const allocation = explainAllocation(chart, input);
    if (allocation) {
      const summary = `The API server refused ${refusedObjectOf(input)}: ${allocation.summary}`;
      return { ...allocation, summary, fixes: suspectValueFixes(chart, input) };
    }
    const field = named ?? FIELD.exec(input)?.slice(1).join("");
    return {
      summary: `The API server refused ${refusedObjectOf(input)}${field ? `: ${field} is not valid` : " as not valid"}`,
      steps: [...(WANTS_TEXT.test(input) ? [QUOTE_STEP] : []), EDIT_VALUES_STEP],
      fixes: [...restoreFixes(chart), ...suspectValueFixes(chart, input)],
    };
  }),
};
