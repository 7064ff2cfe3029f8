import { Failure } from "@/lib/kube/failure";
import { isMap } from "@/lib/kube/json";
import type { Json, KubeObject } from "@/lib/kube/types";
import { positionAt } from "@/lib/yaml/parse";
import { SNAPSHOT_LIMITS } from "./layout";
import { yamlValuesOf } from "./yaml-dump";

export const WHAT_TO_COLLECT =
  "Run `refloat snapshot site.tar.gz`, or else `kubectl cluster-info dump -A > dump.txt`. A Harvester, Longhorn or Troubleshoot support bundle opens too.";

export interface Dump {
  objects: KubeObject[];
  /** Items that are not Kubernetes objects. */
  skipped: number;
}

/** A text that starts with this many other things is no dump. */
const PATIENCE = 1000;

type Type = Pick<KubeObject, "apiVersion" | "kind">;

/** A value takes up to thirty times the memory of its text, so size alone is no bound. This errs on the high side. */
function assertFewValues(text: string, name: string): void {
  const { jsonValues } = SNAPSHOT_LIMITS;
  let count = 0;
  for (const mark of text.length > jsonValues ? ",[{" : "") {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
      if (++count > jsonValues)
        throw new Failure("invalid", `${name} is over the limit of ${jsonValues / 1e6} million values.`);
    }
  }
}

function parseJsonDump(text: string, name: string): unknown[] {
  assertFewValues(text, name);
  try {
    return [JSON.parse(text)];
  } catch {
    // Several `kubectl get -o json >> file` runs give one value after another, and so does `jq -c`.
    let start = 0;
    return text.split(/^(?=\{)(?<=\}\s{1,8})/m).map((part): unknown => {
      try {
        return JSON.parse(part);
      } catch (error) {
        const offset = Number(
          /position (\d+)/.exec(String(error))?.[1] ?? (/end of JSON/.test(String(error)) ? part.length : NaN),
        );
        const where = Number.isNaN(offset) ? "" : ` at line ${positionAt(text, start + offset).line}`;
        throw new Failure("invalid", `${name} is not valid JSON${where}. It may be truncated.`);
      } finally {
        start += part.length;
      }
    });
  }
}

function itemsOf(value: unknown, expected: Type | undefined): unknown[] {
  // Go writes an empty list as null.
  const isList = isMap(value) && (Array.isArray(value.items) || value.items === null);
  const items = (isList ? (value.items ?? []) : value === null && expected ? [] : [value].flat()) as Json[];
  // The API's own lists (PodList) leave the kind off their items.
  const type = expected ?? (isList && { apiVersion: value.apiVersion, kind: String(value.kind).replace(/List$/, "") });
  return items.map((item) => (isMap(item) && !item.kind ? { ...type, ...item } : item));
}

function isKubeObject(item: unknown): item is KubeObject {
  return (
    isMap(item) &&
    typeof item.kind === "string" &&
    typeof item.apiVersion === "string" &&
    isMap(item.metadata) &&
    typeof item.metadata.name === "string"
  );
}

/** Reads what `kubectl get -o json` or `-o yaml` printed. `expected` is the type of items that state none. */
export function parseDump(dump: string, name: string, expected?: Type): Dump {
  // Files that were joined end to end each bring their own byte order mark.
  const text = dump.replaceAll("\n\uFEFF", "\n");
  const values = /^\s*([{[]|null\s*$)/.test(text) ? parseJsonDump(text, name) : yamlValuesOf(text, name);
  const objects: KubeObject[] = [];
  let [skipped, isEmpty] = [0, true];
  for (const value of values) {
    isEmpty = false;
    for (const item of itemsOf(value, expected)) {
      if (isKubeObject(item)) objects.push(item);
      else skipped++;
    }
    if (objects.length === 0 && skipped > PATIENCE) break;
  }
  if (objects.length === 0 && (skipped > 0 || isEmpty))
    throw new Failure("invalid", `${name} holds no Kubernetes objects.`, { cure: WHAT_TO_COLLECT });
  return { objects, skipped };
}
