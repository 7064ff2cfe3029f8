import type { Api } from "./api";
import { hasCondition, paths } from "./support/objects";
import { newestRecord } from "./support/releases";
import type { ClusterEvent, HelmChart, Job, Pod } from "./types";

// These are questions about a chart in kube-system, to use with `waitFor`.
const NAMESPACE = "kube-system";

/** The pod of the chart's current install Job. The pod of a Job that was replaced can linger, and does not count. */
export async function installPod(api: Api, chart: string): Promise<Pod | undefined> {
  const job = await api.get<Job>(paths.jobs(NAMESPACE, `helm-install-${chart}`));
  if (!job) return undefined;
  const pods = await api.list<Pod>(`${paths.pods(NAMESPACE)}?labelSelector=controller-uid%3D${job.metadata.uid}`);
  return pods.find(({ metadata }) => !metadata.deletionTimestamp);
}

/** Why the install pod's container waits, such as `CrashLoopBackOff`. */
export async function waitingReason(api: Api, chart: string): Promise<string | undefined> {
  return (await installPod(api, chart))?.status?.containerStatuses?.[0]?.state.waiting?.reason;
}

/** The status of the newest release record, such as `deployed`. */
export async function releaseStatus(api: Api, chart: string): Promise<string | undefined> {
  const { spec } = (await api.get<HelmChart>(paths.helmCharts(NAMESPACE, chart))) ?? {};
  const release = { namespace: spec?.targetNamespace || NAMESPACE, name: chart, driver: spec?.driver };
  return (await newestRecord(api, release))?.metadata.labels?.status;
}

/** Whether the install Job is complete and the release deployed. Just after an edit, that may still be the last run. */
export async function isInstalled(api: Api, chart: string): Promise<boolean> {
  const job = await api.get<Job>(paths.jobs(NAMESPACE, `helm-install-${chart}`));
  return hasCondition(job, "Complete") && (await releaseStatus(api, chart)) === "deployed";
}

/** The Events about the objects in kube-system that have this name. */
export function eventsAbout(api: Api, name: string): Promise<ClusterEvent[]> {
  return api.list(`${paths.events(NAMESPACE)}?fieldSelector=involvedObject.name%3D${name}`);
}
