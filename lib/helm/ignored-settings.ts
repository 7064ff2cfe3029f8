import { isAlias, isNode, visit } from "yaml";
import * as z from "zod/mini";
import { getIn, isMap, leavesOf, type Path, startsWithPath } from "@/lib/kube/json";
import { annotationOf, MARKS } from "@/lib/kube/marks";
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

const copiesSchema = z.array(z.object({ from: z.array(z.string()), to: z.array(z.string()) }));

/** The values that stand under a second key, for the chart that an upgrade will bring. */
export function upgradeCopiesOf(object: HelmChart | undefined): z.infer<typeof copiesSchema> {
  try {
    return copiesSchema.parse(JSON.parse((object && annotationOf(object, MARKS.copiedForUpgrade)) ?? "[]"));
  } catch {
    return [];
  }
}

/** The keys that are worth a remark, wherever one is made. `values` are those of `objects`, merged. */
export function ignoredSettingsOf(objects: (HelmChart | undefined)[], values: JsonMap, use: ValueUse): IgnoredValue[] {
  const ignored = ignoredValuesOf(values, use);
  // While the chart reads the original, the upgrade is still to come.
  const copies = objects
    .flatMap(upgradeCopiesOf)
    .filter(({ from }) => getIn(values, from) !== undefined && !ignored.some(({ path }) => startsWithPath(from, path)));
  const aroundCopies = (one: IgnoredValue): IgnoredValue[] => {
    const value = getIn(values, one.path);
    return isMap(value) && copies.some(({ to }) => startsWithPath(to, one.path))
      ? leavesOf(value).map(({ path }) => ({ path: [...one.path, ...path] }))
      : [one];
  };
  return ignored
    .flatMap(aroundCopies)
    .filter(({ path }) => !copies.some(({ to }) => startsWithPath(path, to)))
    .filter(({ path }) => !objects.some((object) => object && isShared(object, path)));
}
