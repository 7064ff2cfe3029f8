import { subjectMasker } from "@/lib/redact/subject";
import { toYaml } from "@/lib/yaml/write";
import { expect, it } from "vitest";
import { displayOf } from "./diff";

it("shows an object without the server's bookkeeping, and adds nothing to it", () => {
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "web" }, data: { message: "hello" } };
  const stored = { ...object, metadata: { ...object.metadata, uid: "1", resourceVersion: "2" } };
  expect(toYaml(displayOf(stored, subjectMasker({})))).toBe(toYaml(object));
});

it("says in words why values that do not parse are not shown", () => {
  const spec = { valuesContent: "password: hunter2\n  broken: [" };
  const shown = displayOf({ kind: "HelmChart", metadata: { name: "web" }, spec }, subjectMasker({}));
  expect(shown.spec.valuesContent).toMatch(/^\(not shown, .* Line \d, column \d+: /);
  expect(toYaml(shown)).not.toMatch(/hunter2|@withheld/);
});
