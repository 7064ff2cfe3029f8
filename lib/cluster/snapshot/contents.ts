import { decodeRelease, type Release } from "@/lib/helm/record";
import { referencesOf } from "@/lib/helm/references";
import { storedSecretsOf } from "@/lib/helm/release-facts";
import { identify, isMadeFor, renderedObjectsOf } from "@/lib/helm/rendered";
import { secretDataOf } from "@/lib/helm/secret-data";
import { jobNameOf, releaseNameOf } from "@/lib/helm/source";
import { groupBy, isPresent } from "@/lib/kube/collections";
import { isWorkloadKind, type Kind, API_SUBJECT_KINDS, WEBHOOK_KINDS } from "@/lib/kube/kinds";
import { addonOf, labelOf, MARKS, releaseOf, VOLUME_HELPER_PREFIX } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { podReferencesOf } from "@/lib/kube/pod-references";
import { type ApiRef, keyOf, type ObjectRef, pathOf, refOf } from "@/lib/kube/refs";
import { matchesSelector } from "@/lib/kube/selector";
import type { DataObject, HelmChart, KubeEvent, KubeObject, Pod, Workload } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import type { Masker } from "@/lib/redact/tree";
import { keysOnly, outlineOf, withoutSoleManager } from "./excerpts";

/** Decides which objects go into a snapshot, and whose secrets each may hold. */

export interface IncludedObject {
  object: KubeObject;
  masker: Masker;
  /** For a release record that decodes. */
  release?: Release;
  /** An install, delete or hook pod, or its Job. Its log is Helm's or the chart's, not the application's. */
  isOfRun?: boolean;
}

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
];

export interface Finder {
  objects: ReadonlyMap<string, KubeObject>;
  lookUp(ref: ApiRef): Promise<KubeObject | undefined>;
}

export function isReleaseRecord(object: KubeObject): boolean {
  return (object.kind === "Secret" || object.kind === "ConfigMap") && labelOf(object, "owner") === "helm";
}

function tryDecode(record: KubeObject): Release | undefined {
  try {
    return decodeRelease(record);
  } catch {
    return undefined;
  }
}

