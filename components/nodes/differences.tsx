import { Table } from "@/components/ui/layout";
import { listOf } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import type { NodeDifference } from "@/lib/site/kubelet/compare";
import type { ReactNode } from "react";

export function SettingValue({ value }: { value?: Json }): ReactNode {
  if (value === undefined) return <span className="text-soft">not set</span>;
  const text = typeof value === "string" && value ? value : JSON.stringify(value);
  return <code className="font-mono text-xs leading-5 wrap-anywhere">{text}</code>;
}

export function Differences({ label, differences }: { label: string; differences: NodeDifference[] }): ReactNode {
  return (
    <Table label={label} columns={["Setting", "Value", "On"]}>
      {differences.flatMap(({ name, groups }) =>
        groups.map(({ value, nodes }, i) => (
          <tr key={`${name} ${i}`}>
            {i === 0 && (
              <th
                scope="row"
                rowSpan={groups.length}
                className="w-1/4 font-mono text-xs leading-5 max-sm:w-2/5 max-sm:wrap-anywhere"
              >
                {name}
              </th>
            )}
            <td className="min-w-28">
              <SettingValue value={value} />
            </td>
            <td className="max-sm:wrap-anywhere">{listOf(nodes, 6)}</td>
          </tr>
        )),
      )}
    </Table>
  );
}
