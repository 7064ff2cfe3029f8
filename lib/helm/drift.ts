import { getIn, isMap, type Path } from "@/lib/kube/json";
import { parseQuantity } from "@/lib/kube/quantity";
import type { Json } from "@/lib/kube/types";

/** A field that the release sets, and where the live object holds it. */
export interface Drift {
  wantedAt: Path;
  liveAt: Path;
}

/** The API server leaves these out of what it stores. */
function isEmpty(value: Json): boolean {
  return !value || (typeof value === "object" && Object.values(value).every(isEmpty));
}

function isSameScalar(wanted: Json, live: Json, path: Path): boolean {
  if (String(wanted) === String(live)) return true;
  // 0.5 comes back as 500m.
  const isQuantity = path.includes("resources") || path.at(-1) === "sizeLimit" || path.at(-1) === "divisor";
  return isQuantity && parseQuantity(String(wanted)) === parseQuantity(String(live));
}

/** Where a live object differs from its manifest. Fields that the manifest does not set are defaults, not drift. */
export function driftOf(wanted: Json, live: Json | undefined, wantedAt: Path = [], liveAt: Path = []): Drift[] {
  const here = [{ wantedAt, liveAt }];
  if (wanted === null || wanted === "") return [];
  if (live === undefined || live === null) return isEmpty(wanted) ? [] : here;
  if (isMap(wanted)) {
    return Object.entries(wanted).flatMap(([key, child]) =>
      driftOf(child, getIn(live, [key]), [...wantedAt, key], [...liveAt, key]),
    );
  }
  if (!Array.isArray(wanted)) return isSameScalar(wanted, live, wantedAt) ? [] : here;
  if (!Array.isArray(live)) return here;
  // Named items are found by name, since injectors add their own in between.
  const names = wanted.map((item) => getIn(item, ["name"]));
  const isNamed = names.every((name) => typeof name === "string") && new Set(names).size === names.length;
  if (!isNamed && wanted.length !== live.length) return here;
  return wanted.flatMap((item, i) => {
    const at = isNamed ? live.findIndex((other) => getIn(other, ["name"]) === names[i]) : i;
    return driftOf(item, live[at], [...wantedAt, i], [...liveAt, at]);
  });
}
