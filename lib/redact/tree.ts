import { isMap, mapValues } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { isPointerKey, isSecretKey, isSecretScalarKey, isSecretSetting, readsAsName } from "./keys";
import { type Hide, isSecretFlag, MASK, maskText } from "./text";

/** How to mask: `hide` replaces a whole secret, and `text` cleans a string that may contain some. */
export interface Masker {
  hide: Hide;
  text(text: string): string;
}

/** These must go on matching the labels of Nodes and of other charts' pods. */
const SELECTORS = ["matchExpressions", "nodeSelector"];

/** Labels lose only known secrets, whatever their keys say, so that a selector and its pods still agree. */
export function maskLabels(labels: JsonMap, masker: Masker): JsonMap {
  return mapValues(labels, (value) => (typeof value === "string" ? masker.text(value) : value));
}

export function patternMasker(hide: Hide): Masker {
  return { hide, text: (text) => maskText(text, hide) };
}

/** Masks secret values in any JSON. Keys, booleans and empty values stay, so the shape can still be judged. */
export function maskTree(value: Json, masker: Masker, isSecret = false): Json {
  if (Array.isArray(value)) return maskList(value, masker, isSecret);
  if (isMap(value)) return maskMap(value, masker, isSecret);
  if (value === null || value === "" || typeof value === "boolean") return value;
  if (isSecret) return String(value).startsWith(MASK) ? value : masker.hide(String(value));
  return typeof value === "string" ? masker.text(value) : value;
}

export function maskMap(map: JsonMap, masker: Masker, isSecret = false): JsonMap {
  const label = [map.name, map.key].find((name) => typeof name === "string");
  const hasAny = (...siblings: string[]): boolean => siblings.some((sibling) => sibling in map);
  // Tolerations, selectors and references have a `key` that is only a name. But an API's key can stand beside a path too.
  const keyIsName =
    hasAny("operator", "effect", "value", "values") ||
    (hasAny("name", "path") && (typeof map.key === "object" || readsAsName(String(map.key))));
  return mapValues(map, (child, key) => {
    if (key === "value" && label !== undefined && isSecretScalarKey(label)) return maskTree(child, masker, true);
    if (key === "matchLabels" && isMap(child)) return maskLabels(child, masker);
    if (SELECTORS.includes(key) && typeof child === "object") return child;
    if (key === "key" && keyIsName) return maskTree(child, masker);
    const namesSecret = typeof child === "object" ? isSecretKey(key) || key === "stringData" : isSecretScalarKey(key);
    return maskTree(child, masker, namesSecret || (isSecret && !isPointerKey(key)));
  });
}

/** A list may be a command line, where a flag tells what the next item is. */
function maskList(list: Json[], masker: Masker, isSecret: boolean): Json[] {
  return list.map((item, i) => {
    const before = list[i - 1];
    const flag = typeof before === "string" ? /^--?([\w-]+)$/.exec(before)?.[1] : undefined;
    if (!flag || typeof item !== "string") return maskTree(item, masker, isSecret);
    const [, key, value] = /^set(-|$)/.test(flag) ? (/^([^=]*)=(.*)$/s.exec(item) ?? []) : [];
    if (key !== undefined && value !== undefined) return `${key}=${String(maskSetting(key, value, masker))}`;
    return maskTree(item, masker, isSecret || (isSecretFlag(flag) && !item.startsWith("--")));
  });
}

/** One entry of `spec.set`, or the list that several have built. */
export function maskSetting(key: string, value: Json, masker: Masker): Json {
  if (Array.isArray(value)) return value.map((item) => maskSetting(key, item, masker));
  if (isMap(value)) return mapValues(value, (child, name) => maskSetting(`${key}.${name}`, child, masker));
  return maskTree(value, masker, isSecretSetting(key, String(value)));
}

export function maskArgs(args: string[], masker: Masker): string[] {
  return maskList(args, masker, false).map(String);
}
