import { formatPath, getIn, isMap, jsonEqual, leavesOf, nest, startsWithPath } from "@/lib/kube/json";
import type { HelmChart, HelmChartConfig, Json, JsonMap } from "@/lib/kube/types";
import { applySet, setEntriesOf } from "./set";
import { coalesceValues, mergeValues, type ParsedValues, parseValues } from "./values";

/** One source of values. */
export interface Layer {
  /** For people: `HelmChartConfig valuesContent`. */
  name: string;
  values: JsonMap;
  /** It comes from a Secret, so every value in it is secret. */
  isSecret?: boolean;
}

export interface EffectiveValue {
  path: string[];
  /** Undefined where a null removed the chart's default. */
  value?: Json;
  layer: Layer;
  /** Lower layers that set this key too, highest first. */
  shadowed: { layer: Layer; value: Json }[];
}

export const DEFAULTS_LAYER = "Chart default";
export const SET_LAYER = "HelmChart set";

type Declaration = HelmChart | HelmChartConfig;
/** Gives the layers that an object's `valuesSecrets` hold. */
export type SecretLayers = (object: Declaration) => Layer[];

const parsed = new WeakMap<Declaration, ParsedValues>();

/** Parsed once per version of the object. */
export function valuesContentOf(object: Declaration): ParsedValues {
  const result = parsed.get(object) ?? parseValues(object.spec?.valuesContent ?? "");
  parsed.set(object, result);
  return result;
}

/** Lowest first, in the controller's order. */
export function layersOf(chart: HelmChart, config: HelmChartConfig | undefined, secrets?: SecretLayers): Layer[] {
  const files = [chart, config].flatMap((object): Layer[] =>
    object
      ? [
          { name: `${object.kind} valuesContent`, values: valuesContentOf(object).values ?? {} },
          { name: `${object.kind} values`, values: isMap(object.spec?.values) ? object.spec.values : {} },
          ...(secrets?.(object) ?? []),
        ]
      : [],
  );
  // `set` can change one item of a list, so its layer holds the whole list as it ends up.
  const merged = applySet(mergeLayers(files), chart.spec?.set);
  const setValues = setEntriesOf(chart.spec?.set).reduce((values, { path }) => {
    const listAt = path.findIndex((key) => typeof key === "number");
    const keys = listAt === -1 ? path : path.slice(0, listAt);
    const branch = nest(keys, getIn(merged, keys) ?? null);
    return keys.length > 0 && isMap(branch) ? mergeValues(values, branch) : values;
  }, {} as JsonMap);
  return [...files, { name: SET_LAYER, values: setValues }].filter(({ values }) => Object.keys(values).length > 0);
}

export function usesSecrets(chart: HelmChart | undefined, config: HelmChartConfig | undefined): boolean {
  return [chart, config].some((object) => object?.spec?.valuesSecrets?.length);
}

export function isOfConfig({ name }: Layer): boolean {
  return name.startsWith("HelmChartConfig");
}

/** What Helm receives from the user. */
export function mergeLayers(layers: readonly Layer[]): JsonMap {
  return layers.reduce((merged, { values }) => mergeValues(merged, values), {} as JsonMap);
}

/** The highest layer that sets a path. */
export function layerOf(layers: readonly Layer[], path: readonly (string | number)[]): Layer | undefined {
  return layers.findLast(({ values }) => getIn(values, path) !== undefined);
}

/** Every value that the templates see, with the layer that set it. */
export function effectiveValuesOf(defaults: JsonMap, layers: readonly Layer[]): EffectiveValue[] {
  const all = [{ name: DEFAULTS_LAYER, values: defaults }, ...layers];
  const user = mergeLayers(layers);
  const effective = coalesceValues(defaults, user);
  const removed = leavesOf(user).filter(({ path, value }) => value === null && getIn(effective, path) === undefined);
  const emptied = (path: string[]): boolean => removed.some((one) => startsWithPath(one.path, path));
  return [
    ...leavesOf(effective).filter(({ path }) => !emptied(path)),
    ...removed.map(({ path }) => ({ path, value: undefined })),
  ]
    .flatMap(({ path, value }): EffectiveValue[] => {
      const [winner, ...lower] = all.filter((layer) => getIn(layer.values, path) !== undefined).reverse();
      const shadowed = lower
        .map((layer) => ({ layer, value: getIn(layer.values, path) ?? null }))
        .filter((one) => one.layer.name !== DEFAULTS_LAYER || !jsonEqual(one.value, value));
      return winner ? [{ path, value, layer: winner, shadowed }] : [];
    })
    .sort((a, b) => formatPath(a.path).localeCompare(formatPath(b.path)));
}
