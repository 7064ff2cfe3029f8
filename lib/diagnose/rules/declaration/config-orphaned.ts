import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { nearest } from "@/lib/kube/nearest";
import { pathOf, subjectRef } from "@/lib/kube/refs";

export const configOrphaned: Rule = {
  code: "config-orphaned",
  stage: "declaration",
  severity: "warning",
  title: "The HelmChartConfig has no chart",
  meaning:
    "A HelmChartConfig applies only to the HelmChart with the same name and namespace. There is none, so its values are unused.",
  remedy: "Give it the name and namespace of the chart that it is meant for.",
  config({ chart, ref, object, world }) {
    if (chart || !world.canSee("HelmChart", ref.namespace)) return;
    const charts = world.view.list("HelmChart");
    const name = nearest(
      ref.name,
      charts.map(({ metadata }) => metadata.name),
    );
    const meant = charts.find(({ metadata }) => metadata.name === name);
    const target = meant && subjectRef("HelmChart", meant.metadata);
    return {
      summary: `No HelmChart ${pathOf(ref)} exists${target ? `; ${pathOf(target)} was probably meant` : ", so these values are unused"}`,
      evidence: [fieldEvidence(object, ["metadata"], `name: ${ref.name}\nnamespace: ${ref.namespace}`)],
      steps: [{ text: "If a file on a server defines it, correct the name and namespace there." }],
      fixes: target
        ? [
            simpleFix("move-config", `Move its values to ${pathOf(target)}`, {
              type: "move-values",
              from: ref,
              to: target,
            }),
          ]
        : [],
    };
  },
};
