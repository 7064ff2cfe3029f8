import { isMap, mapValues } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { maskAroundActions } from "./actions";
import { holdsNothing, isSecretFlag, isSecretSetting } from "./keys";
import { type Holder, secrecyOf, TOP } from "./secrecy";
import { type Hide, MASK, maskSentence, maskText } from "./text";

/** How to mask. */
export interface Masker {
  /** Replaces a whole secret. */
  hide: Hide;
  /** Cleans text from the cluster or the user, which may contain some. */
  text(text: string): string;
  /** Cleans a sentence of Refloat's own. It may repeat a part of the texts in `quoted`. */
  sentence(text: string, quoted?: string[]): string;
  /** Where it has one, what `maskedOnce` has made. */
  memory?: Map<string, string>;
}

/** For dear work on a text that each revision of a release may hold again. `as` names the way that it is masked. */
export function maskedOnce({ memory }: Masker, as: string, text: string, mask: () => string): string {
  if (!memory) return mask();
  const key = `${as} ${text}`;
  const masked = memory.get(key) ?? mask();
  memory.set(key, masked);
  return masked;
}

/** These must go on matching the labels of Nodes and of other charts' pods. */
const SELECTORS = ["matchExpressions", "nodeSelector"];

/** Labels lose only known secrets, whatever their keys say, so that a selector and its pods still agree. */
export function maskLabels(labels: JsonMap, masker: Masker): JsonMap {
  return mapValues(labels, (value) => (typeof value === "string" ? masker.text(value) : value));
}

export function patternMasker(hide: Hide): Masker {
  return { hide, text: (text) => maskText(text, hide), sentence: (text) => maskSentence(text, hide) };
}

function maskUnder(value: Json, masker: Masker, holder: Holder): Json {
  if (Array.isArray(value)) return maskList(value, masker, holder);
  if (isMap(value)) return maskEntries(value, masker, holder);
  if (value === null || value === "" || typeof value === "boolean") return value;
  if (holder.secrecy === "none") return typeof value === "string" ? masker.text(value) : value;
  const text = String(value);
  if (text.startsWith(MASK) || (holder.secrecy === "likely" && holdsNothing(text))) return value;
  return maskAroundActions(text, masker.hide, (plain, hide) => hide(plain), masker.text);
}

function maskEntries(map: JsonMap, masker: Masker, holder: Holder): JsonMap {
  return mapValues(map, (child, key) => {
    if (holder.secrecy !== "certain" && typeof child === "object") {
      if (key === "matchLabels" && isMap(child)) return maskLabels(child, masker);
      if (SELECTORS.includes(key)) return child;
    }
    return maskUnder(child, masker, { key, secrecy: secrecyOf(key, map, holder) });
  });
}

/** A list may be a command line, where a flag tells what the next item is. */
function maskList(list: Json[], masker: Masker, holder: Holder): Json[] {
  return list.map((item, i) => {
    const before = list[i - 1];
    const flag = typeof before === "string" ? /^--?([\w-]+)$/.exec(before)?.[1] : undefined;
    if (!flag || typeof item !== "string") return maskUnder(item, masker, holder);
    const [, key, value] = /^set(-|$)/.test(flag) ? (/^([^=]*)=(.*)$/s.exec(item) ?? []) : [];
    if (key !== undefined && value !== undefined) return `${key}=${String(maskSetting(key, value, masker))}`;
    return maskUnder(
      item,
      masker,
      isSecretFlag(flag) && !item.startsWith("--") ? { key: flag, secrecy: "likely" } : holder,
    );
  });
}

/** Masks secret values in any JSON; with `isSecret`, all. Keys, booleans and empty values stay, so the shape can still be judged. */
export function maskTree(value: Json, masker: Masker, isSecret = false): Json {
  return maskUnder(value, masker, isSecret ? { ...TOP, secrecy: "certain" } : TOP);
}

export function maskMap(map: JsonMap, masker: Masker): JsonMap {
  return maskEntries(map, masker, TOP);
}

/** One entry of `spec.set`, or the list that several have built. */
export function maskSetting(key: string, value: Json, masker: Masker): Json {
  if (Array.isArray(value)) return value.map((item) => maskSetting(key, item, masker));
  if (isMap(value)) return mapValues(value, (child, name) => maskSetting(`${key}.${name}`, child, masker));
  return maskTree(value, masker, isSecretSetting(key, String(value)));
}

export function maskArgs(args: string[], masker: Masker): string[] {
  return maskList(args, masker, TOP).map(String);
}
