import { isChart } from "@/lib/inspect/kinds";
import type { NamespacedName, SubjectRef } from "@/lib/kube/refs";
import type { Call } from "@/lib/server/guard";
import { inspectorOf } from "./find";

export interface Adoptable {
  chart: SubjectRef;
  release: NamespacedName;
  /** The object that Helm refuses just now, as an adoption entry. */
  conflict?: string;
}

export async function adoptableView(call: Call): Promise<{ charts: Adoptable[] }> {
  const charts = (await inspectorOf(call)).all().flatMap(({ subject, verdict }): Adoptable[] => {
    if (!isChart(subject)) return [];
    const action = verdict.findings[0]?.fixes.find(({ id }) => id === "adopt")?.actions({})[0];
    const object = action?.type === "adopt" ? action.object : undefined;
    return [
      {
        chart: subject.ref,
        release: subject.release,
        conflict: object && [object.namespace, object.kind, object.name].filter(Boolean).join("/"),
      },
    ];
  });
  return { charts: charts.sort((a, b) => a.chart.name.localeCompare(b.chart.name)) };
}
