import { isMap } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import { parseYaml, type ParseError } from "@/lib/yaml/parse";
import { isScalar } from "yaml";

/** A field of the form that is typed as YAML. `set` takes integers and text, so `0123`, `1.10` and `true` stay as typed. */
export function readField(name: string, text: string): { value?: Json; problem?: ParseError } {
  const { documents, problem } = parseYaml(text);
  const value = (documents[0]?.value ?? undefined) as Json | undefined;
  if (name !== "set" || !isMap(value)) return { value, problem };
  const entries = Object.entries(value).map(([key, read]): [string, Json] => {
    const node = documents[0]?.document.get(key, true);
    const typed = isScalar(node) ? node.source : undefined;
    return [key, !typed || (Number.isSafeInteger(read) && typed === String(read)) ? read : typed];
  });
  return { value: Object.fromEntries(entries), problem };
}
