import { Checkbox, TextField } from "@/components/ui/field";
import type { Preview } from "@/lib/change/preview";
import { unique } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";
import type { ReactNode } from "react";

/** What the user decides during a review. */
export interface Chosen {
  /** The policy that was ticked, or false if it was unticked. Until then, the server ticks it where it advises it. */
  saferPolicy?: string | false;
  forceConflicts?: boolean;
  interrupt?: boolean;
  clusterId?: string;
  keepOnChart?: boolean;
  liveOnly?: boolean;
  asFile?: boolean;
  allowMissingServers?: boolean;
  overrideOwner?: boolean;
  /** Write although the rehearsal fails. */
  force?: boolean;
  /** By chart: what was typed to allow its uninstall. */
  typed?: Record<string, string>;
}

function refusingToolsOf({ writes }: Preview): string[] {
  return unique(writes.flatMap(({ owner }) => (owner?.stance === "refuse" ? owner.tool : [])));
}

export function endangeredBy({ outcomes }: Preview): string[] {
  return outcomes.filter(({ mayUninstall }) => mayUninstall).map(({ chart }) => chart.name);
}

/** Where a failure is a loss, the chart's name confirms it. */
function failsHarmlessly({ outcomes }: Preview): boolean {
  return outcomes.some(({ rehearsal, mayUninstall }) => rehearsal?.status === "fails" && !mayUninstall);
}

export function isAgreed(preview: Preview, chosen: Chosen): boolean {
  const { overrideOwner = false, force = false, allowMissingServers = false, typed = {} } = chosen;
  return (
    (!preview.missingServers || allowMissingServers) &&
    (!failsHarmlessly(preview) || force) &&
    (refusingToolsOf(preview).length === 0 || overrideOwner) &&
    endangeredBy(preview).every((name) => typed[name]?.trim() === name)
  );
}

export function Choices({
  preview,
  chosen,
  canBeFile,
  onChange,
}: {
  preview: Preview;
  chosen: Chosen;
  /** The object is new, and a file could make it. */
  canBeFile: boolean;
  onChange(change: Chosen): void;
}): ReactNode {
  const { keepOnChart = false, overrideOwner = false, forceConflicts = false, interrupt = false, typed = {} } = chosen;
  const { outcomes } = preview;
  const tools = refusingToolsOf(preview);
  const saferPolicy = chosen.saferPolicy ?? preview.saferPolicy;
  // A choice stays on offer once it is made, though the new preview no longer calls for it.
  const policy = saferPolicy || (outcomes.find((outcome) => outcome.saferPolicy)?.saferPolicy ?? preview.saferPolicy);
  const isRedirected = keepOnChart || preview.notes.some(({ id }) => id === "redirected");
  return (
    <div className="mb-1 w-full space-y-2 empty:hidden">
      {(forceConflicts || outcomes.some(({ canForceConflicts }) => canForceConflicts)) && (
        <Checkbox
          label="Let the chart's values win, and keep the release"
          help="Sets forceConflicts and the retry policy. Helm then overwrites the fields listed above, now and in every later run."
          checked={forceConflicts}
          onChange={(isOn) => onChange({ forceConflicts: isOn })}
        />
      )}
      {isRedirected && (
        <Checkbox
          label="Write to the HelmChart instead"
          help="Its file may revert the values."
          checked={keepOnChart}
          onChange={(isOn) => onChange({ keepOnChart: isOn })}
        />
      )}
      {canBeFile && (
        <Checkbox
          label="Save it as a file on every server"
          help="The servers then apply it at each start, as they do the packaged charts."
          checked={chosen.asFile ?? false}
          onChange={(isOn) => onChange({ asFile: isOn })}
        />
      )}
      {(chosen.liveOnly || preview.canBeLiveOnly) && (
        <Checkbox
          label="Change it in the cluster only"
          help="Its file stays as it is, and may revert the change."
          checked={chosen.liveOnly ?? false}
          onChange={(isOn) => onChange({ liveOnly: isOn })}
        />
      )}
      {preview.missingServers && (
        <Checkbox
          label="The other servers lack this file, and may stay without it"
          help={preview.missingServers.join(" ")}
          checked={chosen.allowMissingServers ?? false}
          onChange={(isOn) => onChange({ allowMissingServers: isOn })}
        />
      )}
      {policy && (
        <Checkbox
          label={`Also set the failure policy to ${policy}`}
          help="A failed release is then never uninstalled."
          checked={Boolean(saferPolicy)}
          onChange={(isOn) => onChange({ saferPolicy: isOn && policy })}
        />
      )}
      {(interrupt || outcomes.some(({ running }) => running?.isAwaited)) && (
        <Checkbox
          label="Do not wait for the Helm that is running"
          help="It is then cut off half way."
          checked={interrupt}
          onChange={(isOn) => onChange({ interrupt: isOn })}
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
      {failsHarmlessly(preview) && (
        <Checkbox
          label="Apply although Helm will fail"
          help={outcomes.flatMap(({ rehearsal }) => rehearsal?.failures ?? [])[0]?.summary}
          checked={chosen.force ?? false}
          onChange={(isOn) => onChange({ force: isOn })}
        />
      )}
      {outcomes
        .filter(({ mayUninstall }) => mayUninstall)
        .filter(({ chart }, i, all) => all.findIndex((one) => one.chart.name === chart.name) === i)
        .map(({ chart: { name }, isDeletionOnly }) => (
          <TextField
            key={name}
            label={`Type ${name} to allow the ${isDeletionOnly ? "deletion" : "uninstall"}`}
            value={typed[name] ?? ""}
            onChange={(value) => onChange({ typed: { ...typed, [name]: value } })}
          />
        ))}
    </div>
  );
}
