import { referencesOf } from "@/lib/helm/references";
import { isMadeFor } from "@/lib/helm/rendered";
import { MAX_REVISIONS } from "@/lib/helm/revisions";
import { secretDataOf } from "@/lib/helm/secret-data";
import { jobNameOf, releaseNameOf } from "@/lib/helm/source";
import { chunksOf, groupBy, isPresent } from "@/lib/kube/collections";
import { isWorkloadKind, type Kind, API_SUBJECT_KINDS, WEBHOOK_KINDS } from "@/lib/kube/kinds";
import { addonOf, labelOf, MARKS, releaseOf, VOLUME_HELPER_PREFIX } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { podReferencesOf } from "@/lib/kube/pod-references";
import { type ApiRef, keyOf, type ObjectRef, pathOf, refOf } from "@/lib/kube/refs";
import { matchesSelector } from "@/lib/kube/selector";
import type { DataObject, HelmChart, KubeEvent, KubeObject, Pod, Workload } from "@/lib/kube/types";
import type { Knowledge } from "@/lib/redact/known";
import { knowledgeOf } from "@/lib/redact/subject";
import { keysOnly, outlineOf, withoutSoleManager } from "./excerpts";
import { maskRevisions } from "./revisions";

/** Decides which objects go into a snapshot, and whose secrets each may hold. */

export interface IncludedObject {
  object: KubeObject;
  /** The secrets that it may quote. */
  known: Knowledge[];
  /** An install, delete or hook pod, or its Job. Its log is Helm's or the chart's, not the application's. */
  isOfRun?: boolean;
}

export interface Progress {
  what: string;
  done: number;
  total: number;
}

/** The next part of a snapshot: objects still to mask, or release records as masked JSON. */
export interface Batch {
  objects?: IncludedObject[];
  records?: string[];
  hasDeltas?: boolean;
  progress: Progress;
}

const OBJECTS_AT_ONCE = 32;

/** Kept whoever owns them, since verdicts compare them with one another or conclude from a missing one. */
export const WHOLE_KINDS: readonly Kind[] = [
  ...API_SUBJECT_KINDS,
  ...WEBHOOK_KINDS,
  "Node",
  "Namespace",
  "Service",
  "EndpointSlice",
  "APIService",
  "PersistentVolumeClaim",
  "PersistentVolume",
  "StorageClass",
  "CSINode",
  "ResourceQuota",
  "Plan",
];

export interface Finder {
  objects: ReadonlyMap<string, KubeObject>;
  lookUp(ref: ApiRef): Promise<KubeObject | undefined>;
  withBody(record: KubeObject): Promise<KubeObject | undefined>;
}

export function isReleaseRecord(object: KubeObject): boolean {
  return (object.kind === "Secret" || object.kind === "ConfigMap") && labelOf(object, "owner") === "helm";
}

/** Newest first. Those too old for History stay without a body. */
async function recordsAmong(members: KubeObject[], finder: Finder): Promise<DataObject[]> {
  const numberOf = (record: KubeObject): number => Number(labelOf(record, "version")) || 0;
  const records = members.filter(isReleaseRecord).sort((a, b) => numberOf(b) - numberOf(a));
  const deployed = records.find((record) => labelOf(record, "status") === "deployed");
  const read = records.map((record, age) =>
    age < MAX_REVISIONS || record === deployed ? finder.withBody(record) : { ...record, data: undefined },
  );
  return (await Promise.all(read)).filter(isPresent);
}

/** Pods are found by these. */
function ownsPods({ kind }: KubeObject): boolean {
  return isWorkloadKind(kind) || kind === "Job";
}

/**
 * What is large is handed on as soon as it is read, so that memory does not grow with the releases.
 * `hasRole` picks workloads that no addon owns but verdicts read, such as a hand-installed CNI.
 */
