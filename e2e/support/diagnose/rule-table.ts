import { describe, expect, it } from "vitest";
import type { Rule } from "@/lib/diagnose/rule";
import { filesOf, outcomeOf, reportOn, retaken } from "./judging";
import type { Scene } from "./scenes";

interface Expectation {
  subject?: string;
  /** Where other findings stand beside this one. */
  outcome?: string;
  blockedBy?: string;
  fixes?: string[];
  /** Text in the finding's evidence or steps. */
  mentions?: string;
}

interface RuleTable {
  /** By default, the HelmChart `web`. */
  subject?: string;
  /** Each case gives a part of the summary. */
  fires: Record<string, [scene: Scene, summary: string, more?: Expectation]>;
  /** Each near miss gives what is found instead. */
  silent: Record<string, [scene: Scene, outcome: string, more?: { subject?: string; without?: string[] }]>;
}

export function testRule(rule: Rule, table: RuleTable): void {
  describe(rule.code, () => {
    it.each(Object.entries(table.fires))("fires on %s", async (_, [scene, summary, more = {}]) => {
      const { subject = table.subject, outcome = rule.severity === "info" ? "healthy" : rule.code } = more;
      const files = filesOf(scene);
      const report = await reportOn(files, subject);
      const finding = report.findings.find(({ code }) => code === rule.code);
      expect(outcomeOf(report)).toBe(outcome);
      expect(finding?.summary).toContain(summary);
      expect(finding?.blockedBy?.name).toBe(more.blockedBy);
      expect(finding?.evidence).not.toHaveLength(0);
      expect(JSON.stringify(finding)).not.toMatch(/undefined|\[object /);
      if (more.fixes) expect(finding?.fixes.map(({ id }) => id)).toEqual(more.fixes);
      if (more.mentions) expect(JSON.stringify([finding?.evidence, finding?.steps])).toContain(more.mentions);
      expect(outcomeOf(await reportOn(await retaken(files), subject)), "in a masked snapshot").toBe(outcome);
    });

    it.each(Object.entries(table.silent))("is silent on %s", async (_, [scene, outcome, more = {}]) => {
      const report = await reportOn(filesOf(scene, more.without), more.subject ?? table.subject);
      expect(outcomeOf(report)).toBe(outcome);
      expect(report.findings.map(({ code }) => code)).not.toContain(rule.code);
    });
  });
}
