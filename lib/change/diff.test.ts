import { subjectMasker } from "@/lib/redact/subject";
import { toYaml } from "@/lib/yaml/write";
import { expect, it } from "vitest";
import { displayOf } from "./diff";

it("shows an object without the server's bookkeeping, and adds nothing to it", () => {
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "web" }, data: { message: "hello" } };
  const stored = { ...object, metadata: { ...object.metadata, uid: "1", resourceVersion: "2" } };
  expect(toYaml(displayOf(stored, subjectMasker({})))).toBe(toYaml(object));
});
