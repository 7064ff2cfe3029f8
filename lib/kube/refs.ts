import type { ApiSubjectKind } from "./kinds";
import type { SubjectKind } from "./subject-kinds";
import type { KubeObject } from "./types";

export interface NamespacedName {
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
}
export interface ObjectRef extends NamespacedName {
  kind: string;
}
/** An object of any kind, as a manifest names it. The namespace is passed over if the kind has none. */
export interface ApiRef extends ObjectRef {
  apiVersion: string;
}
export interface SubjectRef<K extends SubjectKind = SubjectKind> extends ObjectRef {
  kind: K;
}
export type ApiSubjectRef = SubjectRef<ApiSubjectKind>;

export function refOf(object: Pick<KubeObject, "kind" | "metadata">): ObjectRef {
  return { kind: object.kind, namespace: object.metadata.namespace ?? "", name: object.metadata.name };
}

export function subjectRef<K extends SubjectKind>(
  kind: K,
  { namespace = "", name }: { namespace?: string; name: string },
): SubjectRef<K> {
  return { kind, namespace, name };
}

/** Stands for a Server's empty namespace in the path of a page or route. */
export const NO_NAMESPACE = "-";

export function keyOf(ref: ObjectRef): string {
  return `${ref.kind}/${ref.namespace}/${ref.name}`;
}

export function pathOf({ namespace, name }: NamespacedName): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** A server's file stands among objects with its server for a namespace, and its path for a name. */
export const FILE_KIND = "ServerFile";

/** For people: `Service apps/web`. */
export function describeRef(ref: ObjectRef): string {
  return ref.kind === FILE_KIND ? `${ref.name} on ${ref.namespace}` : `${ref.kind} ${pathOf(ref)}`;
}

/** A DNS subdomain, which most kinds require of a name. */
export function isObjectName(name: string): boolean {
  return name.length <= 253 && name.split(".").every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part));
}
