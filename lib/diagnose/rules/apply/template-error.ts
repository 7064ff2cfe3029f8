import type { Detection } from "@/lib/diagnose/finding";
import { EDIT_VALUES_STEP, valueFix, versionFixes } from "@/lib/diagnose/offers";
import { keysNamedIn, overridesOf, removeValuesFix } from "@/lib/diagnose/overrides";
import { dependenceOn } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { recordKindOf, revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { isPresent } from "@/lib/kube/collections";
import { formatPath } from "@/lib/kube/json";
import { pathOf, type SubjectRef } from "@/lib/kube/refs";
import { firstLineOf, listOf, sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { onHelmError } from "./helm-error";

const TEMPLATE_FAILED =
  /^(?:execution error at \([^)]*\): ?([\s\S]*)|template: |parse error (?:at|in) |render error in |YAML parse error on |\S+\/templates\/\S+:\d+)/;

/** It is `.Values` itself that is nil, and not a key under it. */
const LOST_CONTEXT = /at <\.Values\.(\w+)(?![\w.]*\.\1\b)[\w.]*>:\s+nil pointer evaluating interface \{\}\.\1\b/;

/** A chart whose CRDs come as a chart of their own stops in a template until that one is installed. */
function crdChartsOf({ world, ref }: ChartSubject, message: string): SubjectRef[] {
  return ["crd", "crds"]
    .map((suffix) => ({ ...ref, name: `${ref.name}-${suffix}` }))
    .filter((sibling) => {
      const chart = world.view.get("HelmChart", sibling);
      if (!chart || /\bCRDs?\b/i.test(message)) return chart;
      return (
        world.canSee(recordKindOf(chart), releaseNameOf(chart).namespace) &&
        !revisionsOf(world.view, chart).some(({ status }) => status === "deployed") &&
        world.verdictOf(sibling)?.state === "stuck"
      );
    });
}

function adviceOnValues(chart: ChartSubject, message: string, authored = ""): Pick<Detection, "steps" | "fixes"> {
  const key =
    /\.Values\.([\w.]*\w)/.exec(message)?.[1] ??
    /(?<![\w./-])[a-z]\w*(?:\.[a-zA-Z]\w*)+(?![\w/])/.exec(authored)?.[0] ??
    /^[a-z]\w*(?= (?:is required|must be (?:set|provided)))/.exec(authored)?.[0];
  const isWanted = /required|must be (set|provided|specified)|nil pointer|please (set|provide|specify)/i.test(message);
  const named = isWanted ? [] : keysNamedIn(chart, message);
  const replacing = overridesOf(chart).flatMap(({ path, shipped }) => (shipped === undefined ? [] : [path]));
  const suspects = named.length > 0 || key ? named : replacing;
  const keys = listOf(suspects.map(formatPath), 3);
  const steps: (Step | false)[] = [
    suspects.length > 0 && {
      text:
        named.length > 0
          ? `Your values set ${keys}, in a form that this version of the chart does not take. Rewrite it as the chart's release notes say, or remove it.`
          : `The chart works as packaged, and a server's upgrade replaces it with a newer one. Your HelmChartConfig still replaces its ${keys}.`,
    },
    (chart.sourceType === "repo" || chart.sourceType === "oci") &&
      !chart.spec.version &&
      !isWanted && {
        text: "The HelmChart names no version, so each run takes the newest chart. Set version to the one that these values were written for.",
      },
    EDIT_VALUES_STEP,
  ];
  const toSet = key ?? (suspects[0] && formatPath(suspects[0]));
  return {
    steps: steps.filter(isPresent),
    fixes: [
      ...(suspects.length > 0 ? [removeValuesFix(chart, suspects)] : []),
      ...(toSet ? [valueFix(toSet)] : []),
      ...(isWanted ? [] : versionFixes(chart)),
    ],
  };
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
    const template = /[\w.-]+\/templates\/[\w./-]*\w/.exec(input)?.[0] ?? "A template";
    const summary = authored?.trim()
      ? `The chart says: ${firstLineOf(authored)}`
      : `${template} cannot be rendered with these values`;
    const crdCharts = crdChartsOf(chart, input);
    const dependence = dependenceOn(chart, crdCharts, chart.failure()?.at ?? 0);
    const [crdChart] = crdCharts;
    if (!crdChart && /Required CRDs are missing/.test(input)) {
      const text = `No HelmChart here brings them. Declare one for the chart ${chart.ref.name}-crd, from the same repository and in the same version. This one then installs on its next try.`;
      return { summary, why: "The chart's CRDs come as a chart of their own.", steps: [{ text, tool: "editor" }] };
    }
    if (!crdChart && LOST_CONTEXT.test(input)) {
      const text = "Use another version of the chart, or take out the value that turns this template on.";
      const why =
        "The chart has a bug: it calls one of its own templates without the values. No value can make up for that.";
      return { summary, why, steps: [{ text, tool: "editor" }], fixes: versionFixes(chart) };
    }
    if (!crdChart) {
      const why = input.startsWith("YAML parse error")
        ? "What the template wrote is not YAML. Most often a value has another shape than the chart expects, such as text for a list. The line is that of the rendered file."
        : undefined;
      return { summary, why, ...adviceOnValues(chart, input, authored) };
    }
    const text = dependence.blockedBy
      ? `${crdChart.name} has yet to install this chart's CRDs. Fix that first; nothing needs changing here.`
      : `${crdChart.name} is installed, so its CRDs were deleted since, or it is of another version. Run it again, which brings them back.`;
    const command = dependence.blockedBy ? undefined : sh`refloat rerun ${pathOf(crdChart)}`;
    return { summary, ...dependence, steps: [{ text, command }] };
  }),
};
