import { parseSetKey } from "@/lib/helm/set";
import { getIn, type Path, startsWithPath } from "@/lib/kube/json";
import type { HelmChart } from "@/lib/kube/types";
import { spanOf } from "@/lib/yaml/locate";
import { parseYaml, positionAt } from "@/lib/yaml/parse";
import type { AtPath, Problem } from "./problem";

export type Location = Pick<Problem<AtPath>, "path" | "part" | "inner">;

/** Where this object sets a key. `set` beats `values`, which beats `valuesContent`. */
export function locatorOf(object: Pick<HelmChart, "spec">): (path: Path) => Location | undefined {
  const { set, values, valuesContent } = object.spec ?? {};
  const { text, documents } = parseYaml(valuesContent ?? "");
  return (path) => {
    const setKey = Object.keys(set ?? {}).find((key) => startsWithPath(parseSetKey(key), path));
    if (setKey) return { path: ["spec", "set", setKey], part: "key" };
    if (getIn(values, path) !== undefined) return { path: ["spec", "values", ...path], part: "key" };
    const holder = documents.findLast(({ value }) => getIn(value, path) !== undefined);
    return holder && { path: ["spec", "valuesContent"], inner: positionAt(text, spanOf(holder.document, path).from) };
  };
}
