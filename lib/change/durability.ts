import { fileNameOf } from "@/lib/diagnose/subjects/addon";
import { layersOf, mergeLayers, valuesContentOf } from "@/lib/helm/layers";
import { formatPath, getIn, isMap, leavesOf } from "@/lib/kube/json";
import { addonOf, annotationOf, MARKS } from "@/lib/kube/marks";
import { isRancherFile } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { pathOf } from "@/lib/kube/refs";
import type { Addon, HelmChartConfig, JsonMap, KubeObject } from "@/lib/kube/types";
import { declaredObjectOf } from "@/lib/redact/object";
import { MASK } from "@/lib/redact/text";
import type { Step } from "@/lib/site/step";
import { toYaml } from "@/lib/yaml/write";
import type { Owner } from "./ownership";
import { operationOf, patchOf, type Write } from "./plan";

export interface FieldFate {
  field: string;
  /** `unknown` where the evidence of what the file sets is gone. */
  fate: "lasts" | "reverts" | "unknown";
  by?: string;
  when?: string;
}

/** Whether an edit will last, and if not, how to make it. */
export interface Durability {
  fields: FieldFate[];
  lastingWay?: Step;
}

interface Reverter {
  by: string;
  when: string;
  /** Undefined if it cannot be told. */
  sets(path: string[]): boolean | undefined;
  way(lines: string, paths: string[][]): Step;
}

/** A re-apply restores a field that the file has, and a whole list or text that holds it. */
function declares(declared: JsonMap, path: string[]): boolean {
  return path.some((_, i) => {
    const value = getIn(declared, path.slice(0, i + 1));
    return value !== undefined && (i === path.length - 1 || !isMap(value));
  });
}

/** Whether a manifest file would put this field back. Undefined where the evidence of what it sets is gone. */
export function isSetByFile(object: KubeObject, path: string[]): boolean | undefined {
  if (!addonOf(object)) return false;
  const declared = annotationOf(object, MARKS.applied) ? declaredObjectOf(object) : undefined;
  return declared && declares(declared, path);
}

/** Rancher takes a config's bare values, all of them, and adds the cluster's id itself. */
function chartValuesOf(config: HelmChartConfig): string | undefined {
  if (valuesContentOf(config).problem) return undefined;
  const values = mergeLayers(layersOf(config, undefined));
  const without = (map: JsonMap, [key = "", ...rest]: string[]): JsonMap => {
    const { [key]: child, ...others } = map;
    const kept = rest.length > 0 && isMap(child) ? without(child, rest) : {};
    return Object.keys(kept).length > 0 ? { ...others, [key]: kept } : others;
  };
  return toYaml(without(values, ["global", "cattle", "clusterId"]));
}

function fileReverter(object: KubeObject, name: string, addon: Addon | undefined, after?: HelmChartConfig): Reverter {
  const sets = (path: string[]): boolean | undefined => isSetByFile(object, path);
  const [file, path] = [
    addon ? fileNameOf(addon) : `${name}.yaml`,
    addon?.spec?.source ?? `the file of the Addon ${name}`,
  ];
  if (addon && isRancherFile(addon)) {
    const isChartValues = object.kind === "HelmChartConfig" && name === "managed-chart-config";
    const text = isChartValues
      ? `Rancher writes ${file}. In Rancher, make these the cluster's spec.rkeConfig.chartValues.${object.metadata.name}:`
      : `Rancher writes ${file}. Make the change in Rancher, in the cluster's spec.rkeConfig.additionalManifest:`;
    return {
      by: "Rancher",
      when: "at the next restart, or when Rancher next applies its plan",
      sets,
      way: (lines) => ({ text, command: isChartValues ? after && chartValuesOf(after) : lines }),
    };
  }
  if (isPackagedName(name)) {
    const way = (_: string, paths: string[][]): Step =>
      paths.every(([, field]) => field === "valuesContent" || field === "values" || field === "failurePolicy")
        ? { text: `Each start overwrites ${file}, so do not edit it. Put this in a HelmChartConfig of the same name.` }
        : {
            text: `Each start overwrites ${file}, so do not edit it. To change this field for good, fork the chart.`,
            tool: object.kind === "HelmChart" ? "fork" : undefined,
          };
    return { by: `the packaged file ${file}`, when: "at the next restart", sets, way };
  }
  const text = `Change these lines in ${path} on every server, and leave the rest of the file as it is: an object left out of it is deleted.`;
  return {
    by: `the manifest file ${file}`,
    when: "at the next restart, or when the file changes",
    sets,
    way: (lines) => ({ text, command: lines }),
  };
}

