import { describe, expect, it } from "vitest";
import { archive, chart, config, filesOf, installed, type Scene, sourceOf } from "@/fixtures";
import { toBase64 } from "@/lib/helm/record";
import { Inspector } from "./inspector";
import { valuesProblemsIn } from "./lint-values";

const TEMPLATE = "{{ .Values.replicas }}{{ .Values.image.tag }}{{ .Values.host }}";
const SCHEMA = JSON.stringify({
  required: ["host"],
  properties: { replicas: { type: "integer" }, strict: { additionalProperties: false, properties: { a: {} } } },
});
const CONTENT = archive("web", {
  "values.yaml": "image: {tag: a}",
  "values.schema.json": SCHEMA,
  "templates/a.yaml": TEMPLATE,
});
const manifest = (kind: string, ...spec: string[]) =>
  `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata: {name: web, namespace: kube-system}\nspec:\n${spec.map((line) => `  ${line}\n`).join("")}`;
const inline = (...spec: string[]) => manifest("HelmChart", ...spec, `chartContent: ${CONTENT}`);

async function found(text: string, scene?: Scene): Promise<string[]> {
  const inspector = scene && new Inspector(sourceOf(filesOf(scene)));
  await inspector?.settled();
  const problems = (await valuesProblemsIn([text], inspector)).flat();
  inspector?.close();
  return problems.map(({ line, column, severity, code }) => `${line}:${column} ${severity} ${code}`);
}

describe("with the chart in chartContent", () => {
  it.each([
    ["valuesContent", inline("valuesContent: |", "  image:", "    tga: b"), "7:7 warning values-ignored"],
    [
      "a file with a BOM and CRLF",
      `\uFEFF${inline("valuesContent: |", "  image:", "    tga: b").replaceAll("\n", "\r\n")}`,
      "7:7 warning values-ignored",
    ],
    [
      "a second document of values",
      inline("valuesContent: |", "  host: a", "  ---", "  hots: a"),
      "8:5 warning values-ignored",
    ],
    ["values", inline("values:", "  image: {tga: b}"), "6:13 warning values-ignored"],
    ["set", inline("set:", "  image.tga: b"), "6:5 warning values-ignored"],
    ["a value of the wrong type", inline("valuesContent: |", "  replicas: two"), "6:5 error values-schema-violation"],
    [
      "a key that the schema refuses, once",
      inline("values:", "  strict: {b: 1}"),
      "6:14 error values-schema-violation",
    ],
    [
      "a config, and not in its chart",
      `${inline()}---\n${manifest("HelmChartConfig", "values:", "  hots: a")}`,
      "12:5 warning values-ignored",
    ],
  ])("points at the key in %s", async (_, text, problem) => {
    expect(await found(text)).toEqual([problem]);
  });

  it.each([
    ["a required key that an unseen config may set", inline("values: {replicas: 1}")],
    ["a placeholder", inline("valuesContent: |", "  replicas: ${REPLICAS}")],
    [
      "a wrong value that a config overrides",
      `${inline("values: {replicas: two}")}---\n${manifest("HelmChartConfig", "values: {replicas: 2}")}`,
    ],
    ["fields of the wrong type", inline("valuesContent: {a: 1}", "set: [a]", "values: a", "valuesSecrets: a")],
    ["values that do not parse", inline("valuesContent: '[a'")],
    ["content that is no chart", manifest("HelmChart", "chartContent: abc", "values: {a: 1}")],
  ])("says nothing of %s", async (_, text) => {
    expect(await found(text)).toEqual([]);
  });
});

describe("with the chart in a release", () => {
  const release = {
    values: { image: { tag: "a" } },
    templates: TEMPLATE,
    body: { chart: { schema: toBase64(SCHEMA) }, config: { host: "a" } },
  };
  const live = installed(chart(), release);
  const source = ["repo: https://charts.example.test", "chart: web"];

  it("checks a chart, and a config", async () => {
    expect(await found(manifest("HelmChart", "values: {host: a, hots: a}", ...source), live)).toEqual([
      "5:21 warning values-ignored",
    ]);
    expect(await found(manifest("HelmChartConfig", "values: {host: a, replicas: a}"), live)).toEqual([
      "5:21 error values-schema-violation",
    ]);
  });

  it("misses a required key only if the other object lacks it too", async () => {
    expect(await found(manifest("HelmChart", ...source), live)).toEqual(["4:1 error values-schema-violation"]);
    expect(await found(manifest("HelmChart", ...source), [live, config({ values: { host: "a" } })])).toEqual([]);
  });

  it("does not judge another chart, or another version, by it", async () => {
    const values = "values: {hots: a}";
    expect(await found(manifest("HelmChart", values, source[0], "chart: other"), live)).toEqual([]);
    const upgrading = installed(chart({ version: "2.0.0" }), release);
    expect(await found(manifest("HelmChart", values, ...source, "version: 2.0.0"), upgrading)).toEqual([]);
  });
});