export async function* batchesOf(finder: Finder, hasRole: (ref: ObjectRef) => boolean): AsyncGenerator<Batch> {
  const byKey = finder.objects;
  const objects = [...byKey.values()];
  const ofRuns = new Set<KubeObject | undefined>();
  const kept = new Map<string, IncludedObject>();
  /** Those that have been handed on. */
  const sent = new Map<string, Knowledge[]>();
  const keep = (object: KubeObject | undefined, known: Knowledge[]): void => {
    const key = object && keyOf(refOf(object));
    if (key && !kept.has(key) && !sent.has(key)) kept.set(key, { object, known, isOfRun: ofRuns.has(object) });
  };
  const asked = new Map<string, Promise<KubeObject | undefined>>();
  const lookUp = (ref: ApiRef): Promise<KubeObject | undefined> =>
    asked.get(keyOf(ref)) ?? (asked.set(keyOf(ref), finder.lookUp(ref)), lookUp(ref));
  const plain: Knowledge[] = [];
  const released = new Map<string, { ref: ApiRef; known: Knowledge[] }>();
  const byRelease = groupBy(objects, (object) => {
    const release = isReleaseRecord(object)
      ? { ...refOf(object), name: labelOf(object, "name") ?? "" }
      : releaseOf(object);
    return release && pathOf(release);
  });
  /** Events outlive the Job that they are about, and verdicts read them. */
  const knownToJobs = new Map<string, Knowledge[]>();
  const byChart = groupBy(objects, (object) => pathOf({ ...refOf(object), name: labelOf(object, MARKS.chart) ?? "" }));

  const operated = objects.filter(({ kind, metadata }) => isWorkloadKind(kind) && metadata.ownerReferences);
  const charts = objects.filter(({ kind }) => kind === "HelmChart") as HelmChart[];
  for (const [done, chart] of charts.entries()) {
    const target = releaseNameOf(chart);
    const config = byKey.get(keyOf({ ...refOf(chart), kind: "HelmChartConfig" }));
    const runs = byChart.get(pathOf(refOf(chart))) ?? [];
    const members = byRelease.get(pathOf(target)) ?? [];
    const stored = await recordsAmong(members, finder);
    const referenced = [chart, config]
      .filter(isPresent)
      .flatMap(referencesOf)
      .map((ref) => byKey.get(keyOf(ref)) as DataObject | undefined);
    const { records, hasDeltas, knowledge, ...made } = await maskRevisions(stored, {
      chart,
      config,
      jobs: runs.filter(({ kind }) => kind === "Job"),
      referenced: referenced.filter((object) => object?.kind === "Secret").map(secretDataOf),
    });
    const known = [knowledge];
    // Two charts can name one release.
    const isNew = stored.map((record) => !sent.has(keyOf(refOf(record))));
    for (const record of members.filter(isReleaseRecord)) sent.set(keyOf(refOf(record)), known);
    const progress = { what: "releases", done, total: charts.length };
    yield { records: records.filter((_, i) => isNew[i]), hasDeltas, progress };

    const hooks = made.hooks
      .filter(({ kind }) => kind === "Job" || kind === "Pod")
      .map((hook) => byKey.get(keyOf({ ...hook, namespace: hook.namespace ?? target.namespace })));
    for (const action of ["install", "delete"] as const)
      knownToJobs.set(keyOf({ ...refOf(chart), kind: "Job", name: jobNameOf(chart, action) }), known);
    for (const object of [...runs, ...hooks]) ofRuns.add(object);
    for (const object of [chart, config, ...runs, ...members, ...hooks, ...referenced]) keep(object, known);
    for (const rendered of made.rendered) {
      const ref = { ...rendered, namespace: rendered.namespace ?? target.namespace };
      if (!released.has(keyOf(ref))) released.set(keyOf(ref), { ref, known });
      for (const workload of operated) if (isMadeFor(workload, rendered, target.namespace)) keep(workload, known);
    }
  }
  for (const [done, chunk] of chunksOf([...released.values()], OBJECTS_AT_ONCE)) {
    const found = await Promise.all(chunk.map(({ ref }) => finder.lookUp(ref)));
    const finished = chunk.flatMap(({ known }, i) => {
      const object = found[i] && withoutSoleManager(found[i]);
      const key = object ? keyOf(refOf(object)) : "";
      if (!object || kept.has(key) || sent.has(key)) return [];
      if (ownsPods(object) || object.kind === "Pod") return (keep(object, known), []);
      return (sent.set(key, known), [{ object, known }]);
    });
    yield { objects: finished, progress: { what: "the releases' objects", done, total: released.size } };
  }

  for (const object of objects) {
    const isSiteConfig = object.kind === "ConfigMap" && !isReleaseRecord(object);
    const isAlwaysKept = [...WHOLE_KINDS, "CustomResourceDefinition"].includes(object.kind);
    const isMultus = object.kind === "DaemonSet" && object.metadata.name.includes("multus");
    const servesAddons = hasRole(refOf(object)) || isMultus || labelOf(object, MARKS.serviceLbName);
    if (!isAlwaysKept && !isSiteConfig && !addonOf(object) && !servesAddons) continue;
    keep(object, object.kind === "HelmChartConfig" ? [knowledgeOf({ config: object })] : plain);
  }

  const owners = groupBy(
    [...kept.values()].filter(({ object }) => ownsPods(object)),
    ({ object }) => refOf(object).namespace,
  );
  for (const pod of objects.filter(({ kind }) => kind === "Pod")) {
    const owner = owners.get(refOf(pod).namespace)?.find(({ object }) => {
      const selector = (object as Workload).spec?.selector;
      return selector && matchesSelector(pod.metadata.labels, selector);
    });
    if (owner?.isOfRun) ofRuns.add(pod);
    if (owner) keep(pod, owner.known);
  }
  const pending = [...kept.values()].filter(
    ({ object }) =>
      object.kind === "Pod" && (object as Pod).status?.phase !== "Succeeded" && !isTrue(object as Pod, "Ready"),
  );
  for (const entry of pending) {
    const { object: pod, known } = entry;
    const read = (await Promise.all(podReferencesOf(pod).map((one) => lookUp({ ...one, apiVersion: "v1" })))).filter(
      isPresent,
    );
    for (const object of read) keep(keysOnly(object), known);
    // A failing program may print what it was given, in its log or its termination message.
    const secrets = read.filter(({ kind }) => kind === "Secret").map(secretDataOf);
    entry.known = [...known, knowledgeOf({ releases: [{ config: {}, secrets }] })];
  }
  for (const event of objects.filter(({ kind }) => kind === "Event") as KubeEvent[]) {
    const { kind = "", namespace = "", name = "" } = event.involvedObject ?? {};
    const about = keyOf({ kind, namespace, name });
    const known =
      kept.get(about)?.known ??
      sent.get(about) ??
      knownToJobs.get(about) ??
      (name.startsWith(VOLUME_HELPER_PREFIX) && plain);
    if (known) keep(event, known);
  }
  if (pending.some(({ object }) => !(object as Pod).spec?.nodeName))
    for (const pod of objects.filter(({ kind }) => kind === "Pod")) keep(outlineOf(pod), plain);
  for (const [done, chunk] of chunksOf([...kept.values()], OBJECTS_AT_ONCE))
    yield { objects: chunk, progress: { what: "other objects", done, total: kept.size } };
}
