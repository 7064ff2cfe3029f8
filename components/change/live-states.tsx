import { useOverview } from "@/components/data/live";
import { StateBadge } from "@/components/ui/state";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { ReactNode } from "react";

export function LiveStates({ charts }: { charts: NamespacedName[] }): ReactNode {
  const rows = useOverview().data?.subjects.filter(({ kind }) => kind === "HelmChart") ?? [];
  return charts.map((chart) => (
    <StateBadge key={pathOf(chart)} state={rows.find((row) => pathOf(row) === pathOf(chart))?.state ?? "unknown"}>
      {chart.name}
    </StateBadge>
  ));
}
