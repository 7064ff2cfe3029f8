import { getIn } from "@/lib/kube/json";
import { expect, it } from "vitest";
import { identify, parseDocument } from "./rendered";

it.each([
  "  name: web",
  "    name: \"web\"\n    namespace: 'apps'",
  "  name: system:web  \n  # namespace: no\n\n  labels:\n    namespace: inner\n    name: inner",
  "  labels:\n    name: inner\n  name: web # why",
  "  name: web\n    continued",
  "  name: web\n\n    continued",
  "  name: web\n  namespace:",
  "  name: web\n  namespace:\n    apps",
  '  name: web\n  "namespace": apps',
  "  name: web\n  namespace : apps",
  "  name: web\n  namespace: null",
  "  name: web\n  namespace: No",
  "  name: on",
  "  name: 010",
  "  name: &anchor web\n  namespace: *anchor",
  "  name: web\n  annotations:\n    note: |\n      name: other",
  "  name: web\n  annotations:\n    helm.sh/resource-policy: keep",
  "  { name: web, namespace: apps }",
])("reads a header as the parser does: %j", (metadata) => {
  const document = `# Source: web/a.yaml\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n${metadata}\nspec:\n  name: body\n`;
  const field = (...path: string[]): unknown => getIn(parseDocument(document), ["metadata", ...path]);
  expect(identify(document)).toEqual({
    apiVersion: "apps/v1",
    kind: "Deployment",
    name: String(field("name")),
    namespace: field("namespace") || undefined,
    isKept: field("annotations", "helm.sh/resource-policy") === "keep",
  });
});
