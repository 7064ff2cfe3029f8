import { STATES } from "./finding";
import { LINT_CODES, STATE_MEANINGS, VERDICT_NOTES } from "./manual";
import { RULES } from "./registry";
import { type RuleDoc, STAGES } from "./rule";

/** The texts are plain, so Markdown's own characters are escaped as Prettier would. */
function escape(text: string): string {
  return text.replace(/[*<]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])/g, "\\$&");
}

/** The heading is the bare code, which makes the code its anchor. */
function sectionOf({ code, severity, title, meaning, remedy }: Omit<RuleDoc, "stage">): string[] {
  return [`### ${code}`, `**${escape(title)}** (${severity})`, escape(meaning), `What to do: ${escape(remedy)}`];
}

/** The text of docs/causes.md. */
export function causesMarkdown(): string {
  const groups = [
    ...Object.entries(STAGES).map(([stage, name]) => ({ name, codes: RULES.filter((rule) => rule.stage === stage) })),
    { name: "Only in lint and the editor", codes: LINT_CODES },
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
  ];
  return `${blocks.join("\n\n")}\n`;
}
