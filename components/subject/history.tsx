import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useSubjectView } from "@/components/data/queries";
import { store } from "@/components/data/tab-storage";
import { useClusterNow } from "@/components/data/time";
import { type Draft, draftKey } from "@/components/editor/draft";
import { Button } from "@/components/ui/button";
import { Diff } from "@/components/ui/diff";
import { Section, Table } from "@/components/ui/layout";
import { Empty, Loaded } from "@/components/ui/loaded";
import { FailureNotice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import type { SubjectRef } from "@/lib/kube/refs";
import type { RevisionRow } from "@/lib/server/views/history";
import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { Drift } from "./drift";
import { Ago } from "./timeline";

function Revisions({ subject, revisions }: { subject: SubjectRef; revisions: RevisionRow[] }): ReactNode {
  const [cluster, router, now] = [useCluster(), useRouter(), useClusterNow()];
  const restore = useMutation({
    mutationFn: (revision: number) => cluster.post("/editor/restore", { chart: subject, revision }),
    onSuccess({ drafts }, revision) {
      for (const { subject: holder, text, base } of drafts) {
        const other = drafts.find((draft) => draft.subject.kind !== holder.kind)?.subject.kind;
        const note = `These are the values of revision ${revision}.${other ? ` The ${other} needs a change too, and has a draft of its own.` : ""}`;
        store(draftKey(cluster.context, holder), { text, base, note } satisfies Draft);
      }
      router.push(cluster.url(subjectPath(drafts[0]?.subject ?? subject, "edit")));
    },
  });
  return (
    <Section title="Revisions">
      {restore.error && <FailureNotice error={restore.error} />}
      <Table
        label="Revisions"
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
            <td className="text-right">
              {i > 0 && (
                <Button
                  className="whitespace-nowrap"
                  disabled={Boolean(cluster.readOnly) || restore.isPending}
                  onClick={() => restore.mutate(number)}
                >
                  Restore these values
                </Button>
              )}
            </td>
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
      {({ revisions }) =>
        revisions.length === 0 ? (
          <Empty title="There is no release">
            Helm has not recorded a revision of this chart, or its records are hidden from you.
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
