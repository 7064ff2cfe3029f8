import { useSubjectView } from "@/components/data/queries";
import { Section, Table } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import type { SubjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";
import type { ReactNode } from "react";

export function Drift({ subject }: { subject: SubjectRef }): ReactNode {
  return (
    <Section
      title="Drift"
      intro="Where a live object differs from what the release set. Drift starts no run; the next run meets it."
    >
      <Loaded query={useSubjectView(subject, "drift")}>
        {({ revision, workloads, others, unread }) => {
          const rows = [...workloads, ...others].flatMap(({ kind, name, isMissing, fields }) =>
            (isMissing ? [{ field: "the whole object", wanted: "exists", live: "deleted" }] : fields).map((field) => ({
              ...field,
              object: `${kind} ${name}`,
            })),
          );
          if (!revision) return <p>No revision is deployed, so there is nothing to compare.</p>;
          const columns = ["Field", `Revision ${revision}`, "Live"];
          return (
            <div className="space-y-2">
              {rows.length === 0 ? (
                <p>{`Of ${countOf(workloads.length + others.length, "object")} compared, none differs from revision ${revision}.`}</p>
              ) : (
                <Table label="Drift" stacks columns={["Object", ...columns]}>
                  {rows.map(({ object, ...cells }, i) => (
                    <tr key={i}>
                      <th scope="row">{object}</th>
                      {[cells.field, cells.wanted, cells.live].map((text, column) => (
                        <td
                          key={column}
                          data-label={columns[column]}
                          className="font-mono text-xs leading-5 max-sm:wrap-anywhere"
                        >
                          {text}
                        </td>
                      ))}
                    </tr>
                  ))}
                </Table>
              )}
              {unread.length > 0 && (
                <p className="text-soft">
                  Not compared, since they could not be read:{" "}
                  {listOf(unread.map(({ kind, name }) => `${kind} ${name}`))}.
                </p>
              )}
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}
