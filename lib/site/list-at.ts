import { getIn, type Path } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";

/** Empty where there is no list. */
export function listAt(value: unknown, ...path: Path): Json[] {
  const list = getIn(value, path);
  return Array.isArray(list) ? list : [];
}
