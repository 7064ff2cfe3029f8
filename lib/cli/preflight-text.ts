import { describeRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { type ChecklistItem, checklistOf, conclusionOf, type Preflight, type UpgradeFix } from "@/lib/upgrade/finding";
import { formatEvidence, formatSteps } from "./check-text";
import { indent, paint } from "./output";

const COLOURS = { error: "red", warning: "yellow", info: "dim" } as const;

/** What `--fix` takes. */
export function fixNameOf({ namespace, name }: ChecklistItem["subject"], { id }: UpgradeFix): string {
  return `${namespace}/${name}:${id}`;
}

function formatItem({ subject, finding }: ChecklistItem): string[] {
  const { code, severity, summary, when, evidence, steps, fixes } = finding;
  return [
    `${paint(COLOURS[severity], "[ ]")} ${paint("bold", describeRef(subject))}, ${when} the upgrade`,
    `  ${paint("bold", summary)} ${paint("dim", `[${code}]`)}`,
    ...(severity === "info" && fixes.length > 0 ? [] : formatEvidence(evidence)),
    ...fixes.map((fix, i) =>
      indent(`${i === 0 ? "Fix" : "Or"}: ${fix.label}, with ${sh`--fix ${fixNameOf(subject, fix)}`}`, "  "),
    ),
    ...formatSteps(steps, "  - "),
    "",
  ];
}

export function formatPreflight(cluster: string, preflight: Preflight): string[] {
  const { from, to, notes, protection, images, rehearsed, unchecked } = preflight;
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [paint("bold", heading), ...lines.map((line) => indent(line, "  ")), ""] : [];
  const imagesOf = (isInTarball: boolean): string[] =>
    images.flatMap((one) => (one.isInTarball === isInTarball ? one.image : []));
  return [
    paint("bold", `${cluster}: ${from ? `${from} → ` : ""}${to}`),
    ...notes,
    "",
    ...checklistOf(preflight).flatMap(({ heading, items }) => [
      paint("bold", heading.toUpperCase()),
      ...items.flatMap(formatItem),
    ]),
    ...section(
      "To protect every chart at risk",
      protection ? [`${protection.label}, with --fix ${protection.id}`] : [],
    ),
    ...section("New images to mirror", imagesOf(false)),
    ...section("New images that the tarball holds", imagesOf(true)),
    ...section("Rehearsed", rehearsed),
    ...section("Not checked", unchecked),
    conclusionOf(preflight),
  ];
}
