import type { Rehearsal } from "@/lib/change/rehearsal/report";
import { jsonEqual } from "@/lib/kube/json";

/** What real Helm did to a set of objects, seen from outside and with no code of the rehearsal's. */

export interface Seen {
  kind: string;
  metadata: { name: string; uid: string; namespace?: string; deletionTimestamp?: string; annotations?: object };
}

function nameOf({ kind, namespace = "", name }: { kind: string; namespace?: string; name: string }): string {
  return `${kind} ${namespace}/${name}`;
}

function contentOf(object: Seen): unknown {
  const noise = { resourceVersion: 0, generation: 0, managedFields: 0 };
  const counters = { "deployment.kubernetes.io/revision": 0, "deprecated.daemonset.template.generation": 0 };
  const annotations = { ...object.metadata.annotations, ...counters };
  return { ...object, status: 0, metadata: { ...object.metadata, ...noise, annotations } };
}

/** Lines such as `change Service apps/web`, sorted. */
export function effectsBetween(before: readonly Seen[], after: readonly Seen[]): string[] {
  const byUid = (objects: readonly Seen[]): Map<string, Seen> =>
    new Map(objects.filter(({ metadata }) => !metadata.deletionTimestamp).map((one) => [one.metadata.uid, one]));
  const [old, next] = [byUid(before), byUid(after)];
  const line = (action: string, { kind, metadata }: Seen): string => `${action} ${nameOf({ kind, ...metadata })}`;
  return [
    ...[...old].flatMap(([uid, object]) => (next.has(uid) ? [] : line("delete", object))),
    ...[...next].flatMap(([uid, object]) => {
      const was = old.get(uid);
      if (!was) return line("create", object);
      return jsonEqual(contentOf(was), contentOf(object)) ? [] : line("change", object);
    }),
  ].sort();
}

/** The same lines, from a rehearsal. */
export function effectsOf({ changes, regenerated }: Rehearsal): string[] {
  const all = [...changes, ...regenerated.map((object) => ({ ...object, action: "change" }))];
  return [...new Set(all.map((change) => `${change.action} ${nameOf(change)}`))].sort();
}