function toolReverter(object: KubeObject, owner: Owner, when: string): Reverter {
  const claims = object.metadata.managedFields ?? [];
  const isTools = ({ manager = "" }: (typeof claims)[number]): boolean => owner.managers?.test(manager) ?? false;
  const sets = (path: string[]): boolean | undefined => {
    const keys = path.slice(0, 3).map((key) => `f:${key}`);
    const holders = claims.filter(({ fieldsV1 }) => getIn(fieldsV1, keys) !== undefined);
    if (!claims.some(isTools) || holders.some(isTools)) return true;
    // An earlier live edit takes the field from the tool, which may well still set it.
    return holders.length > 0 ? undefined : false;
  };
  const header = toYaml({ apiVersion: object.apiVersion, kind: object.kind });
  return {
    by: owner.description,
    when,
    sets,
    way: (lines) => ({ text: `${owner.advice} This patch holds the change:`, command: header + lines }),
  };
}

function fieldNameOf(path: string[]): string {
  const [part, map = "", key] = path;
  if (part === "metadata" && key) return `the ${map.slice(0, -1)} ${key}`;
  return part === "spec" ? formatPath(path) : path.join(".");
}

export function changedPathsOf(write: Write): string[][] {
  return leavesOf(patchOf(write)).map(({ path }) => path);
}

/** The last argument is the write with secrets masked, for the lines to copy. */
export function durabilityOf(
  write: Write,
  owner: Owner | undefined,
  addon: Addon | undefined,
  { patch: maskedPatch, after }: { patch: JsonMap; after?: HelmChartConfig },
): Durability {
  const { before, staysIn } = write;
  if (staysIn) {
    const by = `the Helm release ${pathOf(staysIn)}`;
    return {
      fields: [{ field: "taking it out of the release", fate: "reverts", by, when: "at its next upgrade" }],
      lastingWay: {
        text: "Helm has run since the adoption, so the object stays in the release, and an uninstall can still delete it. To take it out, annotate it helm.sh/resource-policy=keep, and then change the chart's values so that it is no longer rendered.",
      },
    };
  }
  const addonName = before && !write.isAsFiled && addonOf(before);
  const reverter = addonName
    ? fileReverter(before, addonName, addon, after)
    : before && owner?.reverts
      ? toolReverter(before, owner, owner.reverts)
      : undefined;
  if (operationOf(write) === "create") return { fields: [{ field: "the new object", fate: "lasts" }] };
  if (operationOf(write) === "delete") {
    if (!reverter) return { fields: [{ field: "the deletion", fate: "lasts" }] };
    const text = addonName ? `It comes back unless you also remove it from ${reverter.by}.` : (owner?.advice ?? "");
    return {
      fields: [{ field: "the deletion", fate: "reverts", by: reverter.by, when: reverter.when }],
      lastingWay: { text },
    };
  }

  const fates = changedPathsOf(write).map((path) => ({ path, isSet: reverter ? reverter.sets(path) : false }));
  const reverted = fates.filter(({ isSet }) => isSet !== false).map(({ path }) => path);
  const identity = { name: write.ref.name, ...(write.ref.namespace && { namespace: write.ref.namespace }) };
  const lines = addonName
    ? maskedPatch
    : { ...maskedPatch, metadata: { ...identity, ...(isMap(maskedPatch.metadata) && maskedPatch.metadata) } };
  const way = reverted.length > 0 ? reverter?.way(toYaml(lines), reverted) : undefined;
  const hasStandIns = way?.command?.includes(MASK) || (way?.command && getIn(lines, ["spec", "chartContent"]));
  return {
    fields: fates.map(({ path, isSet }) => {
      const field = fieldNameOf(path);
      return isSet === false
        ? { field, fate: "lasts" }
        : { field, fate: isSet ? "reverts" : "unknown", by: reverter?.by, when: reverter?.when };
    }),
    lastingWay:
      way && hasStandIns
        ? { ...way, text: `${way.text} Secrets and archives are left out here: put in the real ones.` }
        : way,
  };
}
