import { existsSync, readdirSync, readFileSync } from "node:fs";
import { format } from "prettier";
import { describe, expect, it } from "vitest";
import { causesMarkdown } from "./causes-markdown";
import { codeSource } from "./code-source";
import { LINT_CODES } from "./manual";
import { RULES } from "./registry";
import { STAGES } from "./rule";

const folder = new URL("rules/", import.meta.url);
const ruleFiles = Object.keys(STAGES)
  .flatMap((stage) => readdirSync(new URL(stage, folder)).map((name) => `${stage}/${name}`))
  .filter((path) => /^export const \w+: Rule =/m.test(readFileSync(new URL(path, folder), "utf8")));

describe("the registry", () => {
  it("holds every rule file, each named after its stage and code", () => {
    expect(RULES.map(({ stage, code }) => `${stage}/${code}.ts`).sort()).toEqual(ruleFiles.sort());
  });

  it("has a test beside every rule", () => {
    expect(ruleFiles.filter((path) => !existsSync(new URL(path.replace(/ts$/, "test.ts"), folder)))).toEqual([]);
  });

  it("gives the Code type (run: npm run causes)", () => {
    expect(readFileSync(new URL("../manifest/code.ts", import.meta.url), "utf8")).toBe(codeSource());
  });

  it("uses no code twice", () => {
    const codes = [...RULES, ...LINT_CODES].map(({ code }) => code);
    expect(codes).toEqual([...new Set(codes)]);
  });
});

describe("docs/causes.md", () => {
  it("is up to date (run: npx tsx scripts/causes.ts)", () => {
    expect(readFileSync(new URL("../../docs/causes.md", import.meta.url), "utf8")).toBe(causesMarkdown());
  });

  it("is left alone by Prettier", async () => {
    expect(await format(causesMarkdown(), { parser: "markdown" })).toBe(causesMarkdown());
  });
});
