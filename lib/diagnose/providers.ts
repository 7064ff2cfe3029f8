import { revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf, sourceTypeOf } from "@/lib/helm/source";
import { isPresent, uniqueBy } from "@/lib/kube/collections";
import { WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE, addonOf, isUnmanaged, releaseOf } from "@/lib/kube/marks";
import { conditionOf } from "@/lib/kube/nodes";
import { keyOf, type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt, timeOf } from "@/lib/kube/time";
import type { HelmChart, KubeObject, Role, Workload } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import type { Detection, State } from "./finding";
import type { ChartSubject } from "./subjects/chart";
import type { Subject } from "./subjects/subject";
import { MAX_BACK_OFF, PATIENCE } from "./subjects/wait";
import { readinessOf } from "./subjects/workloads";
import type { World } from "./world";

/** Finds the subject that provides what another one waits for. */

export interface Blocker {
  ref: SubjectRef;
  /** Undefined while its own verdict is waiting for this one, which is a cycle. */
  state?: State;
}

/** Charts that install a group's CRDs without bearing its name. */
const CRD_PROVIDERS: [RegExp, RegExp][] = [
  [/^monitoring\.coreos\.com$/, /prometheus-operator|kube-prometheus|rancher-monitoring/],
  [/^snapshot\.storage\.k8s\.io$/, /snapshot-controller/],
  [/^gateway\.networking\.k8s\.io$/, /gateway-api/],
  [/tigera\.io$|projectcalico\.org$/, /calico|tigera/],
  [/^upgrade\.cattle\.io$/, /system-upgrade/],
  [/^k8s\.cni\.cncf\.io$/, /multus/],
  [/^postgresql\.cnpg\.io$/, /cloudnative-pg/],
  [/^argoproj\.io$/, /^argo-/],
  [/\.istio\.io$/, /^(istio-)?base$/],
];

/** The HelmChart or Addon that made an object. */
export function subjectOwning({ view }: World, object: KubeObject): SubjectRef | undefined {
  const release = releaseOf(object);
  const [chart] = release ? view.find("HelmChart", INDEX.release(release)) : [];
  if (chart) return subjectRef("HelmChart", chart.metadata);
  const addon = addonOf(object);
  return addon ? subjectRef("Addon", { namespace: ADDON_NAMESPACE, name: addon }) : undefined;
}

export function workloadsWithRole({ view }: World, role: Role): Workload[] {
  return WORKLOAD_KINDS.flatMap((kind) => view.find(kind, INDEX.role(role)));
}

/** While something serves a role, a chart that never installed is not what it lacks; only a failing workload can be. */
export function unreadyProvidersOf(world: World, role: Role): SubjectRef[] {
  return workloadsWithRole(world, role)
    .filter((workload) => !readinessOf(workload).isReady)
    .flatMap((workload) => subjectOwning(world, workload) ?? []);
}

/** All that provide a role, or would once they were installed. */
export function providersOf(world: World, role: Role): SubjectRef[] {
  const charts = world.view.find("HelmChart", INDEX.role(role)).filter((chart) => !isUnmanaged(chart));
  const owners = workloadsWithRole(world, role).map((workload) => subjectOwning(world, workload));
  // A file that never applied has left nothing but its name to go by.
  const files = world.view.find("Addon", INDEX.role(role)).filter((addon) => !addon.spec?.checksum);
  const refs = [
    ...owners.filter(isPresent),
    ...charts.sort(byPromise).map((chart) => subjectRef("HelmChart", chart.metadata)),
    ...files.map((addon) => subjectRef("Addon", addon.metadata)),
  ];
  return uniqueBy(refs, keyOf);
}

/** A chart that could install comes before one that is ignored. */
function byPromise(a: HelmChart, b: HelmChart): number {
  const rank = (chart: HelmChart): number => (sourceTypeOf(chart) === "none" ? 2 : chart.spec?.bootstrap ? 0 : 1);
  return rank(a) - rank(b) || a.metadata.name.localeCompare(b.metadata.name);
}

