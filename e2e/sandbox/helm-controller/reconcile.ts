import { isDeepStrictEqual } from "node:util";
import type { Api } from "../api";
import { applyObject } from "../support/apply";
import type { Recorder } from "../support/events";
import { hasCondition, keyOf, paths } from "../support/objects";
import { newestRecord, revisionOf } from "../support/releases";
import type { Generation, HelmChart, HelmChartConfig, Job, KubeObject } from "../types";
import { buildDesired, isSameRun, type Desired } from "./desired";
import { CONFIG_HASH, GENERATIONS } from "./generations";
import type { Action } from "./pod-spec";
import { describeSource, JOB_FAILED, jobConditions, UNSUPPORTED } from "./status";

export interface Context {
  api: Api;
  record: Recorder;
  generation: Generation;
  requeue(key: string, delayMs: number): void;
}

const MANAGED_BY = "helmcharts.cattle.io/managed-by";
const UNMANAGED = "helmcharts.helm.cattle.io/unmanaged";
const CONTROLLER = "helm-controller";

/** A chart that never settles runs again and again. This keeps that near the real pace, and off the CPU. */
const RERUN_INTERVAL_MS = 5000;

const chartPath = ({ metadata }: HelmChart): string => paths.helmCharts(metadata.namespace, metadata.name);
const jobPath = ({ metadata }: Job): string => paths.jobs(metadata.namespace, metadata.name);

/** Takes one chart a step towards its spec. It reads from the API server, so a late watch event cannot mislead it. */
export async function reconcile(context: Context, key: string): Promise<void> {
  const { api, generation } = context;
  const [namespace, name] = key.split("/");
  const chart = await api.get<HelmChart>(paths.helmCharts(namespace, name));
  if (!chart) return;
  if (isIgnored(chart, generation)) return generation === "new" ? letGo(context, chart) : undefined;

  const { finalizer } = GENERATIONS[generation];
  const { annotations, deletionTimestamp, finalizers = [], resourceVersion } = chart.metadata;
  const hasFinalizer = finalizers.includes(finalizer);
  if (deletionTimestamp) {
    if (hasFinalizer) await uninstall(context, chart);
  } else if (hasFinalizer && (generation === "old" || annotations?.[MANAGED_BY])) {
    await install(context, chart);
  } else {
    // The watch brings the chart back after this write.
    const claim = generation === "new" && { annotations: { [MANAGED_BY]: CONTROLLER } };
    const metadata = { resourceVersion, finalizers: [...new Set([...finalizers, finalizer])], ...claim };
    await api.patch(chartPath(chart), { metadata });
  }
}

function isIgnored({ metadata: { annotations = {} }, spec }: HelmChart, generation: Generation): boolean {
  const claimedByAnother = generation === "new" && (annotations[MANAGED_BY] ?? CONTROLLER) !== CONTROLLER;
  // The schema does not require a spec.
  return !(spec?.chart || spec?.chartContent) || UNMANAGED in annotations || claimedByAnother;
}

/** A chart that it passes over generates nothing, so all that it made for the chart is pruned, under a running Helm too. */
async function letGo(context: Context, chart: HelmChart): Promise<void> {
  const { api } = context;
  const { desired } = await plan(context, chart, "install");
  if (!(await api.get(jobPath(desired.job)))) return;
  await api.delete(jobPath(desired.job));
  for (const [collection, object] of desired.supports) await api.delete(`${collection}/${object.metadata.name}`);
}

function isRefused({ spec }: HelmChart, generation: Generation): boolean {
  return generation === "new" && (spec.helmVersion || "v3") !== "v3";
}

async function install(context: Context, chart: HelmChart): Promise<void> {
  const { api, record, generation } = context;
  if (isRefused(chart, generation)) {
    if (await setStatus(context, chart, { ...chart.status, conditions: UNSUPPORTED })) {
      const message = `Unsupported Helm version ${chart.spec.helmVersion}: only v3 charts are supported`;
      await record(chart, "Warning", "UnsupportedVersion", message);
    }
    return;
  }

  // The Job is read before the release: once it is complete, the record that follows is the one that it left.
  const live = await api.get<Job>(paths.jobs(chart.metadata.namespace, `helm-install-${chart.metadata.name}`));
  const { desired, release } = await plan(context, chart, "install");
  const source = generation === "new" ? `from ${describeSource(chart.spec)} ` : "";
  const message = `Applying HelmChart ${source}using Job ${keyOf(desired.job)}${source && " "}`;
  const job = await syncJob(context, chart, desired, live, ["ApplyJob", message]);
  if (!job) return;

  const jobName = job.metadata.name;
  if (generation === "old") {
    await setStatus(context, chart, { jobName });
    return;
  }
  const failed = hasCondition(job, "Failed");
  const changed = await setStatus(context, chart, { jobName, conditions: jobConditions(keyOf(job), failed) });
  if (changed && failed) await record(chart, "Warning", "JobFailed", JOB_FAILED);

  const labels = release?.metadata.labels;
  if (hasCondition(job, "Complete") && (labels?.status !== "deployed" || labels[CONFIG_HASH] !== desired.releaseHash)) {
    const wait = Date.parse(job.metadata.creationTimestamp ?? "") + RERUN_INTERVAL_MS - Date.now();
    if (wait > 0) context.requeue(keyOf(chart), wait);
    else await api.delete(jobPath(job));
  }
}

