import { FORCE_CONFLICTS_FIX, valueFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { whoHasSet } from "@/lib/helm/conflicts";
import { settingOf } from "@/lib/helm/controller";
import { unique } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";
import { onHelmError, refusedObjectOf } from "./helm-error";

export const fieldConflict: Rule = {
  code: "field-conflict",
  stage: "apply",
  severity: "error",
  title: "Another tool owns a field that the chart sets",
  meaning:
    "Helm 4 applies objects on the server, which refuses to overwrite a field that someone else last set, even with kubectl scale. Under the reinstall policy, that failure leads to an uninstall.",
  remedy: "Set forceConflicts together with failurePolicy: retry, so that the chart's value wins.",
  chart: onHelmError(/Apply failed with \d+ conflicts?/, ({ input: whole }, chart) => {
    // Helm joins the errors of several objects.
    const [input = whole, ...others] = whole
      .split(/(?=conflict occurred while applying object)/)
      .filter((part) => /Apply failed/.test(part));
    const more = others.length > 0 ? `. The same goes for ${listOf(others.map(refusedObjectOf), 2)}` : "";
    const managers = [...input.matchAll(/conflicts? with "([^"]+)"/g)].map(([, manager = ""]) => manager);
    const fields = unique([...input.matchAll(/(?:: |^\s*- )(\.[a-z]\S*)/gm)].map(([, field = ""]) => field));
    const canForce = chart.controller().canForceConflicts && !settingOf("forceConflicts", chart.object, chart.config);
    return {
      summary: `${whoHasSet(managers)} ${listOf(fields, 2) || "a field"} of ${refusedObjectOf(input)}, and Helm may not overwrite it${more}`,
      steps: [{ text: "To keep the other tool's value instead, give the chart the same one.", tool: "editor" }],
      fixes: canForce ? [FORCE_CONFLICTS_FIX] : [valueFix()],
    };
  }),
};
