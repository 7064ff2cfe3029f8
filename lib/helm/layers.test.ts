import { describe, expect, it } from "vitest";
import type { HelmChartSpec } from "@/lib/kube/types";
import { effectiveValuesOf, layersOf, mergeLayers } from "./layers";
import { coalesceValues, parseValues } from "./values";

const declared = (kind: string, spec: HelmChartSpec) => ({
  apiVersion: "helm.cattle.io/v1",
  kind,
  metadata: { name: "web" },
  spec,
});
const layers = (chart: HelmChartSpec, config: HelmChartSpec = {}) =>
  layersOf(declared("HelmChart", chart), declared("HelmChartConfig", config));

describe("layers", () => {
  it("rank from the chart's valuesContent up to its set", () => {
    const all = layers(
      { valuesContent: "{a: 1, b: 1, c: 1, d: 1, e: 1}", values: { b: 2, c: 2, d: 2, e: 2 }, set: { e: 5 } },
      { valuesContent: "{c: 3, d: 3, e: 3}", values: { d: 4, e: 4 } },
    );
    expect(mergeLayers(all)).toEqual({ a: 1, b: 2, c: 3, d: 4, e: 5 });
  });

  it("merge maps and replace lists, and an empty map clears nothing", () => {
    expect(
      mergeLayers(
        layers({ values: { a: { b: 1 }, c: [1, 2], d: { e: 1 } } }, { values: { a: { f: 2 }, c: [3], d: {} } }),
      ),
    ).toEqual({ a: { b: 1, f: 2 }, c: [3], d: { e: 1 } });
  });

  it("give set no credit for other values when its key is empty", () => {
    expect(layers({ values: { a: 1 }, set: { "": "x" } }).map(({ name }) => name)).toEqual(["HelmChart values"]);
  });

  it("tell who set each value, and what it hides", () => {
    const values = effectiveValuesOf(
      { a: 0, gone: { b: 1 }, kept: 1 },
      layers({ values: { a: 1, gone: null }, set: { a: 2 } }),
    );
    expect(
      values.map(({ path, value, layer, shadowed }) => [path.join("."), value, layer.name, shadowed.length]),
    ).toEqual([
      ["a", 2, "HelmChart set", 2],
      ["gone", undefined, "HelmChart values", 1],
      ["kept", 1, "Chart default", 0],
    ]);
  });
});

describe("values", () => {
  it("lose a default to a null, and keep any other null", () => {
    expect(coalesceValues({ a: { b: 1, c: 2 } }, { a: { b: null }, d: null })).toEqual({ a: { c: 2 }, d: null });
  });

  it.each([
    ["", {}],
    ["a: yes\n---\nb: 1", { a: true, b: 1 }],
    ["text", undefined],
    ["- a", undefined],
  ])("parse from %j", (text, values) => {
    expect(parseValues(text).values).toEqual(values);
  });
});
