import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { DEFAULTS_LAYER, effectiveValuesOf, type Layer, mergeLayers, SET_LAYER } from "@/lib/helm/layers";
import { ignoredSettingsOf } from "@/lib/helm/ignored-settings";
import { allLayersOf, chartDefaultsOf } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { Failure } from "@/lib/kube/failure";
import { formatPath, getIn, isMap, jsonEqual, startsWithPath } from "@/lib/kube/json";
import { ADDON_NAMESPACE, inferenceOf } from "@/lib/kube/marks";
import { subjectRef } from "@/lib/kube/refs";
import { truncate } from "@/lib/kube/text";
import type { HelmChart, HelmChartConfig, Json, JsonMap } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import { type Masker, maskMap, maskSetting, maskTree } from "@/lib/redact/tree";
import type { Call } from "@/lib/server/guard";
import { parseYaml } from "@/lib/yaml/parse";
import * as z from "zod/mini";
import { findChart, inspectorOf } from "./find";

export interface ValueRow {
  key: string;
  /** Masked JSON. Undefined where a null removed the chart's default. */
  value?: string;
  layer: string;
  isDefault: boolean;
  shadowed: { layer: string; value: string }[];
  /** Set if the chart ignores it; it holds the key that was probably meant, or nothing. */
  ignored?: { meant?: string };
}

export interface ValuesView {
  rows: ValueRow[];
  /** Where the defaults came from; undefined if they are not known. */
  origin?: string;
  unread: string[];
}

const REUSED_LAYER = "Reused by Helm from an earlier revision";
const MAX_VALUE_LENGTH = 600;

function maskedValueOf(layer: Layer, path: string[], masker: Masker, maskedLayers: Map<Layer, JsonMap>): string {
  const value = getIn(layer.values, path) ?? null;
  let masked: Json | undefined;
  if (layer.isSecret) masked = maskTree(value, masker, true);
  else if (layer.name === SET_LAYER) masked = maskSetting(formatPath(path), value, masker);
  else {
    // A value is judged with the keys around it, so each layer is masked whole.
    if (!maskedLayers.has(layer)) maskedLayers.set(layer, maskMap(layer.values, masker));
    masked = getIn(maskedLayers.get(layer), path);
  }
  return truncate(JSON.stringify(masked ?? null), MAX_VALUE_LENGTH);
}

async function valuesOf(
  inspector: Inspector,
  chart: HelmChart,
  config: HelmChartConfig | undefined,
  preferArchive = false,
): Promise<ValuesView> {
  const [defaults, { layers: own, unread }, holders] = await Promise.all([
    chartDefaultsOf(inspector, chart, { preferArchive }),
    allLayersOf(inspector, chart, config),
    secretHoldersOf(inspector, subjectRef("HelmChart", chart.metadata), { versions: [{ chart, config }] }),
  ]);
  // Given no values at all, Helm keeps those of the last revision.
  const reused = own.length + unread.length === 0 ? (defaults?.applied ?? {}) : {};
  const layers = Object.keys(reused).length > 0 ? [{ name: REUSED_LAYER, values: reused }] : own;
  const masker = subjectMasker(holders);
  const maskedLayers = new Map<Layer, JsonMap>();
  const ignored = defaults ? ignoredSettingsOf([chart, config], mergeLayers(layers), defaults.use) : [];
  const rows = effectiveValuesOf(defaults?.values ?? {}, layers).map(({ path, value, layer, shadowed }): ValueRow => {
    const ignoredAs = ignored.find((one) => startsWithPath(path, one.path));
    return {
      key: formatPath(path),
      value: value === undefined ? undefined : maskedValueOf(layer, path, masker, maskedLayers),
      layer: layer.name,
      isDefault: layer.name === DEFAULTS_LAYER,
      shadowed: shadowed.map((lower) => ({
        layer: lower.layer.name,
        value: maskedValueOf(lower.layer, path, masker, maskedLayers),
      })),
      ignored: ignoredAs && { meant: ignoredAs.suggestion && formatPath(ignoredAs.suggestion) },
    };
  });
  return { rows, origin: defaults?.origin, unread };
}

export async function chartValuesOf(inspector: Inspector, chart: ChartSubject): Promise<ValuesView> {
  const inference = inferenceOf(chart.object);
  if (inference) throw new Failure("unavailable", inference);
  // The cache holds no archive, and without a release only the archive has the defaults.
  const whole =
    chart.sourceType === "inline" && !chart.newest ? await inspector.source.get("HelmChart", chart.ref) : undefined;
  return valuesOf(inspector, whole ?? chart.object, chart.config);
}

export async function valuesView(call: Call): Promise<ValuesView> {
  const { inspector, chart } = await findChart(call);
  return chartValuesOf(inspector, chart);
}

/** The values that the editor's text would give, together with the other object as it is in the cluster. */
export async function draftValuesView(call: Call): Promise<ValuesView> {
  const { text } = await call.body(z.object({ text: z.string() }));
  const inspector = await inspectorOf(call);
  const { source } = inspector;
  const value = parseYaml(text).documents.find((document) => isMap(document.value))?.value;
  const [name, namespace = ADDON_NAMESPACE, spec = {}] = [
    getIn(value, ["metadata", "name"]),
    getIn(value, ["metadata", "namespace"]),
    getIn(value, ["spec"]),
  ];
  if (!isMap(value) || typeof name !== "string" || !name || typeof namespace !== "string" || !isMap(spec)) {
    throw new Failure("invalid", "The values show once the text parses and has a name.");
  }
  const draft: HelmChart = {
    apiVersion: String(value.apiVersion),
    kind: String(value.kind),
    metadata: { name, namespace },
    spec,
  };
  const live = await source.get("HelmChart", { name, namespace });
  if (draft.kind === "HelmChartConfig")
    return valuesOf(inspector, live ?? { ...draft, kind: "HelmChart", spec: {} }, draft);
  const isSameChart = ["chart", "repo", "chartContent"].every((field) =>
    jsonEqual(getIn(live, ["spec", field]), spec[field]),
  );
  return valuesOf(inspector, draft, source.state.get("HelmChartConfig", { name, namespace }), !isSameChart);
}
