import type { KeyReference, KeysVolume, Pod } from "./types";

/** A Secret or ConfigMap that a pod reads. */
export interface PodReference {
  kind: "Secret" | "ConfigMap";
  namespace: string;
  name: string;
  /** The keys that it asks for by name. */
  keys: string[];
  use: "env" | "volume" | "pull";
  isOptional: boolean;
}

export function podReferencesOf({
  metadata: { namespace = "" },
  spec = {},
}: Pick<Pod, "metadata" | "spec">): PodReference[] {
  const reference = (
    kind: PodReference["kind"],
    use: PodReference["use"],
    { secretName, name = secretName, key, items = [], optional = false }: KeyReference & KeysVolume = {},
  ): PodReference[] => {
    const keys = key ? [key] : items.map((item) => item.key);
    return name ? [{ kind, namespace, name, keys, use, isOptional: optional }] : [];
  };
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  return [
    ...(spec.volumes ?? [])
      .flatMap((volume) => volume.projected?.sources ?? [volume])
      .flatMap(({ secret, configMap }) => [
        ...reference("Secret", "volume", secret),
        ...reference("ConfigMap", "volume", configMap),
      ]),
    ...containers.flatMap(({ env = [], envFrom = [] }) => [
      ...envFrom.flatMap(({ secretRef, configMapRef }) => [
        ...reference("Secret", "env", secretRef),
        ...reference("ConfigMap", "env", configMapRef),
      ]),
      ...env.flatMap(({ valueFrom }) => [
        ...reference("Secret", "env", valueFrom?.secretKeyRef),
        ...reference("ConfigMap", "env", valueFrom?.configMapKeyRef),
      ]),
    ]),
    // The kubelet passes over a missing one, and pulls with no login.
    ...(spec.imagePullSecrets ?? []).flatMap(({ name }) => reference("Secret", "pull", { name, optional: true })),
  ];
}
