import { getIn, isMap, type Path } from "@/lib/kube/json";
import { groupOf, resourceOf } from "@/lib/kube/kinds";
import { nearest } from "@/lib/kube/nearest";
import type { JsonMap } from "@/lib/kube/types";
import type { YamlDocument } from "@/lib/yaml/parse";
import type { HelmKind } from "./builtin-schema";

export const HELM_API_VERSION = resourceOf("HelmChart").apiVersion;
const HELM_KINDS: HelmKind[] = ["HelmChart", "HelmChartConfig"];

/** What stands where a manifest should have an object: a whole document, or an item of a List. */
export interface Entry extends YamlDocument {
  path: Path;
}

export interface HelmEntry extends Entry {
  value: JsonMap;
  kind: HelmKind;
}

export function entriesOf(documents: readonly YamlDocument[]): Entry[] {
  return documents.flatMap((one) => (one.value === null ? [] : unlisted({ ...one, path: [] })));
}

function unlisted(entry: Entry): Entry[] {
  const items = getIn(entry.value, ["items"]);
  if (!textAt(entry.value, "kind").endsWith("List") || !Array.isArray(items)) return [entry];
  return items.flatMap((value, i) => unlisted({ ...entry, value, path: [...entry.path, "items", i] }));
}

/** The string at a path, or "" for anything else. */
export function textAt(value: unknown, ...path: Path): string {
  const found = getIn(value, path);
  return typeof found === "string" ? found : "";
}

/** The entry as a HelmChart or HelmChartConfig, if it is one or was plainly meant to be. */
export function asHelmEntry(entry: Entry): HelmEntry | undefined {
  const { value } = entry;
  if (!isMap(value)) return undefined;
  const apiVersion = textAt(value, "apiVersion");
  const typed = textAt(value, "kind");
  const kind = nearest(typed, HELM_KINDS) as HelmKind | undefined;
  const group = groupOf(apiVersion) || apiVersion;
  // Flux and others have a HelmChart too, and Rancher has a ProjectHelmChart.
  const isOurGroup = !group.includes(".") || group.endsWith("cattle.io") || nearest(group, [groupOf(HELM_API_VERSION)]);
  const isOurs = apiVersion === HELM_API_VERSION ? typed !== "" : kind && isOurGroup && /^helm/i.test(typed);
  if (!isOurs) return undefined;
  return { ...entry, value, kind: kind ?? (/config/i.test(typed) ? "HelmChartConfig" : "HelmChart") };
}
