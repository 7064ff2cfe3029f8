import {
  applyMethodOf,
  type ApplyMethod,
  type Capabilities,
  failurePolicyOf,
  nextRun,
  type Run,
} from "@/lib/helm/controller";
import type { Release } from "@/lib/helm/record";
import type { Revision } from "@/lib/helm/revisions";
import { keyOf, type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";
import { type Declaration, declarationsOf, isActedOn, startsRun } from "./declarations";
import type { Draft } from "./draft";
import { liveRevisionsOf, readRelease } from "./live-release";
import { concernsChart, isRerun } from "./plan";
import { capabilitiesFor } from "./policy";
import { type RunningHelm, runningHelmOf } from "./running-helm";

/** What the controller will do about a plan, as data. `outcome.ts` puts it into words. */
export interface Forecast {
  name: NamespacedName;
  before: Declaration;
  after: Declaration;
  /** As the plan leaves it, or as it was last written if the plan deletes it. */
  chart?: HelmChart;
  /** Which Job runs, if any. */
  job?: "install" | "delete";
  capabilities: Capabilities;
  /** Newest first. Undefined if the records may not be read. */
  revisions?: Revision[];
  /** The body of the newest. */
  release?: Release;
  /** What the first try of an install Job does. */
  run: Run;
  applyMethod: ApplyMethod;
  /** A Helm that is running now, and that the plan would cut off. */
  helm?: RunningHelm | "hidden";
  waitsForHelm: boolean;
}

/** The status that the newest record will have once a running Helm has ended. One that has failed before fails again. */
function statusAfter({ failures }: RunningHelm, revisions: Revision[], { action, onFailure }: Run): string | undefined {
  const [status, previous] = revisions.map((revision) => revision.status);
  const isOwnWork = status?.startsWith("pending-");
  if (!isOwnWork && (action === "abort" || action === "refuse")) return status;
  // Under retry each try has a new pod, and only the records tell of the earlier ones.
  const hasFailed = isOwnWork ? previous === "failed" && onFailure === "retry" : status === "failed";
  if (failures === 0) return hasFailed ? "failed" : "deployed";
  return status === undefined || status === "deployed" ? status : "failed";
}

export async function forecastOf(draft: Draft, { namespace, name }: NamespacedName): Promise<Forecast> {
  const ref = { namespace, name };
  const [before, after] = await declarationsOf(draft, ref);
  const chart: HelmChart | undefined =
    after.chart ?? draft.writes.findLast((write) => keyOf(write.ref) === keyOf({ kind: "HelmChart", ...ref }))?.before;
  const isManaged = chart !== undefined && isActedOn(chart);
  const isLeaving = !after.chart || Boolean(chart?.metadata.deletionTimestamp);
  const isNamed = (charts: NamespacedName[]): boolean => charts.some((one) => pathOf(one) === pathOf(ref));
  const replacesJob =
    isNamed(draft.reruns) ||
    draft.writes.some((write) => concernsChart(write, ref) && isRerun(write)) ||
    (await startsRun(draft, ref));
  const job = !isManaged
    ? undefined
    : isLeaving
      ? "delete"
      : replacesJob || isNamed(draft.unblocked)
        ? "install"
        : undefined;

  const capabilities = await capabilitiesFor(draft, chart);
  const revisions = chart && (await liveRevisionsOf(draft, chart));
  const [newest] = revisions ?? [];
  const runUnder = (declared: Declaration, status = newest?.status): Run =>
    nextRun(status, failurePolicyOf(declared.chart ?? {}, declared.config), capabilities);

  const was = before.chart;
  const endsJob = was && isActedOn(was) && !was.metadata.deletionTimestamp && (replacesJob || !isManaged || isLeaving);
  const helm = endsJob
    ? await draft.once(`Helm of ${pathOf(ref)}`, () => runningHelmOf(draft.context, was))
    : undefined;
  // While a safer policy waits, the Job that it is meant to replace could fail and uninstall.
  const protects =
    job === "install" && runUnder(before).onFailure === "reinstall" && runUnder(after).onFailure !== "reinstall";
  const now = (await draft.context.inspector()).source.now();
  const awaited = typeof helm === "object" && !draft.interrupts && !protects && now < helm.overdueAt ? helm : undefined;

  const run = runUnder(after, awaited && statusAfter(awaited, revisions ?? [], runUnder(before)));
  const release = newest && (await readRelease(draft, newest));
  // A first install that is under way has no record yet, or one that will say so.
  const wasServerSide = release ? release.apply_method === "ssa" : capabilities.helm === 4;
  const applyMethod = applyMethodOf(run, { chart: chart ?? {}, config: after.config }, wasServerSide, capabilities);
  return {
    name: ref,
    ...{ before, after, chart, job, capabilities, revisions, release, run, applyMethod, helm },
    waitsForHelm: awaited !== undefined,
  };
}
