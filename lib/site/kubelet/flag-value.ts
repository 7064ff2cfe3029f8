import { getIn, isMap, mapValues } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import type { Syntax } from "./settings";

/** Between a flag's text and the value that a KubeletConfiguration holds for it. */

function split(text: string, separator = ","): string[] {
  return text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
}

function pair(text: string, separator: string): [string, string] {
  const [key = "", ...rest] = text.split(separator);
  return [key.trim(), rest.join(separator).trim()];
}

function pairs(text: string, separator: string): Record<string, string> {
  return Object.fromEntries(split(text).map((item) => pair(item, separator)));
}

function parseBoolean(text: string): Json {
  if (/^(?:1|t|true)$/i.test(text)) return true;
  return /^(?:0|f|false)$/i.test(text) ? false : text;
}

function parseTaint(text: string): Json {
  const [rest, effect] = pair(text, ":");
  const [key, value] = pair(rest, "=");
  return { key, ...(value && { value }), effect };
}

export function parseFlagValue(text: string, syntax: Syntax): Json {
  switch (syntax) {
    case "text":
      return text;
    case "number":
      return /^-?\d+$/.test(text) ? Number(text) : text;
    case "boolean":
      return parseBoolean(text);
    case "list":
      return split(text);
    case "map":
      return pairs(text, "=");
    case "gates":
      return mapValues(pairs(text, "="), parseBoolean);
    case "thresholds":
      return pairs(text, "<");
    case "taints":
      return split(text).map(parseTaint);
    case "headers":
      return mapValues(pairs(text, ":"), (value) => [value]);
    case "numa":
      return split(text, ";")
        .map((item) => pair(item, ":"))
        .map(([node, limits]) => ({ numaNode: Number(node), limits: pairs(limits, "=") }));
  }
}

export function formatFlagValue(value: Json, syntax: Syntax): string {
  const joinPairs = (map: Json | undefined, separator: string): string =>
    Object.entries(isMap(map) ? map : {})
      .flatMap(([key, child]) => [child].flat().map((one) => `${key}${separator}${String(one)}`))
      .join(",");
  if (isMap(value)) return joinPairs(value, syntax === "thresholds" ? "<" : syntax === "headers" ? ":" : "=");
  if (!Array.isArray(value)) return String(value);
  const items = value.map((item) => {
    const field = (key: string): string => String(getIn(item, [key]) ?? "");
    if (!isMap(item)) return String(item);
    if (syntax === "numa") return `${field("numaNode")}:${joinPairs(item.limits, "=")}`;
    return `${field("key")}${field("value") && `=${field("value")}`}:${field("effect")}`;
  });
  return items.join(syntax === "numa" ? ";" : ",");
}
