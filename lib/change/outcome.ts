import { listPages } from "@/lib/cluster/list";
import type { Step } from "@/lib/diagnose/finding";
import { isImageTooOld } from "@/lib/diagnose/job-image";
import { wayOutOfAbort } from "@/lib/diagnose/offers";
import { layersOf } from "@/lib/helm/layers";
import { type RenderedObject, renderedObjectsOf } from "@/lib/helm/rendered";
import { recordKindOf, REINSTALLED_STATUSES, type Revision, toRevisions } from "@/lib/helm/revisions";
import { failurePolicyOf, releaseNameOf, sourceTypeOf } from "@/lib/helm/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { uniqueBy } from "@/lib/kube/collections";
import { ignoring } from "@/lib/kube/failure";
import { jsonEqual } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { annotationOf, isUnmanaged, MARKS } from "@/lib/kube/marks";
import { keyOf, type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { HelmChart, HelmChartConfig, KubeObject } from "@/lib/kube/types";
import type { Draft } from "./draft";
import { expectedJobImageOf } from "./job-images";
import { chartOfWrite, concernsChart, isJobRemoval, RERUN_MARK, type Write } from "./plan";
import { configWithDefaults, safestPolicyOf } from "./policy";

/** What the controller and Helm will do about a plan. */
export interface Outcome {
  chart: NamespacedName;
  /** `blocked`: a Job runs, and does nothing. `unknown`: the release cannot be read. */
  action: "nothing" | "install" | "upgrade" | "reinstall" | "uninstall" | "blocked" | "unknown";
  summary: string;
  ifItFails?: string;
  /** The user must type the chart's name. */
  mayUninstall: boolean;
  /** What an uninstall would delete, volumes and CRDs first. */
  deletes: { kind: string; name: string; isVital: boolean }[];
  /** A policy that would keep the release, or let it move on. */
  saferPolicy?: string;
  wayOut?: Step;
}

interface Declaration {
  chart?: HelmChart;
  config?: HelmChartConfig;
}

const VITAL = ["PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "Namespace", "StatefulSet"];
const IF_IT_FAILS: Record<string, string> = {
  reinstall:
    "If Helm fails part way, the next try uninstalls the release and installs it anew, because the failure policy is reinstall.",
  abort: "If Helm fails part way, the release stays as it is until you step in, because the failure policy is abort.",
  retry: "If Helm fails part way, it is tried again and nothing is uninstalled, because the failure policy is retry.",
};

/** Older job images take `retry` for `abort`. */
const FIRST_WITH_RETRY = "klipper-helm:v0.13.2";
const NO_RETRY = "The job image is too old to know retry, and takes it for abort.";

const OLD_VALUES_STAY =
  " No values are left, and Helm then keeps those of the last deployed revision. To be rid of them, keep one value, such as a default.";

/** The charts that these writes can set running. */
export function chartsTouchedBy(writes: readonly Write[]): NamespacedName[] {
  return uniqueBy(
    writes.flatMap((write) => chartOfWrite(write) ?? []),
    pathOf,
  );
}

/** Those, and the charts whose waiting Job the plan lets go on. */
export function chartsAffectedBy(draft: Draft): NamespacedName[] {
  const { writes } = draft.finish();
  return writes.length > 0 ? uniqueBy([...chartsTouchedBy(writes), ...draft.released], pathOf) : [];
}

function hasValues({ chart, config }: Declaration): boolean {
  const usesSecrets = [chart, config].some((object) => object?.spec?.valuesSecrets?.length);
  return usesSecrets || (chart !== undefined && layersOf(chart, config).length > 0);
}

export function isActedOn(chart: HelmChart): boolean {
  return !isUnmanaged(chart) && sourceTypeOf(chart) !== "none";
}

/** All that goes into the Job. The controller replaces the Job when any of it changes. */
function jobInputsOf({ chart, config }: Declaration): unknown {
  const { failurePolicy: _, ...overrides } = config?.spec ?? {};
  return (
    chart &&
    isActedOn(chart) && [
      { ...chart.spec, failurePolicy: failurePolicyOf(chart, config) },
      overrides,
      annotationOf(chart, MARKS.claimedBy),
    ]
  );
}

/** Before the plan, and after it. */
export async function declarationsOf(draft: Draft, name: NamespacedName): Promise<[Declaration, Declaration]> {
  const before = {
    chart: await draft.original("HelmChart", name),
    config: await draft.original("HelmChartConfig", name),
  };
  const config = await configWithDefaults(draft, await draft.read("HelmChartConfig", name));
  return [before, { chart: await draft.read("HelmChart", name), config }];
}

export async function startsRun(draft: Draft, name: NamespacedName): Promise<boolean> {
  const [before, after] = await declarationsOf(draft, name);
  return after.chart !== undefined && isActedOn(after.chart) && !jsonEqual(jobInputsOf(before), jobInputsOf(after));
}

/** From the API server and not the cache, with the plan's own changes. Undefined if the records may not be read. */
export async function liveRevisionsOf(draft: Draft, chart: HelmChart): Promise<Revision[] | undefined> {
  const kind = recordKindOf(chart);
  const { namespace, name } = releaseNameOf(chart);
  const selection = { namespace, labels: { matchLabels: { owner: "helm", name } }, metadataOnly: true };
  const records: KubeObject[] = [];
  const version = await listPages(draft.context.client, resourceOf(kind), selection, (page) =>
    records.push(...page),
  ).catch(ignoring("forbidden"));
  const planned = records.flatMap((record) => {
    const write = draft.writes.find(({ ref }) => keyOf(ref) === keyOf({ kind, namespace, name: record.metadata.name }));
    return write ? (write.after ?? []) : record;
  });
  return version === undefined ? undefined : toRevisions(planned, kind);
}

async function deletesOf(draft: Draft, newest: Revision | undefined): Promise<Outcome["deletes"]> {
  const release = newest && (await (await draft.context.inspector()).evidence.releases.read(newest).catch(unreadable));
  const rank = ({ kind }: RenderedObject): number => (VITAL.includes(kind) ? VITAL.indexOf(kind) : VITAL.length);
  return renderedObjectsOf(release?.manifest ?? "")
    .filter(({ isKept }) => !isKept)
    .sort((a, b) => rank(a) - rank(b))
    .map(({ kind, name }) => ({ kind, name, isVital: VITAL.includes(kind) }));
}

async function imageKnowsRetry(draft: Draft, chart: HelmChart): Promise<boolean> {
  const image = chart.spec?.jobImage || expectedJobImageOf(await draft.context.inspector());
  return !image || !isImageTooOld(image, FIRST_WITH_RETRY);
}

export async function outcomeOf(draft: Draft, name: NamespacedName): Promise<Outcome> {
  const [before, after] = await declarationsOf(draft, name);
  const harmless = { chart: { namespace: name.namespace, name: name.name }, mayUninstall: false, deletes: [] };
  const nothing = (summary: string): Outcome => ({ ...harmless, action: "nothing", summary });
  // A chart that the plan deletes is acted on as it was last written.
  const chart: HelmChart | undefined =
    after.chart ?? draft.writes.findLast(({ ref }) => keyOf(ref) === keyOf({ kind: "HelmChart", ...name }))?.before;
  if (!chart) return nothing(`No Job runs: there is no HelmChart ${pathOf(name)}.`);
  if (!isActedOn(chart)) {
    return nothing(
      `No Job runs, and any release stays as it is: the chart ${isUnmanaged(chart) ? "is unmanaged" : "has no source"}.`,
    );
  }
  const isLeaving = !after.chart || Boolean(chart.metadata.deletionTimestamp);
  const isRerun =
    draft.releases(name) ||
    draft.writes.some((write) => concernsChart(write, name) && (isJobRemoval(write) || changesRerunMark(write)));
  if (!isLeaving && !isRerun && !(await startsRun(draft, name)))
    return nothing("No Job runs: nothing that goes into the Job changes.");

  const release = releaseNameOf(chart);
  const revisions = await liveRevisionsOf(draft, chart);
  const [newest] = revisions ?? [];
  if (isLeaving) {
    const summary =
      newest || !revisions
        ? `A Job uninstalls the release ${pathOf(release)}.`
        : "A Job runs, and finds no release to uninstall.";
    return {
      ...harmless,
      action: "uninstall",
      summary,
      mayUninstall: Boolean(newest ?? !revisions),
      deletes: await deletesOf(draft, newest),
    };
  }

  const policy = failurePolicyOf(chart, after.config);
  const safest = await safestPolicyOf(draft);
  const canRetry =
    policy !== "reinstall" && [policy, safest].includes("retry") && (await imageKnowsRetry(draft, chart));
  const ifItFails =
    policy === "retry" && !canRetry
      ? `If Helm fails part way, the release stays as it is until you step in. ${NO_RETRY}`
      : IF_IT_FAILS[policy];
  const run = { ...harmless, ifItFails, saferPolicy: policy === "reinstall" ? safest : undefined };
  if (!revisions) {
    const risk = policy === "reinstall" ? " If it has failed, the Job uninstalls it first." : "";
    return {
      ...run,
      action: "unknown",
      summary: `A Job runs, but you may not read the release's records.${risk}`,
      mayUninstall: Boolean(risk),
    };
  }
  if (!newest || newest.status === "uninstalled") {
    const old = before.chart && releaseNameOf(before.chart).namespace;
    const leftBehind =
      old && old !== release.namespace ? ` A release in ${old} stays there, and is no longer managed.` : "";
    return { ...run, action: "install", summary: `A Job installs the release ${pathOf(release)}.${leftBehind}` };
  }
  if (!REINSTALLED_STATUSES.includes(newest.status) || (policy === "retry" && canRetry)) {
    const keepsOldValues = newest.status === "deployed" && hasValues(before) && !hasValues(after);
    return {
      ...run,
      action: "upgrade",
      summary: `A Job upgrades the release ${pathOf(release)} from revision ${newest.number}.${keepsOldValues ? OLD_VALUES_STAY : ""}`,
    };
  }
  if (policy === "reinstall") {
    const summary = `The release is ${newest.status} and the failure policy is reinstall, so the Job uninstalls it first and then installs it anew.`;
    return { ...run, action: "reinstall", summary, mayUninstall: true, deletes: await deletesOf(draft, newest) };
  }
  const obstacle = safest === "retry" ? NO_RETRY : "This controller has no retry policy.";
  const reason = policy === "retry" ? "the job image does not know retry" : `the failure policy is ${policy}`;
  return {
    ...harmless,
    action: "blocked",
    summary: `The release is ${newest.status} and ${reason}, so the Job does nothing. This change alone has no effect.`,
    saferPolicy: canRetry ? "retry" : undefined,
    wayOut: canRetry ? undefined : wayOutOfAbort({ revisions, release }, obstacle),
  };
}

function changesRerunMark({ before, after }: Write): boolean {
  return (
    before !== undefined && after !== undefined && annotationOf(before, RERUN_MARK) !== annotationOf(after, RERUN_MARK)
  );
}
