import { STATES } from "./finding";
import { LINT_CODES, STATE_MEANINGS, VERDICT_NOTES } from "./manual";
import { REASON_GROUPS } from "./reasons/reason";
import { REASONS } from "./reasons/registry";
import { RULES } from "./registry";
import { type RuleDoc, STAGES } from "./rule";
import { SIGNATURES } from "./signatures/registry";
import { UPGRADE_CODES } from "./upgrade-codes";

/** The texts are plain, so Markdown's own characters are escaped as Prettier would. */
function escape(text: string): string {
  return text.replace(/[*<]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])/g, "\\$&");
}

/** The heading is the bare code, which makes the code its anchor. */
function sectionOf({ code, severity, title, meaning, remedy }: Omit<RuleDoc, "stage">): string[] {
  return [`### ${code}`, `**${escape(title)}** (${severity})`, escape(meaning), `What to do: ${escape(remedy)}`];
}

function reasonSections(): string[] {
  return [
    "## Reasons",
    "A finding about a pod also has a `reason`. The same reasons explain a workload's pods, a hook's and the install pod.",
    ...Object.entries(REASON_GROUPS).flatMap(([group, name]) => [
      `### ${name}`,
      ...REASONS.filter((reason) => reason.group === group).flatMap(({ name, title, meaning, remedy }) => [
        `#### ${name}`,
        `**${escape(title)}.** ${escape(meaning)}`,
        `What to do: ${escape(remedy)}`,
      ]),
    ]),
    "## Well-known messages",
    "Refloat knows these by their wording, and gives the remedy that worked. Each links to a report or page that shows it.",
    ...Object.entries(SIGNATURES).flatMap(([name, signatures]) => [
      `### ${name}`,
      signatures.map(({ title, source }) => `- [${escape(title)}](${source})`).join("\n"),
    ]),
  ];
}

/** The text of docs/causes.md. */
export function causesMarkdown(): string {
  const groups = [
    ...Object.entries(STAGES).map(([stage, name]) => ({ name, codes: RULES.filter((rule) => rule.stage === stage) })),
    { name: "Only in a file", codes: LINT_CODES },
    { name: "Only before an upgrade", codes: Object.values(UPGRADE_CODES) },
  ];
  const blocks = [
    "<!-- Generated from lib/diagnose by `npx tsx scripts/causes.ts`. Edit the rules, not this file. -->",
    "# Causes",
    "Every finding has one of the codes on this page. They are stable, so scripts and links can rely on them.",
    "## States",
    STATES.map((state) => `- \`${state}\`: ${escape(STATE_MEANINGS[state])}`).join("\n"),
    "## How a verdict is made",
    VERDICT_NOTES.map((note) => `- ${escape(note)}`).join("\n"),
    ...groups.flatMap(({ name, codes }) => [
      `## ${name}`,
      codes.map(({ code }) => `[${code}](#${code})`).join(", "),
      ...codes.flatMap(sectionOf),
    ]),
    ...reasonSections(),
  ];
  return `${blocks.join("\n\n")}\n`;
}