/** `kind` is `Kind.group`. */
export function crdProvidersOf({ view }: World, kind: string): SubjectRef[] {
  const group = kind.slice(kind.indexOf(".") + 1);
  const isNamedFor = (source: string): boolean => {
    const name = source.replace(/^.*\/|-v?\d+\.\d.*$/g, "");
    const project = name.replace(/^rke2-|-(crds?|operator)$/g, "");
    return (
      group.split(".").slice(0, -1).includes(project) ||
      CRD_PROVIDERS.some(([groups, charts]) => groups.test(group) && charts.test(name))
    );
  };
  // A wrong `chart` may be the very reason why the provider is stuck, so its own name counts too.
  const provides = ({ facts, spec, metadata }: HelmChart): boolean =>
    facts?.archive?.contents?.crds.includes(kind) ?? [String(spec?.chart ?? ""), metadata.name].some(isNamedFor);
  return view
    .list("HelmChart")
    .filter(provides)
    .map((chart) => subjectRef("HelmChart", chart.metadata));
}

/** The candidate that is in trouble, stuck ones first. A sound provider blocks nothing. */
export function blockerAmong(
  world: World,
  self: SubjectRef,
  candidates: readonly (SubjectRef | undefined)[],
): Blocker | undefined {
  const blockers = candidates
    .filter(isPresent)
    .filter((ref) => keyOf(ref) !== keyOf(self) && world.view.get(ref.kind, ref))
    .map((ref) => ({ ref, state: world.verdictOf(ref)?.state }));
  return (
    blockers.find(({ state }) => state === "stuck" || state === undefined) ??
    blockers.find(({ state }) => state === "working")
  );
}

/**
 * Whether a try that failed at `failedAt` may have come too early for something that arrived at `arrivedAt`, with the next
 * try still due. New CRDs and endpoints take a moment to be served.
 */
export function isCatchingUp(world: World, arrivedAt: number, failedAt: number): boolean {
  return failedAt < arrivedAt + PATIENCE && world.isWithin(MAX_BACK_OFF + PATIENCE, arrivedAt);
}

/** When a subject last installed something, or its workloads became ready. */
function deliveredAtOf({ view }: World, ref: SubjectRef): number {
  const chart = ref.kind === "HelmChart" ? view.get("HelmChart", ref) : undefined;
  const object = chart ?? view.get(ref.kind, ref);
  const index = chart ? INDEX.release(releaseNameOf(chart)) : INDEX.addon(ref.name);
  const workloads = WORKLOAD_KINDS.flatMap((kind) => view.find(kind, index));
  return Math.max(
    chart ? (revisionsOf(view, chart)[0]?.changedAt ?? 0) : (object?.facts?.specChangedAt ?? 0),
    ...workloads.map((one) => timeOf(conditionOf(one, "Available")?.lastTransitionTime) || createdAt(one)),
  );
}

/** What a failure at `failedAt` comes to, given the subjects that provide what it lacked. */
export function dependenceOn(
  { world, ref }: Subject,
  providers: readonly SubjectRef[],
  failedAt: number,
): Pick<Detection, "blockedBy" | "awaits"> {
  const blockedBy = blockerAmong(world, ref, providers)?.ref;
  if (blockedBy) return { blockedBy };
  const fresh = providers.find(
    (provider) => keyOf(provider) !== keyOf(ref) && isCatchingUp(world, deliveredAtOf(world, provider), failedAt),
  );
  return { awaits: fresh && `its next try, now that ${fresh.name} is installed` };
}

export function followsStep({ name }: SubjectRef): Step {
  return { text: `Nothing needs changing here. Fix ${name}, and this follows by itself.` };
}

/** A node that has only just become ready runs pods before kube-proxy and the CNI have set their routes. */
export function firstBootWait({ world, pod, failure }: ChartSubject): string | undefined {
  const node = world.view.get("Node", { namespace: "", name: pod?.spec?.nodeName ?? "" });
  const readyAt = timeOf(node && conditionOf(node, "Ready")?.lastTransitionTime);
  const isNew = isCatchingUp(world, readyAt, failure()?.at ?? world.now);
  return isNew ? `the network of ${node?.metadata.name}, which has only just started` : undefined;
}