async function uninstall(context: Context, chart: HelmChart): Promise<void> {
  const { api, record, generation } = context;
  const { name, namespace, finalizers = [], resourceVersion } = chart.metadata;
  const { desired } = await plan(context, chart, "delete");
  const jobKey = keyOf(desired.job);
  await api.delete(paths.jobs(namespace, `helm-install-${name}`));

  // No Job can be made in a namespace that is going away. Only the new generation knows to give up.
  const home = await api.get(`${paths.namespaces}/${namespace}`);
  const cannotRun = isRefused(chart, generation) || (generation === "new" && home?.metadata.deletionTimestamp);
  if (!cannotRun) {
    const live = await api.get<Job>(jobPath(desired.job));
    const message = `Uninstalling HelmChart using Job ${jobKey} `;
    const job = await syncJob(context, chart, desired, live, ["RemoveJob", message]);
    if (job && (await setStatus(context, chart, { ...chart.status, jobName: job.metadata.name }))) return;
    if (!hasCondition(job, "Complete")) return;
    await record(chart, "Normal", "RemoveJob", `Uninstalled HelmChart using Job ${jobKey}, removing resources`);
  }

  const remaining = finalizers.filter((each) => each !== GENERATIONS[generation].finalizer);
  await api.patch(chartPath(chart), { metadata: { resourceVersion, finalizers: remaining } });
  await api.delete(jobPath(desired.job));
  for (const [collection, object] of desired.supports) await api.delete(`${collection}/${object.metadata.name}`);
}

async function plan(
  { api, generation }: Context,
  chart: HelmChart,
  action: Action,
): Promise<{ desired: Desired; release?: KubeObject }> {
  const { name, namespace = "" } = chart.metadata;
  const { targetNamespace, driver, valuesSecrets = [] } = chart.spec;
  const config = (await api.get<HelmChartConfig>(paths.helmChartConfigs(namespace, name)))?.spec ?? {};
  const referencedValues: unknown[] = [];
  for (const reference of [...valuesSecrets, ...(config.valuesSecrets ?? [])]) {
    if (!reference.name || reference.ignoreUpdates) continue;
    const secret = await api.get(paths.secrets(namespace, reference.name));
    referencedValues.push(reference.keys?.map((key) => secret?.data?.[key]));
  }
  const release = await newestRecord(api, { namespace: targetNamespace || namespace, name, driver });
  const revision = revisionOf(release);
  return { desired: buildDesired({ chart, config, generation, action, referencedValues, revision }), release };
}

/** Gives the Job for the current spec, or nothing while an outdated one is on its way out. */
async function syncJob(
  { api, record }: Context,
  chart: HelmChart,
  desired: Desired,
  live: Job | undefined,
  [reason, message]: [reason: string, message: string],
): Promise<Job | undefined> {
  if (!live) {
    await record(chart, "Normal", reason, message);
    for (const [collection, object] of desired.supports) await applyObject(api, collection, object);
    return api.create<Job>(paths.jobs(chart.metadata.namespace), desired.job);
  }
  if (live.metadata.deletionTimestamp) return undefined;
  if (!isSameRun(live, desired.job)) {
    // Its successor waits until its pod is gone.
    await api.delete(jobPath(live), { propagationPolicy: "Foreground" });
    return undefined;
  }
  if (live.spec.suspend && hasCondition(live, "Suspended")) {
    await api.patch(jobPath(live), { spec: { suspend: false } });
    await record(chart, "Normal", "ResumeJob", `Resumed synced Job ${keyOf(live)}`);
  }
  return live;
}

/** Says whether the status changed. */
async function setStatus(
  { api, generation }: Context,
  chart: HelmChart,
  status: HelmChart["status"],
): Promise<boolean> {
  if (isDeepStrictEqual(chart.status, status)) return false;
  await api.patch(chartPath(chart), { status }, generation === "new" ? "status" : undefined);
  return true;
}
