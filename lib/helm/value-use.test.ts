import { describe, expect, it } from "vitest";
import fc from "fast-check";
import type { JsonMap } from "@/lib/kube/types";
import { toBase64 } from "./record";
import { ignoredValuesOf, valueUseOf } from "./value-use";

function ignored(
  given: JsonMap,
  template: string,
  values: JsonMap = { image: { tag: "" } },
  schema: JsonMap = {},
): string[] {
  const chart = {
    values,
    templates: [{ name: "templates/a.yaml", data: toBase64(template) }],
    schema: toBase64(JSON.stringify(schema)),
  };
  return ignoredValuesOf(given, valueUseOf({ name: "web", chart })).map(({ path }) => path.join("."));
}

describe("ignoredValuesOf", () => {
  it.each([
    "{{ .Values.image.digest }}",
    "{{ with $.Values.image }}{{ .digest }}{{ end }}",
    "{{ (.Values.image).digest }}",
    '{{ index .Values "image" "digest" }}',
    '{{ dig "Values" "image" "digest" "" . }}',
    "{{ $all := .Values }}",
    '{{ include (printf "%s.image" .Chart.Name) . }}',
    '{{ include "library.image" . }}',
  ])("allows for a read such as %s", (template) => {
    expect(ignored({ image: { digest: "a" } }, template)).toEqual([]);
  });

  it("sees through the chart's own named templates", () => {
    expect(
      ignored(
        { image: { digest: "a" } },
        '{{ define "web.tag" }}{{ .Values.image.tag }}{{ end }}{{ include "web.tag" . }}',
      ),
    ).toEqual(["image.digest"]);
  });

  it("allows keys that the schema declares, or that other values read through tpl", () => {
    expect(
      ignored({ a: 1, b: 1, c: 1, image: { tag: "{{ .Values.b }}" } }, "", undefined, { properties: { a: {} } }),
    ).toEqual(["c"]);
  });

  it("never objects to a chart's own defaults", () => {
    const values = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })) as fc.Arbitrary<JsonMap>;
    fc.assert(
      fc.property(values, (defaults) => void expect(ignored(defaults, "", defaults)).toEqual([])),
      { seed: 7 },
    );
  });
});
