import { subjectPath } from "@/components/data/api";
import { Section, Table } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Empty } from "@/components/ui/loaded";
import { StateBadge } from "@/components/ui/state";
import { keyOf } from "@/lib/kube/refs";
import { countOf } from "@/lib/kube/text";
import type { AirGap } from "@/lib/server/views/air-gap";
import type { ReactNode } from "react";

export function ChartList({ charts }: Pick<AirGap, "charts">): ReactNode {
  if (charts.length === 0)
    return (
      <Empty title="No chart needs an outside repository">Each is inline, or served from within the cluster.</Empty>
    );
  return (
    <Section
      title={`${countOf(charts.length, "chart needs", "charts need")} an outside repository`}
      intro="Every run downloads the chart again, and registries.yaml does not apply to that. Serve it from your own network, or embed its archive in the editor."
    >
      <Table label="Charts" stacks columns={["Chart", "Download", "Source", "Version"]}>
        {charts
          .toSorted((a, b) => Number(Boolean(b.problem)) - Number(Boolean(a.problem)))
          .map(({ subject, address, version, problem }) => (
            <tr key={keyOf(subject)}>
              <th scope="row" className="w-1/6 min-w-24 wrap-anywhere">
                <Link href={subjectPath(subject)} className="font-medium hover:underline">
                  {subject.name}
                </Link>
              </th>
              <td className="w-2/5 min-w-48">
                {problem ? (
                  <StateBadge state="stuck">{problem}</StateBadge>
                ) : (
                  <span className="text-soft">No failure seen</span>
                )}
              </td>
              <td className="min-w-48 font-mono text-xs leading-5 wrap-anywhere">{address}</td>
              <td className="text-soft">{version ?? "any"}</td>
            </tr>
          ))}
      </Table>
    </Section>
  );
}
