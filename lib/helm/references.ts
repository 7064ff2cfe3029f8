import type { ObjectRef } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";

/** A Secret or ConfigMap that the install pod mounts. */
export interface Reference extends ObjectRef {
  kind: "Secret" | "ConfigMap";
  /** The spec field that names it. */
  field: "authSecret" | "dockerRegistrySecret" | "repoCAConfigMap" | "valuesSecrets";
  /** The mount fails without these. */
  keys: string[];
  isOptional: boolean;
}

/** Also serves a HelmChartConfig, whose spec is a subset. */
export function referencesOf({ metadata, spec = {} }: HelmChart): Reference[] {
  const reference = (
    kind: Reference["kind"],
    field: Reference["field"],
    name?: string,
    keys: string[] = [],
    isOptional = false,
  ): Reference[] => (name ? [{ kind, field, namespace: metadata.namespace ?? "", name, keys, isOptional }] : []);
  return [
    ...reference("Secret", "authSecret", spec.authSecret?.name),
    ...reference("Secret", "dockerRegistrySecret", spec.dockerRegistrySecret?.name, [".dockerconfigjson"]),
    ...reference("ConfigMap", "repoCAConfigMap", spec.repoCAConfigMap?.name),
    // The controller skips an entry that lists no keys.
    ...(spec.valuesSecrets ?? []).flatMap(({ name, keys, ignoreUpdates }) =>
      keys?.length ? reference("Secret", "valuesSecrets", name, keys, ignoreUpdates) : [],
    ),
  ];
}