/** `hasRole` picks workloads that no addon owns but verdicts read, such as a hand-installed CNI. */
export async function includedObjectsOf(
  finder: Finder,
  hasRole: (ref: ObjectRef) => boolean,
): Promise<IncludedObject[]> {
  const byKey = finder.objects;
  const objects = [...byKey.values()];
  const ofRuns = new Set<KubeObject | undefined>();
  const kept = new Map<string, IncludedObject>();
  const keep = (object: KubeObject | undefined, masker: Masker, release?: Release): void => {
    const key = object && keyOf(refOf(object));
    if (key && !kept.has(key)) kept.set(key, { object, masker, release, isOfRun: ofRuns.has(object) });
  };
  const asked = new Map<string, Promise<KubeObject | undefined>>();
  const lookUp = (ref: ApiRef): Promise<KubeObject | undefined> =>
    asked.get(keyOf(ref)) ?? (asked.set(keyOf(ref), finder.lookUp(ref)), lookUp(ref));
  const plain = subjectMasker({});
  const released: [ApiRef, Masker][] = [];
  const byRelease = groupBy(objects, (object) => {
    const release = isReleaseRecord(object)
      ? { ...refOf(object), name: labelOf(object, "name") ?? "" }
      : releaseOf(object);
    return release && pathOf(release);
  });
  /** Events outlive the Job that they are about, and verdicts read them. */
  const jobMaskers = new Map<string, Masker>();
  const byChart = groupBy(objects, (object) => pathOf({ ...refOf(object), name: labelOf(object, MARKS.chart) ?? "" }));

  const operated = objects.filter(({ kind, metadata }) => isWorkloadKind(kind) && metadata.ownerReferences);
  for (const chart of objects.filter(({ kind }) => kind === "HelmChart") as HelmChart[]) {
    const target = releaseNameOf(chart);
    const config = byKey.get(keyOf({ ...refOf(chart), kind: "HelmChartConfig" }));
    const runs = byChart.get(pathOf(refOf(chart))) ?? [];
    const members = byRelease.get(pathOf(target)) ?? [];
    const releases = new Map(members.filter(isReleaseRecord).map((record) => [record, tryDecode(record)]));
    const bodies = [...releases.values()].filter(isPresent);
    const referenced = [chart, config]
      .filter(isPresent)
      .flatMap(referencesOf)
      .map((ref) => byKey.get(keyOf(ref)) as DataObject | undefined);
    const masker = subjectMasker({
      chart,
      config,
      jobs: runs.filter(({ kind }) => kind === "Job"),
      releases: bodies.map(storedSecretsOf),
      referenced: referenced.filter((object) => object?.kind === "Secret").map(secretDataOf),
    });
    const hooks = bodies
      .flatMap((release) => release.hooks ?? [])
      .flatMap((hook) => identify(hook.manifest ?? "") ?? [])
      .filter(({ kind }) => kind === "Job" || kind === "Pod")
      .map((hook) => byKey.get(keyOf({ ...hook, namespace: hook.namespace ?? target.namespace })));
    for (const action of ["install", "delete"] as const)
      jobMaskers.set(keyOf({ ...refOf(chart), kind: "Job", name: jobNameOf(chart, action) }), masker);
    for (const object of [...runs, ...hooks]) ofRuns.add(object);
    for (const [record, release] of releases) keep(record, masker, release);
    for (const object of [chart, config, ...runs, ...members, ...hooks, ...referenced]) keep(object, masker);
    const manifests = [...releases]
      .filter(([record]) => !/^(superseded|uninstalled)$/.test(labelOf(record, "status") ?? ""))
      .map(([, release]) => release?.manifest ?? "");
    for (const rendered of manifests.flatMap(renderedObjectsOf)) {
      released.push([{ ...rendered, namespace: rendered.namespace ?? target.namespace }, masker]);
      for (const workload of operated) if (isMadeFor(workload, rendered, target.namespace)) keep(workload, masker);
    }
  }
  await Promise.all(released.map(([ref]) => lookUp(ref)));
  for (const [ref, masker] of released) {
    const object = await lookUp(ref);
    keep(object && withoutSoleManager(object), masker);
  }

  for (const object of objects) {
    const isSiteConfig = object.kind === "ConfigMap" && !isReleaseRecord(object);
    const isAlwaysKept = [...WHOLE_KINDS, "CustomResourceDefinition"].includes(object.kind);
    const isMultus = object.kind === "DaemonSet" && object.metadata.name.includes("multus");
    const servesAddons = hasRole(refOf(object)) || isMultus || labelOf(object, MARKS.serviceLbName);
    if (!isAlwaysKept && !isSiteConfig && !addonOf(object) && !servesAddons) continue;
    keep(object, object.kind === "HelmChartConfig" ? subjectMasker({ config: object }) : plain);
  }

  const owners = groupBy(
    [...kept.values()].filter(({ object }) => isWorkloadKind(object.kind) || object.kind === "Job"),
    ({ object }) => refOf(object).namespace,
  );
  for (const pod of objects.filter(({ kind }) => kind === "Pod")) {
    const owner = owners.get(refOf(pod).namespace)?.find(({ object }) => {
      const selector = (object as Workload).spec?.selector;
      return selector && matchesSelector(pod.metadata.labels, selector);
    });
    if (owner?.isOfRun) ofRuns.add(pod);
    if (owner) keep(pod, owner.masker);
  }
  const pending = [...kept.values()].filter(
    ({ object }) =>
      object.kind === "Pod" && (object as Pod).status?.phase !== "Succeeded" && !isTrue(object as Pod, "Ready"),
  );
  for (const entry of pending) {
    const { object: pod, masker } = entry;
    const read = (await Promise.all(podReferencesOf(pod).map((one) => lookUp({ ...one, apiVersion: "v1" })))).filter(
      isPresent,
    );
    for (const object of read) keep(keysOnly(object), masker);
    // A failing program may print what it was given, in its log or its termination message.
    const secrets = read.filter(({ kind }) => kind === "Secret").map(secretDataOf);
    const own = subjectMasker({ releases: [{ config: {}, secrets }] });
    entry.masker = { ...masker, text: (text) => own.text(masker.text(text)) };
  }
  for (const event of objects.filter(({ kind }) => kind === "Event") as KubeEvent[]) {
    const { kind = "", namespace = "", name = "" } = event.involvedObject ?? {};
    const about = keyOf({ kind, namespace, name });
    const masker = kept.get(about)?.masker ?? jobMaskers.get(about) ?? (name.startsWith(VOLUME_HELPER_PREFIX) && plain);
    if (masker) keep(event, masker);
  }
  if (pending.some(({ object }) => !(object as Pod).spec?.nodeName))
    for (const pod of objects.filter(({ kind }) => kind === "Pod")) keep(outlineOf(pod), plain);
  return [...kept.values()];
}
