import pLimit from "p-limit";
import type { Selection } from "@/lib/cluster/list";
import type { Source } from "@/lib/cluster/source";
import { RELEASE_RECORDS } from "@/lib/cluster/watched";
import { referencesOf } from "@/lib/helm/references";
import { releaseNameOf } from "@/lib/helm/source";
import { isPresent, unique, uniqueBy } from "@/lib/kube/collections";
import { ignoring } from "@/lib/kube/failure";
import {
  crdNameOf,
  type Kind,
  type KindTypes,
  resourceOf,
  SUBJECT_KINDS,
  WEBHOOK_KINDS,
  WORKLOAD_KINDS,
} from "@/lib/kube/kinds";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { keyOf, type NamespacedName, refOf } from "@/lib/kube/refs";
import type { KubeObject, WebhookConfiguration } from "@/lib/kube/types";
import type { SnapshotInfo } from "./layout";

const SITE_CONFIG_MAPS = ["coredns", "coredns-custom", "rke2-coredns-rke2-coredns", "kubelet-config"];
const unreadable = ignoring("forbidden", "unavailable");

export interface Collected extends Required<Pick<SnapshotInfo, "kinds" | "namespacesByKind" | "unread">> {
  /** Whole and unmasked, with unrelated pods and workloads still among them. */
  objects: KubeObject[];
}

/** Reads every object that a verdict or a page could ask for. */
export async function collectObjects(source: Source): Promise<Collected> {
  const limit = pLimit(8);
  const charts = source.state.list("HelmChart");
  const declarations = [...charts, ...source.state.list("HelmChartConfig")];
  const namespaces = unique([
    ADDON_NAMESPACE,
    ...charts.flatMap((chart) => [refOf(chart).namespace, releaseNameOf(chart).namespace]),
  ]);
  const collected: Collected = { objects: [], kinds: [], namespacesByKind: {}, unread: [] };

  const list = async (kind: Kind, selection: Selection = {}): Promise<KubeObject[]> => {
    const read = (namespace?: string): Promise<KubeObject[] | undefined> =>
      limit(() =>
        source
          .list(kind, { ...selection, namespace })
          .catch((error) => ignoring("not-found")(error) ?? [])
          .catch(unreadable),
      );
    // A dump of one namespace answers such a list with what it has, which must not pass for the whole cluster.
    const isPartialDump = !source.client && resourceOf(kind).namespaced && source.state.gapOf(kind);
    const all = isPartialDump ? undefined : await read();
    if (all) collected.kinds.push(kind);
    if (all || !resourceOf(kind).namespaced) return all ?? [];
    const parts = await Promise.all(namespaces.map(read));
    collected.namespacesByKind[kind] = namespaces.filter((_, i) => parts[i]);
    return parts.filter(isPresent).flat();
  };
  const get = <K extends Kind>(kind: K, name: NamespacedName): Promise<KindTypes[K] | undefined> =>
    limit(() =>
      source.get(kind, name).catch((error: unknown) => {
        collected.unread.push(keyOf({ ...name, kind }));
        return unreadable(error);
      }),
    );

  const lists = await Promise.all([
    ...[...SUBJECT_KINDS, ...WORKLOAD_KINDS, ...WEBHOOK_KINDS, "Job", "Pod", "Event", "Node", "Namespace"].map((kind) =>
      list(kind as Kind),
    ),
    list("Secret", RELEASE_RECORDS),
    list("ConfigMap", RELEASE_RECORDS),
    list("Service", { metadataOnly: true }),
  ]);
  const singles = await Promise.all([
    ...declarations.flatMap(referencesOf).map((reference) => get(reference.kind, reference)),
    ...SITE_CONFIG_MAPS.map((name) => get("ConfigMap", { namespace: ADDON_NAMESPACE, name })),
    ...SUBJECT_KINDS.map((kind) => get("CustomResourceDefinition", { namespace: "", name: crdNameOf(kind) })),
  ]);
  const objects = [...lists.flat(), ...singles.filter(isPresent)];
  const backends = new Set(
    objects
      .flatMap((object: WebhookConfiguration) => object.webhooks ?? [])
      .map(({ clientConfig }) => clientConfig?.service?.name),
  );
  collected.objects = uniqueBy(objects, (object) => keyOf(refOf(object))).filter(
    ({ kind, metadata }) => kind !== "Service" || backends.has(metadata.name),
  );
  // A role may grant a list and no get.
  const held = new Set(collected.objects.map((object) => keyOf(refOf(object))));
  collected.unread = unique(collected.unread)
    .filter((key) => !held.has(key))
    .sort();
  collected.kinds.sort();
  return collected;
}
