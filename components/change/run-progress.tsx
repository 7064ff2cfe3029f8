import { useOverview } from "@/components/data/live";
import { Notice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { ReactNode } from "react";

/** The live state of each chart, while a change runs them one after another. */
export function RunProgress({ charts }: { charts: NamespacedName[] }): ReactNode {
  const rows = useOverview().data?.subjects.filter(({ kind }) => kind === "HelmChart") ?? [];
  return (
    <Notice title="Running one chart at a time. This goes on if you close the dialog.">
      <p className="flex flex-wrap gap-x-4 gap-y-1">
        {charts.map((chart) => (
          <StateBadge key={pathOf(chart)} state={rows.find((row) => pathOf(row) === pathOf(chart))?.state ?? "unknown"}>
            {chart.name}
          </StateBadge>
        ))}
      </p>
    </Notice>
  );
}
