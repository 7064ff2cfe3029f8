import { EDIT_VALUES_STEP, valueFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { recordKindOf, revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import type { SubjectRef } from "@/lib/kube/refs";
import { firstLineOf } from "@/lib/kube/text";
import { onHelmError } from "./helm-error";

const TEMPLATE_FAILED =
  /^(?:execution error at \([^)]*\): ?([\s\S]*)|template: |parse error (?:at|in) |render error in |YAML parse error on |\S+\/templates\/\S+:\d+)/;

/** A chart whose CRDs come as a chart of their own stops in a template until that one is installed. */
function stuckCrdChartOf({ world, ref }: ChartSubject): SubjectRef | undefined {
  return ["crd", "crds"]
    .map((suffix) => ({ ...ref, name: `${ref.name}-${suffix}` }))
    .find((sibling) => {
      const chart = world.view.get("HelmChart", sibling);
      return (
        chart &&
        world.canSee(recordKindOf(chart), releaseNameOf(chart).namespace) &&
        !revisionsOf(world.view, chart).some(({ status }) => status === "deployed") &&
        world.verdictOf(sibling)?.state === "stuck"
      );
    });
}

export const templateError: Rule = {
  code: "template-error",
  stage: "apply",
  severity: "error",
  title: "A template of the chart failed",
  meaning:
    "Helm could not render the chart with these values. Most often the chart itself stopped, to ask for a value that it needs.",
  remedy: "Do what the chart's message says; it usually names the value.",
  chart: onHelmError(TEMPLATE_FAILED, ({ 1: authored, input }, chart) => {
    const key =
      /\.Values\.([\w.]*\w)/.exec(input)?.[1] ??
      /(?<![\w./-])[a-z]\w*(?:\.[a-zA-Z]\w*)+(?![\w/])/.exec(authored ?? "")?.[0];
    const template = /[\w.-]+\/templates\/[\w./-]*\w/.exec(input)?.[0] ?? "A template";
    const blocker = stuckCrdChartOf(chart);
    return {
      summary: authored?.trim()
        ? `The chart says: ${firstLineOf(authored)}`
        : `${template} cannot be rendered with these values`,
      blockedBy: blocker,
      steps: [
        ...(blocker ? [{ text: `${blocker.name} has yet to install this chart's CRDs. Mend that first.` }] : []),
        EDIT_VALUES_STEP,
      ],
      fixes: [valueFix(key)],
    };
  }),
};
