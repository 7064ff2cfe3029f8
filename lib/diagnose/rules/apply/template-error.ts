import { EDIT_VALUES_STEP, valueFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { firstLineOf } from "@/lib/kube/text";
import { onHelmError } from "./helm-error";

const TEMPLATE_FAILED =
  /^(?:execution error at \([^)]*\): ?([\s\S]*)|template: |parse error (?:at|in) |render error in |YAML parse error on |\S+\/templates\/\S+:\d+)/;

export const templateError: Rule = {
  code: "template-error",
  stage: "apply",
  severity: "error",
  title: "A template of the chart failed",
  meaning:
    "Helm could not render the chart with these values. Most often the chart itself stopped, to ask for a value that it needs.",
  remedy: "Do what the chart's message says; it usually names the value.",
  chart: onHelmError(TEMPLATE_FAILED, ({ 1: authored, input }) => {
    const key =
      /\.Values\.([\w.]*\w)/.exec(input)?.[1] ??
      /(?<![\w./-])[a-z]\w*(?:\.[a-zA-Z]\w*)+(?![\w/])/.exec(authored ?? "")?.[0];
    const template = /[\w.-]+\/templates\/[\w./-]*\w/.exec(input)?.[0] ?? "A template";
    return {
      summary: authored?.trim()
        ? `The chart says: ${firstLineOf(authored)}`
        : `${template} cannot be rendered with these values`,
      steps: [EDIT_VALUES_STEP],
      fixes: [valueFix(key)],
    };
  }),
};
