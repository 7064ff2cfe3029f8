import { unique } from "@/lib/kube/collections";
import { getIn, isMap, jsonEqual, type Path } from "@/lib/kube/json";
import { MARKS } from "@/lib/kube/marks";
import { describeRef, type ObjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { Json, JsonMap, KubeObject, ManagedFields } from "@/lib/kube/types";

/** Works out from managedFields what a server-side apply by Helm would meet, as the API server does. */

export interface FieldConflict {
  manager: string;
  /** In the API server's notation: `.spec.template.spec.containers[name="web"].image`. */
  field: string;
  /** Where the field is in the manifest's object, and in the live one. */
  wantedAt: Path;
  liveAt: Path;
}

/** A conflict as it is shown. */
export interface HeldField extends Pick<FieldConflict, "manager" | "field"> {
  object: ObjectRef;
  /** Only where the values cannot be secret: `3, where the chart has 1`. */
  values?: string;
}

/** The start of a sentence, as in `kubectl and flux have set`. */
export function whoHasSet(managers: readonly string[]): string {
  const names = unique(managers);
  return `${listOf(names, 2) || "Another tool"} ${names.length > 1 ? "have" : "has"} set`;
}

export function describeHeld({ object, field, manager, values }: HeldField): string {
  return `${describeRef(object)}: ${manager} has set ${field}${values ? ` to ${values}` : ""}`;
}

/** Helm sets these itself, whatever the manifest says. */
const HELM_MARKS: string[] = [MARKS.managedBy, MARKS.releaseName, MARKS.releaseNamespace];

/** The entries of those, other than Helm, who have set more than the status. Without any, there is no conflict. */
export function rivalsOf({ metadata }: Pick<KubeObject, "metadata">): ManagedFields[] {
  return (metadata.managedFields ?? []).filter(
    ({ manager, subresource, fieldsV1 = {} }) =>
      manager !== "helm" && subresource !== "status" && Object.keys(fieldsV1).some((key) => key !== "f:status"),
  );
}

/** Finds a list's item by its keys. A manifest may leave out a key that has a default, such as a port's protocol. */
function indexOfItem(list: Json | undefined, keys: JsonMap): number {
  const matches = (item: Json): boolean =>
    Object.entries(keys).every(([key, value]) =>
      jsonEqual(getIn(item, [key]) ?? (key === "protocol" ? "TCP" : ""), value),
    );
  return Array.isArray(list) ? list.findIndex(matches) : -1;
}

export function conflictsOf(wanted: JsonMap, live: KubeObject): FieldConflict[] {
  const entries = live.metadata.managedFields ?? [];
  const hasParts = (fieldsAt: string[]): boolean =>
    entries.some(({ fieldsV1 }) => Object.keys(getIn(fieldsV1, fieldsAt) ?? {}).some((key) => key !== "."));

  const walk = (held: Json, fieldsAt: string[], at: FieldConflict): FieldConflict[] => {
    const [want, have] = [getIn(wanted, at.wantedAt), getIn(live, at.liveAt)];
    if (want === undefined || !isMap(held)) return [];
    if (Object.keys(held).length === 0) {
      // An empty entry holds a whole value, unless it only says that a map, which is owned key by key, exists.
      const isOwnedInParts = hasParts(fieldsAt) || (isMap(have) && Object.keys(have).length === 0);
      const isMark = at.wantedAt[0] === "metadata" && HELM_MARKS.includes(String(at.wantedAt[2]));
      return isOwnedInParts || isMark || jsonEqual(want, have ?? want) ? [] : [at];
    }
    return Object.entries(held).flatMap(([key, child]) => {
      const step = (label: string, wantedKey: string | number, liveKey = wantedKey): FieldConflict[] =>
        walk(child, [...fieldsAt, key], {
          manager: at.manager,
          field: at.field + label,
          wantedAt: [...at.wantedAt, wantedKey],
          liveAt: [...at.liveAt, liveKey],
        });
      if (key.startsWith("f:")) return key === "f:status" && !at.field ? [] : step(`.${key.slice(2)}`, key.slice(2));
      if (!key.startsWith("k:")) return [];
      const keys = JSON.parse(key.slice(2)) as JsonMap;
      const label = Object.entries(keys).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
      return step(`[${label.join(",")}]`, indexOfItem(want, keys), indexOfItem(have, keys));
    });
  };
  return rivalsOf(live).flatMap(({ manager = "", fieldsV1 = {} }) =>
    walk(fieldsV1, [], { manager, field: "", wantedAt: [], liveAt: [] }),
  );
}

export function shownConflictsOf(wanted: JsonMap, live: KubeObject): Omit<HeldField, "object">[] {
  return conflictsOf(wanted, live).map(({ manager, field, liveAt, wantedAt }) => {
    const isPlain = /\.(replicas|image)$|\.resources\.(limits|requests)\.[^.]+$/.test(field);
    const [have, want] = [getIn(live, liveAt), getIn(wanted, wantedAt)].map((value) => JSON.stringify(value));
    return { manager, field, values: isPlain ? `${have}, where the chart has ${want}` : undefined };
  });
}
