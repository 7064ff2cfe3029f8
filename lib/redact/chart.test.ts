import { expect, it } from "vitest";
import { maskChartFile } from "./chart";
import { hideAll } from "./text";
import { patternMasker } from "./tree";

const masked = (text: string) => String(maskChartFile("templates/a.yaml", Buffer.from(text), patternMasker(hideAll)));
const crdWith = (secret: string) => `kind: CustomResourceDefinition
metadata:
  annotations:
    token: ${secret}
spec:
  versions:
    - schema:
        openAPIV3Schema:
          properties:

            password:
              type: string
              description: "As in password=example1"
        token: ${secret}
    - schema:
        openAPIV3Schema:
          type: object
---
kind: Secret
stringData:
  a: ${secret}
`;

it.each(["\n", "\r\n"])("leaves a CRD's schemas as they are, and masks all around them, with %j", (end) => {
  const lines = (text: string) => text.split(/\r?\n/);
  expect(lines(masked(crdWith("hunter2x").replaceAll("\n", end)))).toEqual(lines(crdWith("********")));
});

it("masks under that key where the file holds no CRD", () => {
  expect(masked(crdWith("hunter2x").replace("CustomResourceDefinition", "ConfigMap"))).not.toContain("example1");
});

it("keeps a schema that ends the file", () => {
  const text = "kind: CustomResourceDefinition\nspec:\n  openAPIV3Schema:\n    type: object";
  expect(masked(text)).toBe(text);
});
