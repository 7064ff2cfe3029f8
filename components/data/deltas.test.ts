import { expect, test } from "vitest";
import { applyDeltas, hasReached } from "./deltas";

const row = (name: string, state = "healthy") => ({ kind: "HelmChart", namespace: "n", name, state });
const status = { phase: "live", hidden: [] };
const overview = { subjects: [row("a"), row("b"), row("c")], status, version: "x.1" };
const delta = (from: string, to: string, rows = [], removed = []) => ({ from, to, rows, removed, touched: [], status });

test("deltas change, add and remove rows, and leave the others as the same objects", () => {
  const next = applyDeltas(overview, [
    delta("x.0", "x.1", [row("old")]),
    delta("x.1", "x.2", [row("a", "stuck"), row("d")]),
    delta("x.2", "x.3", [], ["HelmChart/n/b"]),
  ]);
  expect(next).toEqual({ subjects: [row("a", "stuck"), row("c"), row("d")], status, version: "x.3" });
  expect(next.subjects[1]).toBe(overview.subjects[2]);
});

test.each([
  ["x.2", "x.3"],
  ["y.1", "y.2"],
])("a delta from %s to %s is a gap, and is not applied", (from, to) => {
  const next = applyDeltas(overview, [delta(from, to, [row("d")])]);
  expect([next, hasReached(next, to)]).toEqual([overview, false]);
});
