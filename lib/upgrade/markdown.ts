import { escapeMarkdown as escape, fenced } from "@/lib/kube/markdown";
import { describeRef } from "@/lib/kube/refs";
import { type ChecklistItem, checklistOf, conclusionOf, type Preflight } from "./finding";

/** The checklist for a change ticket. It is already masked. */

function itemOf({ subject, finding }: ChecklistItem): string {
  const { code, summary, when, evidence, steps, fixes } = finding;
  const body = [
    ...evidence.flatMap(({ source, text }) => [`${escape(source)}:`, fenced(text)]),
    ...fixes.map(({ label }, i) => `${i === 0 ? "Fix" : "Or"}: ${escape(label)}.`),
    ...steps.flatMap(({ text, command }) => [escape(text), ...(command ? [fenced(command)] : [])]),
  ];
  const head = `- [ ] **${escape(describeRef(subject))}**, ${when} the upgrade: ${escape(summary)} (\`${code}\`)`;
  return [head, ...body.map((part) => part.replace(/^/gm, "  "))].join("\n\n");
}

export function preflightAsMarkdown(cluster: string, preflight: Preflight): string {
  const { from, to, notes, rehearsed, images, unchecked } = preflight;
  const list = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [`## ${heading}`, lines.map((line) => `- ${escape(line)}`).join("\n")] : [];
  const imagesOf = (heading: string, isInTarball: boolean): string[] => {
    const some = images.filter((one) => one.isInTarball === isInTarball);
    return some.length > 0 ? [`## ${heading}`, fenced(some.map(({ image }) => image).join("\n"))] : [];
  };
  const parts = [
    `# Upgrade of ${escape(cluster)}${from ? ` from ${from}` : ""} to ${to}`,
    conclusionOf(preflight),
    ...notes.map(escape),
    ...checklistOf(preflight).flatMap(({ heading, items }) => [`## ${heading}`, ...items.map(itemOf)]),
    ...imagesOf("New images to mirror", false),
    ...imagesOf("New images that the tarball holds", true),
    ...list("Charts that were rehearsed", rehearsed),
    ...list("Not checked", unchecked),
  ];
  return `${parts.join("\n\n")}\n`;
}
