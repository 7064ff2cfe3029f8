import { findPrograms } from "@/e2e/sandbox";
import { run } from "@/e2e/sandbox/support/processes";
import { effectiveValuesOf, layersOf, mergeLayers } from "@/lib/helm/layers";
import { coalesceValues, parseValues } from "@/lib/helm/values";
import { getIn, isMap, leavesOf } from "@/lib/kube/json";
import type { HelmChart, HelmChartConfig, Json, JsonMap } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import fc from "fast-check";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";

type SetValues = Record<string, string | number>;

const { helm } = findPrograms();
const dir = mkdtempSync(join(tmpdir(), "refloat-values-"));
mkdirSync(join(dir, "templates"));
writeFileSync(join(dir, "Chart.yaml"), "apiVersion: v2\nname: echo\nversion: 1.0.0\n");
writeFileSync(join(dir, "templates/echo.yaml"), "seen: {{ toJson .Values | b64enc }}\n");
afterAll(() => rmSync(dir, { recursive: true }));

/** What real Helm hands to the templates, or undefined where it refuses the input. */
async function seenByHelm(defaults: string, files: string[], set: SetValues = {}): Promise<Json | undefined> {
  writeFileSync(join(dir, "values.yaml"), defaults);
  const args = ["template", dir];
  for (const [i, text] of files.entries()) {
    writeFileSync(join(dir, `${i}.yaml`), text);
    args.push("--values", join(dir, `${i}.yaml`));
  }
  for (const key of Object.keys(set).sort()) {
    const value = String(set[key]);
    if (typeof set[key] === "number" || /^(true|false|null)$/i.test(value)) args.push("--set", `${key}=${value}`);
    else args.push("--set-string", `${key}=${value.replace(/(?<!\\),/g, "\\,")}`);
  }
  const { code, stdout } = await run(helm, args, { env: { HOME: dir, KUBECONFIG: "/dev/null" } });
  return code === 0 ? JSON.parse(Buffer.from(/seen: (.*)/.exec(stdout)?.[1] ?? "", "base64").toString()) : undefined;
}

// Few keys, so that the layers meet.
const key = fc.constantFrom("a", "b", "c.d");
const SOME_SCALARS = [true, 0, 7, 1.5, "", "text", "no", "1.10", "null"];
const valuesOf = (depth: number, scalar = fc.constantFrom<Json>(null, null, ...SOME_SCALARS)): fc.Arbitrary<JsonMap> =>
  fc.dictionary(
    key,
    depth === 0
      ? scalar
      : fc.oneof(scalar, fc.array(scalar, { maxLength: 2 }), valuesOf(depth - 1, scalar), valuesOf(depth - 1, scalar)),
    { noNullPrototype: true },
  );
const setKey = fc
  .tuple(
    fc.array(fc.constantFrom("a", "b", "c\\.d"), { minLength: 1, maxLength: 3 }),
    fc.constantFrom("", "", "[1]", "[0].a"),
  )
  .map(([names, index]) => names.join(".") + index);
const setValue = fc.constantFrom<string | number>(3, "3", "", "TRUE", "null", "x,y", "x\\,y", "{x,y}", "a=b", "1.10");
const sample = fc.record({
  // No null among the defaults: Helm 4.2 drops such a key, while Refloat shows it as the chart wrote it.
  defaults: valuesOf(2, fc.constantFrom<Json>(...SOME_SCALARS)),
  files: fc.tuple(valuesOf(2), valuesOf(2), valuesOf(2), valuesOf(2)),
  set: fc.dictionary(setKey, setValue, { maxKeys: 2 }),
});

const SET_ORDER = {
  defaults: {},
  files: [{}, {}, {}, {}] as [JsonMap, JsonMap, JsonMap, JsonMap],
  set: { a: "text", "a[1]": 3 },
};

it("merges values as real Helm does", async () => {
  let compared = 0;
  const property = fc.asyncProperty(sample, async ({ defaults, files, set }) => {
    const seen = await seenByHelm(toYaml(defaults), files.map(toYaml), set);
    // Helm refuses a `set` that runs through a value of another shape.
    fc.pre(seen !== undefined);
    const metadata = { name: "echo" };
    const chart: HelmChart = {
      apiVersion: "",
      kind: "HelmChart",
      metadata,
      spec: { valuesContent: toYaml(files[0]), values: files[1], set },
    };
    const config: HelmChartConfig = {
      apiVersion: "",
      kind: "HelmChartConfig",
      metadata,
      spec: { valuesContent: toYaml(files[2]), values: files[3] },
    };
    const layers = layersOf(chart, config);

    expect(coalesceValues(defaults, mergeLayers(layers))).toEqual(seen);
    const shown = effectiveValuesOf(defaults, layers);
    for (const { path, value } of shown) expect(value).toEqual(getIn(seen, path));
    for (const { path, value } of leavesOf(isMap(seen) ? seen : {}))
      if (!isMap(value)) expect(shown.map((one) => one.path)).toContainEqual(path);
    compared++;
  });
  await fc.assert(property, { seed: 1, numRuns: 60, examples: [[SET_ORDER]] });
  expect(compared).toBe(60);
});

const SCALARS =
  `y n Yes NO on Off ~ Null true 0 -0 +1 010 0o10 08 0x1F 0b11 1_000 1.10 1. .5 1e3 1E+3 1.5e-3 1:30 190:20:30.15
  2026-01-02 2026-01-02T03:04:05Z 1.2.3 v1 = 0x 1__0 _1 0.0.0.0 1,000 12345678901 yEs nULL 0_8 +.5 1e 0XA`.split(/\s+/);

it("reads bare scalars as real Helm does", async () => {
  const text = SCALARS.map((word, i) => `k${i}: ${word}\n`).join("");
  expect(JSON.parse(JSON.stringify(parseValues(text).values))).toEqual(await seenByHelm("", [text]));
});

it("writes any text so that real Helm reads it back", async () => {
  const odd = fc.string({ unit: fc.constantFrom(..."ay1.0:#-'\"\\{[&*!|>%@ \n\té") });
  const texts = [...SCALARS, "<<", ...fc.sample(odd, { seed: 1, numRuns: 500 })];
  const values = {
    list: texts,
    map: Object.fromEntries(texts.filter((text) => text !== "<<").map((text) => [text, text])),
  };
  expect(await seenByHelm("", [toYaml(values)])).toEqual(values);
});
