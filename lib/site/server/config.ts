import { isMap as isYamlMap, isNode, isScalar } from "yaml";
import type { Distribution } from "@/lib/kube/nodes";
import type { Setting } from "@/lib/kube/server";
import { type ParsedYaml, positionAt, YAML_LIMITS } from "@/lib/yaml/parse";

/** config.yaml and its drop-ins, merged as k3s's `pkg/configfilearg` does. */

export interface ConfigFile {
  path: string;
  parsed: ParsedYaml;
}

export interface ConfigEntry {
  /** Without the `+`. */
  key: string;
  isAppend: boolean;
  value: unknown;
  /** Offsets of the key. */
  from: number;
  to: number;
}

export function configPathOf(distribution: Distribution): string {
  return `/etc/rancher/${distribution}/config.yaml`;
}

/** Unlike in the manifests folder, a name may start with a dot. */
export function isDropInName(name: string): boolean {
  return /\.ya?ml$/i.test(name);
}

/** The server reads only the first document, and sees no fault in a later one. */
export function isConfigUnparsable({ documents: [first], problem }: ParsedYaml): boolean {
  return first ? first.value !== null && !isYamlMap(first.document.contents) : problem !== undefined;
}

/** In the order of the text. A key that is given twice counts twice. */
export function configEntriesOf({ documents: [first] }: ParsedYaml): ConfigEntry[] {
  if (!first || !isYamlMap(first.document.contents)) return [];
  return first.document.contents.items.flatMap(({ key, value }) => {
    if (!isScalar(key) || typeof key.value === "symbol") return [];
    const name = String(key.value).trim();
    return {
      key: name.replace(/\+$/, ""),
      isAppend: name.endsWith("+"),
      value: isNode(value) ? value.toJS(first.document, { maxAliasCount: YAML_LIMITS.aliases }) : null,
      from: key.range[0],
      to: key.range[1],
    };
  });
}

/** The values of the flags that the server makes of one key. */
export function flagValuesOf(value: unknown): string[] {
  const textOf = (item: unknown): string =>
    item === null ? "" : typeof item === "object" ? JSON.stringify(item) : String(item).trim();
  return (Array.isArray(value) ? value : [value]).map(textOf);
}

/** In the order in which each key is first seen, which is the order of the node's arguments. */
export function mergeConfig(files: readonly ConfigFile[]): Setting[] {
  const settings = new Map<string, Setting>();
  const blank = new Set<string>();
  for (const { path, parsed } of files) {
    for (const { key, isAppend, value, from } of configEntriesOf(parsed)) {
      const earlier = isAppend ? settings.get(key) : undefined;
      const origins = [...(earlier?.origins ?? []), { path, line: positionAt(parsed.text, from).line }];
      // A key with no value is an empty flag by itself, and nothing once it is joined to another.
      const values = earlier
        ? [...(blank.has(key) ? [] : earlier.values), ...flagValuesOf(value ?? [])]
        : flagValuesOf(value);
      if (!earlier && value === null) blank.add(key);
      else blank.delete(key);
      settings.set(key, { key, values, origins });
    }
  }
  return [...settings.values()];
}

/** The names in `disable`, where one item may hold several. */
export function disabledNamesOf(values: readonly string[]): string[] {
  return values.flatMap((value) => value.split(",").map((name) => name.trim())).filter(Boolean);
}
