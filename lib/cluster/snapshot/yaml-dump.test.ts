import { expect, it } from "vitest";
import { dump } from "js-yaml";
import { parseDump } from "./dump";

const items = Array.from({ length: 700 }, (_, i) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: `map-${i}` },
  data: { text: `---\nitems:\n- ${"a".repeat(1000)}\n` },
}));
const listOf = (some: object[], noArrayIndent = true) =>
  dump({ apiVersion: "v1", items: some, kind: "List" }, { noArrayIndent });
const small = listOf(items.slice(0, 1));

it.each([
  ["one list", listOf(items)],
  ["an indented list", listOf(items, false)],
  ["a bare array", dump(items)],
  ["documents", items.map((item) => dump(item)).join("---\n")],
  ["appended lists", small + listOf(items.slice(1))],
  ["a long document between short ones", [small, listOf(items.slice(1, -1)), dump(items.at(-1))].join("---\n")],
  [
    "a typed list",
    listOf(items.map(({ metadata, data }) => ({ metadata, data }))).replace("kind: List", "kind: ConfigMapList"),
  ],
])("reads in pieces %s", (_, text) => {
  expect(parseDump(text, "It")).toEqual({ objects: items, skipped: 0 });
});

it("gives a fault's line in the whole text", () => {
  const text = listOf(items).replace("name: map-600", "name: a: b");
  const line = text.split("\n").findIndex((one) => one.includes("a: b")) + 1;
  expect(() => parseDump(text, "It")).toThrow(`not valid YAML at line ${line}:`);
});
