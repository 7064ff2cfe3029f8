import type { Kind, KindTypes } from "@/lib/kube/kinds";
import type { NamespacedName } from "@/lib/kube/refs";
import { MINUTE } from "@/lib/kube/time";
import type { World } from "./world";

/** Reads objects that no watch follows, so the clock refreshes them. */

/** Null if it does not exist; undefined if that cannot be told. */
export function lookUp<K extends Kind>(
  world: World,
  kind: K,
  { namespace, name }: NamespacedName,
): KindTypes[K] | null | undefined {
  const version = String(world.period(MINUTE / 2));
  return world.fetch({ type: "object", kind, name: { namespace, name }, version }) as KindTypes[K] | null | undefined;
}

/** Every object of the kind, whoever owns it; undefined if they cannot all be had. */
export function listAll<K extends Kind>(world: World, kind: K): KindTypes[K][] | undefined {
  return world.fetch({ type: "objects", kind, whole: true, version: String(world.period(MINUTE)) }) as
    KindTypes[K][] | undefined;
}
