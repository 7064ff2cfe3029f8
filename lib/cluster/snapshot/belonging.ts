import { decodeRelease, type Release } from "@/lib/helm/record";
import { referencesOf } from "@/lib/helm/references";
import { storedSecretsOf } from "@/lib/helm/release-facts";
import { identify } from "@/lib/helm/rendered";
import { secretDataOf } from "@/lib/helm/secret-data";
import { jobNameOf, releaseNameOf } from "@/lib/helm/source";
import { groupBy, isPresent } from "@/lib/kube/collections";
import { isWorkloadKind } from "@/lib/kube/kinds";
import { addonOf, labelOf, MARKS, releaseOf } from "@/lib/kube/marks";
import { keyOf, type ObjectRef, pathOf, refOf } from "@/lib/kube/refs";
import { matchesSelector } from "@/lib/kube/selector";
import type { DataObject, HelmChart, KubeEvent, KubeObject, Workload } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import type { Masker } from "@/lib/redact/tree";

/** Decides which objects go into a snapshot, and whose secrets each may hold. */

export interface Belonging {
  object: KubeObject;
  masker: Masker;
  /** For a release record that decodes. */
  release?: Release;
}

const ALWAYS_KEPT = /^(Addon|HelmChartConfig|Node|Namespace|Service|CustomResourceDefinition|\w+WebhookConfiguration)$/;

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
export function belongingsOf(objects: readonly KubeObject[], hasRole: (ref: ObjectRef) => boolean): Belonging[] {
  const byKey = new Map(objects.map((object) => [keyOf(refOf(object)), object]));
  const kept = new Map<string, Belonging>();
  const keep = (object: KubeObject | undefined, masker: Masker, release?: Release): void => {
    const key = object && keyOf(refOf(object));
    if (key && !kept.has(key)) kept.set(key, { object, masker, release });
  };
  const byRelease = groupBy(objects, (object) => {
    const release = isReleaseRecord(object)
      ? { ...refOf(object), name: labelOf(object, "name") ?? "" }
      : releaseOf(object);
    return release && pathOf(release);
  });
  /** Events outlive the Job that they are about, and verdicts read them. */
  const jobMaskers = new Map<string, Masker>();
  const byChart = groupBy(objects, (object) => pathOf({ ...refOf(object), name: labelOf(object, MARKS.chart) ?? "" }));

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
    for (const [record, release] of releases) keep(record, masker, release);
    for (const object of [chart, config, ...runs, ...members, ...hooks, ...referenced]) keep(object, masker);
  }

  for (const object of objects) {
    const isSiteConfig = object.kind === "ConfigMap" && !isReleaseRecord(object);
    if (!ALWAYS_KEPT.test(object.kind) && !isSiteConfig && !addonOf(object) && !hasRole(refOf(object))) continue;
    keep(object, subjectMasker(object.kind === "HelmChartConfig" ? { config: object } : {}));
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
    if (owner) keep(pod, owner.masker);
  }
  for (const event of objects.filter(({ kind }) => kind === "Event") as KubeEvent[]) {
    const { kind = "", namespace = "", name = "" } = event.involvedObject ?? {};
    const about = keyOf({ kind, namespace, name });
    const masker = kept.get(about)?.masker ?? jobMaskers.get(about);
    if (masker) keep(event, masker);
  }
  return [...kept.values()];
}
