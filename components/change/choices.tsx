import { Checkbox, TextField } from "@/components/ui/field";
import type { Preview } from "@/lib/change/preview";
import { unique } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";
import type { ReactNode } from "react";

/** What the user decides during a review. */
export interface Chosen {
  saferPolicy?: string;
  keepOnChart?: boolean;
  overrideOwner?: boolean;
  /** By chart: what was typed to allow its uninstall. */
  typed?: Record<string, string>;
}

function refusingToolsOf({ writes }: Preview): string[] {
  return unique(writes.flatMap(({ owner }) => (owner?.stance === "refuse" ? owner.tool : [])));
}

export function endangeredBy({ outcomes }: Preview): string[] {
  return outcomes.filter(({ mayUninstall }) => mayUninstall).map(({ chart }) => chart.name);
}

export function isAgreed(preview: Preview, { overrideOwner = false, typed = {} }: Chosen): boolean {
  return (
    (refusingToolsOf(preview).length === 0 || overrideOwner) &&
    endangeredBy(preview).every((name) => typed[name]?.trim() === name)
  );
}

export function Choices({
  preview,
  chosen,
  onChange,
}: {
  preview: Preview;
  chosen: Chosen;
  onChange(change: Chosen): void;
}): ReactNode {
  const { saferPolicy, keepOnChart = false, overrideOwner = false, typed = {} } = chosen;
  const tools = refusingToolsOf(preview);
  // A choice stays on offer once it is made, though the new preview no longer calls for it.
  const policy = saferPolicy ?? preview.outcomes.find((outcome) => outcome.saferPolicy)?.saferPolicy;
  const isRedirected = keepOnChart || preview.notes.some(({ id }) => id === "redirected");
  return (
    <div className="mb-1 w-full space-y-2 empty:hidden">
      {isRedirected && (
        <Checkbox
          label="Write to the HelmChart instead"
          help="Its file may revert the values."
          checked={keepOnChart}
          onChange={(isOn) => onChange({ keepOnChart: isOn })}
        />
      )}
      {policy && (
        <Checkbox
          label={`Also set the failure policy to ${policy}`}
          help="A failed release is then never uninstalled."
          checked={saferPolicy !== undefined}
          onChange={(isOn) => onChange({ saferPolicy: isOn ? policy : undefined })}
        />
      )}
      {tools.length > 0 && (
        <Checkbox
          label={`Override ${listOf(tools)} and write anyway`}
          help="The override is logged."
          checked={overrideOwner}
          onChange={(isOn) => onChange({ overrideOwner: isOn })}
        />
      )}
      {endangeredBy(preview).map((name) => (
        <TextField
          key={name}
          label={`Type ${name} to allow the uninstall`}
          value={typed[name] ?? ""}
          onChange={(value) => onChange({ typed: { ...typed, [name]: value } })}
        />
      ))}
    </div>
  );
}
