import { isAlias, isNode, visit } from "yaml";
import { getIn, type Path } from "@/lib/kube/json";
import type { HelmChart, JsonMap } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";
import { type IgnoredValue, ignoredValuesOf } from "./ignored-values";
import { valuesContentOf } from "./layers";
import type { ValueUse } from "./value-use";

/** A key that holds an anchor, or comes in through one, has a use elsewhere in the text. */
function isShared(object: HelmChart, path: Path): boolean {
  const text = object.spec?.valuesContent ?? "";
  if (!text.includes("&") || getIn(valuesContentOf(object).values, path) === undefined) return false;
  const node = parseYaml(text)
    .documents.map(({ document }) => document.getIn(path, true))
    .findLast(isNode);
  let holdsAnchor = false;
  if (node) visit(node, (_, inner) => void (holdsAnchor ||= isNode(inner) && !isAlias(inner) && Boolean(inner.anchor)));
  return !node || holdsAnchor;
}

/** The keys that are worth a remark, wherever one is made. `values` are those of `objects`, merged. */
export function ignoredSettingsOf(objects: (HelmChart | undefined)[], values: JsonMap, use: ValueUse): IgnoredValue[] {
  return ignoredValuesOf(values, use).filter(({ path }) => !objects.some((object) => object && isShared(object, path)));
}
