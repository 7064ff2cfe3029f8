import { parseSetKey } from "@/lib/helm/set";
import { asJson, formatPath, getIn, jsonEqual, leavesOf, type Path } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import type { HelmError } from "./run";

/** Finds the value behind an error, so that the editor can mark its line. */

const REFUSED_FIELD = /is invalid: \[?([\w.[\]-]+):|(?:\): |: |\n- )\.([a-z][\w.]*)/;

function scalarsIn(value: Json | undefined): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(scalarsIn);
  return value === undefined || value === null || value === "" ? [] : [String(value)];
}

function hasWord(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1)) {
    if (!/\w/.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true;
  }
  return false;
}

/** `applied` holds the values of the running release. Undefined unless exactly one value fits. */
export function culpritOf(
  { message, sent, valuePath }: HelmError,
  values: JsonMap,
  applied: JsonMap,
): Path | undefined {
  if (valuePath) return valuePath;
  const leaves = leavesOf(values);
  const changed = leaves.filter(({ path, value }) => !jsonEqual(value, getIn(applied, path)));
  const field = REFUSED_FIELD.exec(message)?.slice(1).join("");
  const refused = [
    ...scalarsIn(field && sent ? getIn(asJson(sent), parseSetKey(field)) : undefined),
    ...(/(?:Invalid|Unsupported) value: ("[^"]*"|[^\s:]+)/.exec(message)?.slice(1) ?? []),
  ].join("\n");
  type Leaf = (typeof leaves)[number];
  const isNamed = ({ path }: Leaf): boolean =>
    hasWord(message, `Values.${formatPath(path)}`) || (!sent && path.length > 1 && hasWord(message, formatPath(path)));
  const isRefused = ({ value }: Leaf): boolean => scalarsIn(value).some((text) => hasWord(refused, text));
  const isMentioned = ({ path }: Leaf): boolean => hasWord(message, path.at(-1) ?? "");
  const candidates = [
    changed.filter(isNamed),
    leaves.filter(isNamed),
    changed.filter(isRefused),
    changed.filter(isRefused).filter(isMentioned),
    changed.filter(isMentioned),
  ];
  return candidates.find((found) => found.length === 1)?.[0]?.path;
}
