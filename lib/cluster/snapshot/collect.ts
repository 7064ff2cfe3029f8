import pLimit from "p-limit";
import type { Selection } from "@/lib/cluster/list";
import type { Source } from "@/lib/cluster/source";
import { RELEASE_RECORDS } from "@/lib/cluster/watched";
import { referencesOf } from "@/lib/helm/references";
import type { RecordKind } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { isPresent, unique } from "@/lib/kube/collections";
import { ignoring } from "@/lib/kube/failure";
import { crdNameOf, type Kind, knownKindOf, resourceOf, API_SUBJECT_KINDS, WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { type ApiRef, keyOf, type ObjectRef, refOf } from "@/lib/kube/refs";
import type { KubeObject, WebhookConfiguration } from "@/lib/kube/types";
import { WHOLE_KINDS } from "./contents";
import type { SnapshotInfo } from "./layout";

const SITE_CONFIG_MAPS = ["coredns", "coredns-custom", "rke2-coredns-rke2-coredns", "kubelet-config"];
const unreadable = ignoring("forbidden", "unavailable");

type Contents = Required<Pick<SnapshotInfo, "kinds" | "wholeKinds" | "namespacesByKind" | "unread" | "absent">>;

/** Reads every object that a verdict or a page could ask for, and notes what could not be had. */
export class Collector {
  /** By key. Whole and unmasked, with unrelated pods and workloads still among them. Release records may lack their bodies. */
  readonly objects = new Map<string, KubeObject>();
  private readonly limit = pLimit(8);
  private readonly noted: Contents = { kinds: [], wholeKinds: [], namespacesByKind: {}, unread: [], absent: [] };
  private readonly namespaces: string[];

  constructor(private readonly source: Source) {
    const charts = source.state.list("HelmChart");
    this.namespaces = unique([
      ADDON_NAMESPACE,
      ...charts.flatMap((chart) => [refOf(chart).namespace, releaseNameOf(chart).namespace]),
    ]);
  }

  /** All that can be named before any release is read. */
  async collect(): Promise<void> {
    const { state } = this.source;
    const lists = await Promise.all([
      ...[...WHOLE_KINDS, ...WORKLOAD_KINDS, ...(["Job", "Pod", "Event"] as const)].map((kind) => this.list(kind)),
      this.list("Secret", { ...RELEASE_RECORDS, metadataOnly: true }),
      this.list("ConfigMap", { ...RELEASE_RECORDS, metadataOnly: true }),
    ]);
    this.add([...lists.flat(), ...(this.source.inferred ?? [])]);
    const backends = lists
      .flat()
      .flatMap((object: WebhookConfiguration) => object.webhooks ?? [])
      .flatMap(({ clientConfig }) => clientConfig?.service ?? []);
    const named: (ObjectRef & { kind: Kind })[] = [
      ...[...state.list("HelmChart"), ...state.list("HelmChartConfig")].flatMap(referencesOf),
      ...SITE_CONFIG_MAPS.map((name) => ({ kind: "ConfigMap" as const, namespace: ADDON_NAMESPACE, name })),
      ...API_SUBJECT_KINDS.map((kind) => ({
        kind: "CustomResourceDefinition" as const,
        namespace: "",
        name: crdNameOf(kind),
      })),
      // A role may grant a get and no list.
      ...backends.map((service) => ({ ...service, kind: "Service" as const })),
    ];
    this.add(
      await Promise.all(named.map((ref) => this.held(ref) ?? this.read(ref, () => this.source.get(ref.kind, ref)))),
    );
  }

  /** One more object, of any kind. */
  async lookUp(ref: ApiRef): Promise<KubeObject | undefined> {
    return (knownKindOf(ref) && this.held(ref)) ?? this.read(ref, () => this.source.getObject(ref));
  }

  /** Undefined if it has gone since it was listed. */
  async withBody(record: KubeObject): Promise<KubeObject | undefined> {
    if (!this.source.client) return record;
    const { kind, namespace, name } = refOf(record);
    // A role may grant a list and no get.
    const [whole] = await this.limit(() => this.source.list(kind as RecordKind, { namespace, name }));
    return whole;
  }

  /** `keptWhole` names the kinds of which the snapshot leaves nothing out. */
  contents(keptWhole: readonly string[]): Contents {
    const { kinds, wholeKinds, namespacesByKind, unread, absent } = this.noted;
    return {
      kinds: kinds.sort(),
      wholeKinds: wholeKinds.filter((kind) => keptWhole.includes(kind)).sort(),
      namespacesByKind,
      unread: unique(unread)
        .filter((key) => !absent.includes(key))
        .sort(),
      absent: unique(absent).sort(),
    };
  }

  private held(ref: ObjectRef): KubeObject | undefined {
    return this.objects.get(keyOf(ref)) ?? this.objects.get(keyOf({ ...ref, namespace: "" }));
  }

  private add(objects: readonly (KubeObject | undefined)[]): void {
    for (const object of objects.filter(isPresent)) this.objects.set(keyOf(refOf(object)), object);
  }

  private async read(ref: ObjectRef, get: () => Promise<KubeObject | undefined>): Promise<KubeObject | undefined> {
    try {
      const object = await this.limit(get);
      if (!object) this.noted.absent.push(keyOf(ref));
      return object;
    } catch (error) {
      this.noted.unread.push(keyOf(ref));
      return ignoring("forbidden", "unavailable", "not-found", "invalid")(error);
    }
  }

  private async list(kind: Kind, selection: Selection = {}): Promise<KubeObject[]> {
    const { source, noted, namespaces } = this;
    const read = (more: Selection): Promise<KubeObject[] | undefined> =>
      this.limit(() =>
        source
          .list(kind, { ...selection, ...more })
          .catch((error) => ignoring("not-found")(error) ?? [])
          .catch(unreadable),
      );
    // A dump of one namespace answers such a list with what it has, which must not pass for the whole cluster.
    const isPartialDump = !source.client && resourceOf(kind).namespaced && source.state.gapOf(kind);
    const whole = isPartialDump ? undefined : await read({ whole: true });
    const all = whole ?? (isPartialDump || source.client ? undefined : await read({}));
    if (whole) noted.wholeKinds.push(kind);
    if (all) noted.kinds.push(kind);
    if (all || !resourceOf(kind).namespaced) return all ?? [];
    const parts = await Promise.all(namespaces.map((namespace) => read({ namespace })));
    noted.namespacesByKind[kind] = namespaces.filter((_, i) => parts[i]);
    return parts.filter(isPresent).flat();
  }
}
