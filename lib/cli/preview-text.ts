import type { Outcome } from "@/lib/change/outcome";
import type { Preview, WritePreview } from "@/lib/change/preview";
import { describeHeld, type HeldField } from "@/lib/helm/conflicts";
import { isPresent } from "@/lib/kube/collections";
import { describeRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { formatSteps } from "./check-text";
import { indent, paint } from "./output";
import { formatDiffLine, formatRehearsal } from "./rehearsal-text";

const VERBS = { create: "Create", patch: "Change", delete: "Delete" } as const;

function formatWrite({ operation, object, diff, owner, durability, byFile }: WritePreview): string[] {
  const reverting = durability.fields.filter(({ fate }) => fate !== "lasts");
  const lasts = reverting.map(
    ({ field, fate, by, when }) => `No: ${field} ${fate === "unknown" ? "may be" : "is"} reverted by ${by} ${when}.`,
  );
  return [
    paint(
      "bold",
      `${byFile ? `The server will ${VERBS[operation].toLowerCase()}` : VERBS[operation]} ${describeRef(object)}`,
    ),
    ...(byFile === "side-effect"
      ? [paint("yellow", "  It applies the whole file, and so does more than you changed.")]
      : []),
    ...(byFile === "meant" ? [] : diff.map(formatDiffLine)),
    ...(durability.fields.length > 0 ? [indent(`Will it last? ${lasts.join(" ") || "Yes."}`, "  ")] : []),
    ...formatSteps(durability.lastingWay ? [durability.lastingWay] : [], "  "),
    ...(owner ? [indent(`Whose is it? It is managed by ${owner.description}. ${owner.advice}`, "  ")] : []),
    "",
  ];
}

function formatHeld(heading: string, fields: HeldField[] = []): string[] {
  return fields.length > 0 ? [`  ${heading}`, ...fields.map((field) => indent(describeHeld(field), "    "))] : [];
}

function formatOutcome(outcome: Outcome): string[] {
  const { summary, ifItFails, deletes, saferPolicy, wayOut, mayUninstall, running, unchecked = [] } = outcome;
  const doomed = deletes.map(({ kind, name }) => `${kind} ${name}`);
  const lines = [
    doomed.length > 0 && !outcome.isDeletionOnly && `That deletes ${listOf(doomed, 30)}.`,
    outcome.canForceConflicts && "--force-conflicts overwrites these with the chart's values, under the safest policy.",
    ifItFails,
    saferPolicy && `--safer-policy sets the policy to ${saferPolicy} in the same write.`,
    outcome.isSaferPolicyAdvised && "That is advised: the release holds something that an uninstall would destroy.",
    running?.text,
    ...unchecked.map((text) => `Not checked: ${text}`),
  ];
  return [
    paint(mayUninstall ? "red" : "bold", `What happens next? ${summary}`),
    ...formatHeld("In the way:", outcome.conflicts),
    ...formatHeld("Helm overwrites:", outcome.overwrites),
    ...lines.filter(isPresent).map((line) => indent(line, "  ")),
    ...formatSteps(wayOut ? [wayOut] : [], "  "),
    ...(outcome.rehearsal ? formatRehearsal(outcome.rehearsal) : []),
  ];
}

export function formatPreview({ title, cluster, writes, outcomes, notes }: Preview): string[] {
  return [
    paint("bold", `${title}, on ${cluster}`),
    "",
    ...writes.toSorted((a, b) => Number(Boolean(a.byFile)) - Number(Boolean(b.byFile))).flatMap(formatWrite),
    ...outcomes.flatMap(formatOutcome),
    ...formatSteps(notes, ""),
  ];
}
