import { Failure } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import { groupOf } from "@/lib/kube/kinds";
import { normalizeText } from "@/lib/yaml/decode";
import { parseYaml, positionAt } from "@/lib/yaml/parse";

export interface AdoptionEntry {
  /** As typed; it may be a plural, a short name or `kind.group`. */
  kind: string;
  name: string;
  /** Undefined where a rendered manifest leaves it to the release. */
  namespace?: string;
  /** From a rendered manifest, so it need not exist yet. */
  isOptional?: boolean;
  /** From Helm's error, which gives no API group: whichever kind of this name has the object is meant. */
  isKindExact?: boolean;
}

const MAX_ADOPTIONS = 2000;

function entryOfWord(word: string, line: number): AdoptionEntry {
  const parts = word.split("/");
  const [namespace, kind, name] = parts.length === 2 ? ["", ...parts] : parts;
  if (!kind || !name || parts.length > 3) {
    throw new Failure(
      "invalid",
      `Line ${line}: "${word.slice(0, 80)}" is not NAMESPACE/KIND/NAME, or KIND/NAME for a cluster-scoped object.`,
    );
  }
  return { kind, name, namespace };
}

function entriesOfList(text: string): AdoptionEntry[] {
  const wordsOf = (line: string): string[] =>
    line
      .replace(/(^|\s)#.*/, "")
      .split(/[\s,;]+/)
      .map((word) => word.replace(/^["']|["']$/g, ""))
      .filter((word) => word && word !== "-" && word !== "---");
  return text.split("\n").flatMap((line, i) => wordsOf(line).map((word) => entryOfWord(word, i + 1)));
}

function entriesOfObject(object: unknown, line: number): AdoptionEntry[] {
  if (object === null) return [];
  // Entries that were given beside a manifest.
  if (typeof object === "string") return entriesOfList(object);
  if (Array.isArray(object)) return object.flatMap((item) => entriesOfObject(item, line));
  const [items, name, namespace] = [
    getIn(object, ["items"]),
    getIn(object, ["metadata", "name"]),
    getIn(object, ["metadata", "namespace"]),
  ];
  if (Array.isArray(items)) return entriesOfObject(items, line);
  // A hook is not part of the release, and Helm checks no marks on it.
  if (getIn(object, ["metadata", "annotations", "helm.sh/hook"]) || getIn(object, ["metadata", "generateName"]))
    return [];
  if (!isMap(object) || typeof object.kind !== "string" || !name)
    throw new Failure("invalid", `Line ${line}: the manifest holds an object with no kind or name.`);
  const group = groupOf(String(object.apiVersion));
  return [
    {
      kind: group ? `${object.kind}.${group}` : object.kind,
      name: String(name),
      namespace: namespace ? String(namespace) : undefined,
      isOptional: true,
    },
  ];
}

function entriesOfManifest(text: string): AdoptionEntry[] {
  // `helm template` prints these before an OCI chart's manifest.
  const { documents, problem, text: parsed } = parseYaml(text.replace(/^(Pulled|Digest): .*$/gm, ""), 64 * 2 ** 20);
  if (problem)
    throw new Failure("invalid", `The manifest is not valid YAML at line ${problem.line}: ${problem.message}.`);
  return documents.flatMap(({ value, document }) =>
    entriesOfObject(value, positionAt(parsed, document.contents?.range[0] ?? 0).line),
  );
}

/** Reads a list of entries, or a rendered manifest. */
export function parseAdoptionEntries(input: string): AdoptionEntry[] {
  const text = normalizeText(input);
  const isManifest = /^\s*"?(apiVersion|kind)"?\s*:\s|^\s*\{/m.test(text);
  const entries = isManifest ? entriesOfManifest(text) : entriesOfList(text);
  if (entries.length === 0 && !isManifest)
    throw new Failure("invalid", "No objects were named.", {
      cure: "If they come from helm template, check that it succeeded.",
    });
  if (entries.length > MAX_ADOPTIONS)
    throw new Failure("invalid", `That is ${entries.length} objects; the limit is ${MAX_ADOPTIONS} at a time.`);
  return entries;
}
