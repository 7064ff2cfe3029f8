import { expect, test } from "vitest";
import { findingAsMarkdown } from "./markdown";

test("cluster text can neither close its fence nor become markup", () => {
  const report = { kind: "HelmChart", namespace: "n", name: "a", state: "stuck", unchecked: [] };
  const finding = {
    code: "helm-failed",
    severity: "error",
    summary: "<b>[x](y)</b>",
    why: "w",
    steps: [],
    evidence: [{ source: "Log", text: "```\n# out" }],
  };
  const markdown = findingAsMarkdown(report, finding);
  expect(markdown).toContain("### \\<b\\>\\[x\\](y)\\</b\\>");
  expect(markdown).toContain("````\n```\n# out\n````");
});
