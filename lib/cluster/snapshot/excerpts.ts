import { mapValues } from "@/lib/kube/json";
import type { Container, DataObject, KubeObject, Pod } from "@/lib/kube/types";

/** Cuts objects down to the part that a snapshot needs. */

/** Who holds each field matters only where Helm could meet a rival. */
export function withoutSoleManager(object: KubeObject): KubeObject {
  const { managedFields = [], ...metadata } = object.metadata;
  const hasRival = managedFields.some(({ manager, subresource }) => manager !== "helm" && subresource !== "status");
  return hasRival ? object : { ...object, metadata };
}

/** A Secret or ConfigMap that a pod reads, and that no addon owns. */
export function keysOnly({
  apiVersion,
  kind,
  metadata: { name, namespace },
  type,
  data,
  binaryData,
}: DataObject): DataObject {
  return {
    apiVersion,
    kind,
    metadata: { name, namespace },
    type,
    data: mapValues({ ...data, ...binaryData }, () => ""),
  };
}

/** What an unrelated pod takes up on its node, which is what another may be waiting for. */
export function outlineOf({ apiVersion, kind, metadata, spec = {}, status }: Pod): Pod {
  const { name, namespace, labels, deletionTimestamp } = metadata;
  const outline = (containers?: Container[]): Container[] | undefined =>
    containers?.map(({ name, ports, resources, restartPolicy }) => ({ name, ports, resources, restartPolicy }));
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, deletionTimestamp },
    spec: {
      nodeName: spec.nodeName,
      containers: outline(spec.containers),
      initContainers: outline(spec.initContainers),
      volumes: spec.volumes?.filter((volume) => volume.persistentVolumeClaim),
    },
    status: { phase: status?.phase, conditions: status?.conditions?.filter(({ type }) => type === "Ready") },
  };
}
