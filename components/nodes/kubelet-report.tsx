import { Section, Table, Tabs } from "@/components/ui/layout";
import { Snippet } from "@/components/ui/snippet";
import { StateBadge } from "@/components/ui/state";
import { Steps } from "@/components/ui/steps";
import type { State } from "@/lib/diagnose/finding";
import { countOf, listOf } from "@/lib/kube/text";
import type { KubeletRemedy } from "@/lib/site/kubelet/remedy";
import type { KubeletReport, ReportRow } from "@/lib/site/kubelet/report";
import { type ReactNode, useState } from "react";
import { SettingValue } from "./differences";

const STATUSES: Record<ReportRow["status"], { state: State; label: string }> = {
  ignored: { state: "stuck", label: "Ignored" },
  overridden: { state: "warning", label: "Overridden" },
  "not-visible": { state: "unknown", label: "Not visible" },
  unread: { state: "unknown", label: "Not read" },
  "in-effect": { state: "healthy", label: "In effect" },
};
const SOURCES: Record<ReportRow["source"], string> = {
  "kubelet-arg": "kubelet-arg",
  kubeadm: "kubelet-config",
  pasted: "the pasted file",
  kind: "the kind file",
};

/** kubeadm declares dozens of settings that nobody chose. */
const isRoutine = ({ source, status }: ReportRow): boolean =>
  source === "kubeadm" && status !== "ignored" && status !== "overridden";

function Rows({ label, rows, isRead }: { label: string; rows: ReportRow[]; isRead: boolean }): ReactNode {
  return (
    <Table label={label} stacks columns={["Setting", "Result", "Declared", "Effective"]}>
      {rows.map(({ name, source, value, effective, status, reason }, i) => (
        <tr key={i}>
          <th scope="row" className="w-1/5 min-w-40 max-sm:wrap-anywhere">
            <p className="font-mono text-xs leading-5 font-medium">{name}</p>
            <p className="text-xs whitespace-nowrap text-soft">in {SOURCES[source]}</p>
          </th>
          <td className="w-2/5 min-w-44">
            <StateBadge state={STATUSES[status].state}>{STATUSES[status].label}</StateBadge>
            {reason && <p className="text-xs text-soft">{reason}</p>}
          </td>
          <td data-label="Declared" className="w-1/5 min-w-28">
            <SettingValue value={value} />
          </td>
          <td data-label="Effective" className="w-1/5 min-w-28">
            {isRead && status !== "not-visible" ? (
              <SettingValue value={effective} />
            ) : (
              <span className="text-soft">not known</span>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Remedy({ label, remedy: { forms, notes } }: { label: string; remedy: KubeletRemedy }): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const form = forms.find(({ id }) => id === chosen) ?? forms[0];
  if (!form) return null;
  return (
    <div role="group" aria-label={label} className="space-y-3 card p-4">
      <h3 className="font-semibold">The form that takes effect</h3>
      <Tabs<string>
        label="Forms"
        tabs={forms.map(({ id, title }) => [id, title])}
        current={form.id}
        onSelect={setChosen}
      />
      <div className="grid items-start gap-4 lg:grid-cols-2">
        <Snippet text={form.content} />
        <div className="min-w-0 space-y-2">
          <Steps steps={form.steps} isOrdered />
          {notes.map((note) => (
            <p key={note} className="text-soft">
              {note}
            </p>
          ))}
        </div>
      </div>
    </div>
  );
}

export function Report({ report: { nodes, rows, isRead, remedy } }: { report: KubeletReport }): ReactNode {
  const title = listOf(nodes, 6);
  const [routine, notable] = [rows.filter(isRoutine), rows.filter((row) => !isRoutine(row))];
  return (
    <Section title={title} intro={rows.length === 0 && "Nothing that Refloat can see is declared here."}>
      {notable.length > 0 && <Rows label={`Settings of ${title}`} rows={notable} isRead={isRead} />}
      {remedy && <Remedy label={`Fix for ${title}`} remedy={remedy} />}
      {routine.length > 0 && (
        <details>
          <summary className="py-1 text-soft">
            {countOf(routine.length, "setting")} from kubelet-config{isRead && ", with nothing amiss"}
          </summary>
          <Rows label={`Shared settings of ${title}`} rows={routine} isRead={isRead} />
        </details>
      )}
    </Section>
  );
}
