import type { DiffLine } from "@/lib/change/diff";
import type { Rehearsal, RehearsedChange, RehearsedFailure } from "@/lib/change/rehearsal/report";
import { changesHeadingOf } from "@/lib/helm/failed-run";
import { formatPath } from "@/lib/kube/json";
import { describeRef } from "@/lib/kube/refs";
import { formatSteps } from "./check-text";
import { indent, paint } from "./output";

const VERBS = { create: "Create", change: "Change", delete: "Delete" } as const;
const ERROR_LINES = 6;

export function formatDiffLine({ type, text }: DiffLine): string {
  if (type === "added") return paint("green", `  + ${text}`);
  return type === "removed"
    ? paint("red", `  - ${text}`)
    : paint("dim", type === "gap" ? `    … ${text}`.trimEnd() : `    ${text}`);
}

function formatFailure({ code, summary, error, value }: RehearsedFailure): string[] {
  return [
    `  ${paint("red", summary)} ${paint("dim", `[${code}]`)}`,
    indent(error.split("\n").slice(0, ERROR_LINES).join("\n"), "  | "),
    ...(value
      ? [indent(`It comes from ${formatPath(value.path)}${value.layer ? `, set in ${value.layer}` : ""}.`, "  ")]
      : []),
  ];
}

/** A whole new or deleted object would bury the rest. `--json` has those too. */
function formatChange(change: RehearsedChange): string[] {
  const { action, isVital, diff } = change;
  return [
    paint(isVital ? "red" : "bold", `  ${VERBS[action]} ${describeRef(change)}${isVital ? ", with its data" : ""}`),
    ...(action === "change" ? diff.map((line) => `  ${formatDiffLine(line)}`) : []),
  ];
}

export function formatRehearsal(rehearsal: Rehearsal): string[] {
  const { status, summary, cure, basis, failures, adoption, changes, remarks, unchecked } = rehearsal;
  const colour = ({ passes: "bold", fails: "red", skipped: "yellow" } as const)[status];
  return [
    paint(colour, `What changes in the cluster? ${summary}`),
    ...(cure ? [indent(cure, "  ")] : []),
    ...failures.flatMap(formatFailure),
    ...formatSteps(adoption ? [adoption] : [], "  "),
    ...(failures.length > 0 && changes.length > 0 ? [`  ${changesHeadingOf(failures)}`] : []),
    ...changes.flatMap(formatChange),
    ...[...remarks, ...unchecked.map((text) => `Not checked: ${text}`)].map((line) => indent(line, "  ")),
    ...(basis ? [paint("dim", `  Rehearsed with ${basis}.`)] : []),
  ];
}
