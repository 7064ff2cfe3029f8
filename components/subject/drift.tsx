import { useSubjectView } from "@/components/data/queries";
import { Section, Table } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import type { SubjectRef } from "@/lib/kube/refs";
import type { DriftView } from "@/lib/server/views/drift";
import type { ReactNode } from "react";

export function Drift({ subject }: { subject: SubjectRef }): ReactNode {
  return (
    <Section
      title="Drift"
      intro="Where a live workload differs from what the release set. Drift starts no run; the next run meets it."
    >
      <Loaded query={useSubjectView<DriftView>(subject, "drift")}>
        {({ revision, workloads }) => {
          const rows = workloads.flatMap(({ kind, name, isMissing, fields }) =>
            (isMissing ? [{ field: "the whole object", wanted: "exists", live: "deleted" }] : fields).map((field) => ({
              ...field,
              workload: `${kind} ${name}`,
            })),
          );
          if (rows.length === 0)
            return (
              <p>
                {revision
                  ? `No workload differs from revision ${revision}.`
                  : "No revision is deployed, so there is nothing to compare."}
              </p>
            );
          return (
            <Table label="Drift" columns={["Workload", "Field", `Revision ${revision}`, "Live"]}>
              {rows.map(({ workload, ...cells }, i) => (
                <tr key={i}>
                  <th scope="row">{workload}</th>
                  {[cells.field, cells.wanted, cells.live].map((text, column) => (
                    <td key={column} className="font-mono text-xs leading-5">
                      {text}
                    </td>
                  ))}
                </tr>
              ))}
            </Table>
          );
        }}
      </Loaded>
    </Section>
  );
}
