import { ReviewButton } from "@/components/change/review-button";
import { useCluster } from "@/components/data/cluster";
import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { Table } from "@/components/ui/layout";
import type { Hosts } from "@/lib/server/views/hosts";
import { entriesWithout, formatEntry, type HostEntry, parseHosts } from "@/lib/site/hosts/entries";
import { type ReactNode, useState } from "react";

function EntryCells({ entry }: { entry: HostEntry }): ReactNode {
  return (
    <>
      <th scope="row" className="w-1/4 font-mono text-xs leading-8">
        {entry.address}
      </th>
      <td className="min-w-32 font-mono text-xs wrap-anywhere">
        <p className="py-1.5 leading-5">{entry.names.join(" ")}</p>
      </td>
    </>
  );
}

function EntryRow({ entry }: { entry: HostEntry }): ReactNode {
  const { readOnly } = useCluster();
  const [line, setLine] = useState<string>();
  const { entries, errors } = parseHosts(line ?? "");
  return (
    <tr>
      {line === undefined ? (
        <EntryCells entry={entry} />
      ) : (
        <td colSpan={2} className="min-w-52">
          <TextField label="Address and names" help={errors[0]?.message} autoFocus value={line} onChange={setLine} />
        </td>
      )}
      <td className="w-px">
        <div className={`flex justify-end gap-1 whitespace-nowrap ${line === undefined ? "" : "pt-6"}`}>
          <Button
            look="quiet"
            aria-label={line === undefined ? `Change ${entry.address}` : undefined}
            disabled={Boolean(readOnly)}
            title={readOnly}
            onClick={() => setLine(line === undefined ? formatEntry(entry) : undefined)}
          >
            {line === undefined ? "Change" : "Cancel"}
          </Button>
          {line === undefined ? (
            <ReviewButton
              look="quiet"
              aria-label={`Remove ${entry.address}`}
              intent={{ type: "hosts", remove: [entry] }}
            >
              Remove
            </ReviewButton>
          ) : (
            <ReviewButton
              look="primary"
              disabled={entries.length === 0}
              intent={{
                type: "hosts",
                remove: entriesWithout([entry], entries),
                add: entriesWithout(entries, [entry]),
              }}
              onApplied={() => setLine(undefined)}
            >
              Review the change
            </ReviewButton>
          )}
        </div>
      </td>
    </tr>
  );
}

export function EntryTable({ view: { entries, others } }: { view: Hosts }): ReactNode {
  const actions = <span className="sr-only">Actions</span>;
  return (
    <Table label="Host entries" stacks columns={["Address", "Names", actions]}>
      {entries.map((entry) => (
        <EntryRow key={entry.address} entry={entry} />
      ))}
      {others.flatMap(({ key, entries }) =>
        entries.map((entry) => (
          <tr key={`${key} ${entry.address}`}>
            <EntryCells entry={entry} />
            <td className="text-right text-xs leading-8 whitespace-nowrap text-soft">In {key}, left alone</td>
          </tr>
        )),
      )}
    </Table>
  );
}
