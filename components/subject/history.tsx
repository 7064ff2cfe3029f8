import { useSubjectView } from "@/components/data/queries";
import { useClusterNow } from "@/components/data/time";
import { Diff } from "@/components/ui/diff";
import { Section, Table } from "@/components/ui/layout";
import { Empty, Loaded } from "@/components/ui/loaded";
import { StateBadge } from "@/components/ui/state";
import type { SubjectRef } from "@/lib/kube/refs";
import type { RevisionRow } from "@/lib/server/views/history";
import { type ReactNode, useState } from "react";
import { Drift } from "./drift";
import { RestoreButton } from "./restore-button";
import { Ago } from "./timeline";

function Revisions({ subject, revisions }: { subject: SubjectRef; revisions: RevisionRow[] }): ReactNode {
  const now = useClusterNow();
  return (
    <Section title="Revisions">
      <Table
        label="Revisions"
        stacks
        columns={[
          "Revision",
          "Status",
          "Chart",
          "When",
          "Description",
          <span key="" className="sr-only">
            Actions
          </span>,
        ]}
      >
        {revisions.map(({ number, status, chart, createdAt, description }, i) => (
          <tr key={number}>
            <th scope="row">{number}</th>
            <td>
              {status === "superseded" ? (
                <span className="text-soft">{status}</span>
              ) : (
                <StateBadge state={status === "deployed" ? "healthy" : status === "failed" ? "stuck" : "working"}>
                  {status}
                </StateBadge>
              )}
            </td>
            <td className="whitespace-nowrap">{chart}</td>
            <td>
              <Ago time={createdAt} now={now} />
            </td>
            <td className="min-w-56 wrap-anywhere">{description}</td>
            <td className="w-px empty:p-0">{i > 0 && <RestoreButton subject={subject} revision={number} />}</td>
          </tr>
        ))}
      </Table>
    </Section>
  );
}

function Compare({ subject, numbers }: { subject: SubjectRef; numbers: number[] }): ReactNode {
  const [chosen, setChosen] = useState<{ from?: number; to?: number }>({});
  const pair = { from: chosen.from ?? numbers[1], to: chosen.to ?? numbers[0] };
  const query = useSubjectView(subject, "comparison", { query: pair });
  const choosers = (["from", "to"] as const).map((end) => (
    <label key={end} className="flex items-center gap-1.5">
      {end === "from" ? "From" : "to"}
      <select
        className="control"
        value={pair[end]}
        onChange={({ target }) => setChosen({ ...pair, [end]: Number(target.value) })}
      >
        {numbers.map((number) => (
          <option key={number} value={number}>
            revision {number}
          </option>
        ))}
      </select>
    </label>
  ));
  return (
    <Section title="What changed" actions={choosers}>
      <Loaded query={query}>
        {(comparison) =>
          (
            [
              ["Values", comparison.values],
              ["Manifest", comparison.manifest],
            ] as const
          ).map(([title, lines]) => (
            <div key={title} className="space-y-1">
              <h3 className="font-medium">{title}</h3>
              {lines.length > 0 ? <Diff lines={lines} label={title} /> : <p className="text-soft">No difference.</p>}
            </div>
          ))
        }
      </Loaded>
    </Section>
  );
}

export function History({ subject }: { subject: SubjectRef }): ReactNode {
  return (
    <Loaded query={useSubjectView(subject, "history")}>
      {({ revisions, gap }) =>
        revisions.length === 0 ? (
          <Empty title={gap ? "The release is not visible" : "There is no release"}>
            {gap ?? "Helm has not recorded a revision of this chart."}
          </Empty>
        ) : (
          <>
            <Revisions subject={subject} revisions={revisions} />
            {revisions.length > 1 && <Compare subject={subject} numbers={revisions.map(({ number }) => number)} />}
            <Drift subject={subject} />
          </>
        )
      }
    </Loaded>
  );
}
