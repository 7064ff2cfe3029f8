import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { releaseWant, type Want } from "@/lib/diagnose/wants";
import type { Release } from "@/lib/helm/record";
import { referencesOf } from "@/lib/helm/references";
import { type StoredSecrets, storedSecretsOf } from "@/lib/helm/release-facts";
import { revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { isPresent } from "@/lib/kube/collections";
import { jsonEqual } from "@/lib/kube/json";
import { WORKLOAD_KINDS } from "@/lib/kube/kinds";
import type { SubjectRef } from "@/lib/kube/refs";
import { type ClusterView, INDEX } from "@/lib/kube/state";
import { type Declared, type SecretHolders, subjectMasker } from "@/lib/redact/subject";
import { hideAll } from "@/lib/redact/text";
import { type Masker, patternMasker } from "@/lib/redact/tree";
import { unreadable } from "./chart-values";
import type { Inspector } from "./inspector";

/** Gathers what holds a subject's secrets. Every output about a subject is masked with what this file gives. */

/** What an output shows that the cluster does not hold now, or holds only in an older revision. */
export interface AlsoShown {
  /** A draft, or what a write leaves. The chart need not exist yet. */
  versions?: Declared[];
  /** Older revisions, or what Helm rendered in a rehearsal. */
  releases?: Pick<Release, "config" | "manifest" | "hooks">[];
  /** The same, where their secrets have been picked out already. */
  stored?: StoredSecrets[];
}

function declaredOf(view: ClusterView, ref: SubjectRef): Declared {
  // An Addon's errors can quote the chart in its file.
  const chart = ref.kind === "Addon" ? view.find("HelmChart", INDEX.addon(ref.name))[0] : view.get("HelmChart", ref);
  return { chart, config: view.get("HelmChartConfig", ref) };
}

/** Secrets are not watched, but a change to one that matters starts a new Job. */
function referenceWants(view: ClusterView, ref: SubjectRef, declared: Declared[]): Extract<Want, { type: "secret" }>[] {
  const version = String(view.find("Job", INDEX.chart(ref)).map(({ metadata }) => metadata.uid));
  return declared
    .flatMap(({ chart, config }) => [chart, config].filter(isPresent).flatMap(referencesOf))
    .filter(({ kind }) => kind === "Secret")
    .map(({ namespace, name }) => ({ type: "secret", name: { namespace, name }, version }));
}

/** A failing program may print what it was given. */
function podSecretWants(view: ClusterView, ref: SubjectRef): Extract<Want, { type: "secret" }>[] {
  const chart = ref.kind === "HelmChart" && view.get("HelmChart", ref);
  const index = chart ? INDEX.release(releaseNameOf(chart)) : INDEX.addon(ref.name);
  return WORKLOAD_KINDS.flatMap((kind) => view.find(kind, index))
    .filter((workload) => !readinessOf(workload).isReady)
    .flatMap(({ metadata: { namespace = "", resourceVersion = "" }, facts }) =>
      (facts?.secretNames ?? []).map((name) => ({
        type: "secret",
        name: { namespace, name },
        version: resourceVersion,
      })),
    );
}

/** What must have been read before text about this subject is shown. */
export function secretWantsOf(view: ClusterView, ref: SubjectRef): Want[] {
  const declared = declaredOf(view, ref);
  const revisions = declared.chart ? revisionsOf(view, declared.chart) : [];
  // An upgrade's error can quote what it tried to replace.
  const quotable = [revisions[0], revisions.find(({ status }) => status === "deployed")].filter(isPresent);
  return [...quotable.map(releaseWant), ...referenceWants(view, ref, [declared]), ...podSecretWants(view, ref)];
}

/** From what has been read already. For a verdict with anything to say, the Inspector has read all that it can. */
function knownHoldersOf(
  { source: { state }, evidence }: Inspector,
  ref: SubjectRef,
): Required<Pick<SecretHolders, "releases" | "referenced">> & SecretHolders {
  const declared = declaredOf(state, ref);
  const revisions = declared.chart ? revisionsOf(state, declared.chart) : [];
  const readByPods = podSecretWants(state, ref).map((want) => evidence.known(want) ?? {});
  return {
    ...declared,
    jobs: state.find("Job", INDEX.chart(ref)),
    releases: [
      ...revisions.map((revision) => evidence.known(releaseWant(revision))).filter(isPresent),
      { config: {}, secrets: readByPods },
    ],
    referenced: referenceWants(state, ref, [declared])
      .map((want) => evidence.known(want))
      .filter(isPresent),
  };
}

/** The masker for a subject's verdict, which needs no request. */
export function maskerOf(inspector: Inspector, ref: SubjectRef): Masker {
  try {
    return subjectMasker(knownHoldersOf(inspector, ref));
  } catch {
    // A malformed object has no verdict that could quote it.
    return patternMasker(hideAll);
  }
}

/** For any other output: pass the result to `subjectMasker`, or to `maskBoth` for a diff. */
export async function secretHoldersOf(
  inspector: Inspector,
  ref: SubjectRef,
  { versions = [], releases = [], stored = [] }: AlsoShown = {},
): Promise<SecretHolders> {
  const { source, evidence } = inspector;
  const known = knownHoldersOf(inspector, ref);
  const wants = [...secretWantsOf(source.state, ref), ...referenceWants(source.state, ref, versions)];
  const ofPods = podSecretWants(source.state, ref);
  for (const want of wants.filter((one) => !evidence.known(one))) {
    if (want.type === "release")
      known.releases.push(...[await evidence.load(want).catch(unreadable)].filter(isPresent));
    if (want.type !== "secret") continue;
    const data = (await evidence.load(want).catch(unreadable)) ?? {};
    // Like a chart's own Secrets, a pod's also hold names that are no secret.
    if (ofPods.some((one) => jsonEqual(one, want))) known.releases.push({ config: {}, secrets: [data] });
    else known.referenced.push(data);
  }
  return {
    ...known,
    chart: known.chart ?? versions.find(({ chart }) => chart)?.chart,
    versions,
    releases: [...known.releases, ...releases.map(storedSecretsOf), ...stored],
  };
}
