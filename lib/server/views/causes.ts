import { LINT_CODES, STATE_MEANINGS, VERDICT_NOTES } from "@/lib/diagnose/manual";
import { RULES } from "@/lib/diagnose/registry";
import { type RuleDoc, STAGES } from "@/lib/diagnose/rule";
import { UPGRADE_CODES } from "@/lib/diagnose/upgrade-codes";

export interface CausesView {
  states: typeof STATE_MEANINGS;
  notes: readonly string[];
  sections: { title: string; causes: Omit<RuleDoc, "stage">[] }[];
}

/** The same text as docs/causes.md. */
export function causesView(): CausesView {
  const sections = Object.entries(STAGES).map(([stage, title]) => ({
    title,
    causes: RULES.filter((rule) => rule.stage === stage).map(({ code, severity, title, meaning, remedy }) => ({
      code,
      severity,
      title,
      meaning,
      remedy,
    })),
  }));
  return {
    states: STATE_MEANINGS,
    notes: VERDICT_NOTES,
    sections: [
      ...sections,
      { title: "Only in a file: lint, the editor and a server's files", causes: [...LINT_CODES] },
      { title: "Only before an upgrade", causes: Object.values(UPGRADE_CODES) },
    ],
  };
}
