import { Checkbox, SearchBox } from "@/components/ui/field";
import { Table } from "@/components/ui/layout";
import { Empty } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import { listOf } from "@/lib/kube/text";
import type { ValuesView } from "@/lib/server/views/values";
import { type ReactNode, useState } from "react";

const MAX_ROWS = 500;

/** The values that the chart's templates see, with the layer that set each. */
export function ValuesTable({ view: { rows, origin, unread } }: { view: ValuesView }): ReactNode {
  const [search, setSearch] = useState("");
  const [showsDefaults, setShowsDefaults] = useState(rows.length <= 40 || rows.every(({ isDefault }) => isDefault));
  const shown = rows.filter(
    ({ key, isDefault }) => (showsDefaults || !isDefault) && key.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <div className="space-y-3">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <SearchBox label="Filter by key" value={search} onChange={setSearch} />
        {origin && <Checkbox label="Show the chart's defaults" checked={showsDefaults} onChange={setShowsDefaults} />}
      </div>
      {unread.length > 0 && (
        <Notice tone="warning">
          The values in the Secret {listOf(unread)} could not be read, and may override these.
        </Notice>
      )}
      {shown.length === 0 ? (
        <Empty title={search ? "No key matches" : "No values are set"} />
      ) : (
        <Table label="Effective values" stacks columns={["Key", "Value", "Set by"]}>
          {shown.slice(0, MAX_ROWS).map(({ key, value, layer, isDefault, shadowed, ignored }) => (
            <tr key={key}>
              <th scope="row">
                <p className="font-mono text-xs leading-5 max-sm:font-medium max-sm:wrap-anywhere">{key}</p>
                {ignored && (
                  <StateBadge state="warning">Ignored{ignored.meant && `: did you mean ${ignored.meant}?`}</StateBadge>
                )}
              </th>
              <td className="min-w-32 font-mono text-xs leading-5 wrap-anywhere">
                {value ?? <span className="font-sans text-soft">removed by null</span>}
              </td>
              <td data-label="Set by" className="min-w-44">
                <span className={isDefault ? "text-soft" : "font-medium"}>{layer}</span>
                {shadowed.map((lower, i) => (
                  <p key={i} className="text-xs wrap-anywhere text-soft">
                    shadows <s className="font-mono">{lower.value}</s> from {lower.layer}
                  </p>
                ))}
              </td>
            </tr>
          ))}
        </Table>
      )}
      <p className="text-xs text-soft">
        {shown.length > MAX_ROWS && `Only the first ${MAX_ROWS} keys are shown; filter to see the rest. `}
        {origin
          ? `The defaults are those of ${origin}.`
          : "The chart's defaults are not known until it has a release."}{" "}
        Secrets are masked.
      </p>
    </div>
  );
}
