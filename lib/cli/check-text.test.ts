import { expect, test } from "vitest";
import { formatReports } from "./check-text";

test("what was not read is told for healthy subjects too, once for all that share it", () => {
  const healthy = (name, ...unchecked) => ({
    kind: "HelmChart",
    namespace: "apps",
    name,
    state: "healthy",
    findings: [],
    unchecked,
  });
  const reports = [healthy("a", "Services are hidden."), healthy("b", "Services are hidden."), healthy("c")];
  expect(formatReports(reports, false)).toEqual([
    "Healthy, but not fully checked",
    "  a and b: Services are hidden.",
    "",
  ]);
  expect(formatReports([healthy("c")], false)).toEqual([]);
});
