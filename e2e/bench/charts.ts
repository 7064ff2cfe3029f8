import { createServer } from "node:https";
import { type Api, type ControlPlane, type HelmChart, type Job, paths } from "@/e2e/sandbox";
import { ignoreStatus } from "@/e2e/sandbox/api";
import { buildDesired } from "@/e2e/sandbox/helm-controller/desired";
import { jobConditions } from "@/e2e/sandbox/helm-controller/status";
import { NODE_NAME, timestamp } from "@/e2e/sandbox/support/objects";
import { listen, LOOPBACK } from "@/e2e/sandbox/support/ports";
import pLimit from "p-limit";
import { releaseRecord, SHARED_CONFIG_MAPS, VALUES } from "./release";

/** Writes charts straight into a bare API server, with all that their controllers would have made. */

/** `unpullable` is told by its pod's status alone; `crashing` takes its log. */
export type Condition = "healthy" | "unpullable" | "crashing";

export interface Kubelet {
  /** While true, it takes requests for logs and never answers. */
  isHanging: boolean;
  close(): Promise<void>;
}

export const HOME = "kube-system";
export const TARGET = "apps";
const WRITES_AT_ONCE = 16;
const TRACE = `${"+ [[ -n '' ]]\n".repeat(200)}+ helm upgrade --namespace apps --version 1.0.0 web web/web\n`;
const ERROR = `Error: UPGRADE FAILED: chart "web" matching 1.0.0 not found in web index. (try 'helm repo update'): no chart version found for web-1.0.0
`;

export const VALUES_CONTENT = `replicaCount: ${VALUES.replicaCount}\nimage:\n  tag: ${VALUES.image.tag}\nservice:\n  port: ${VALUES.service.port}\n`;

/** The pods whose logs end in an error. */
const crashingPods = new Set<string>();

const podNameOf = (chart: string): string => `helm-install-${chart}-x7k2p`;

export function namesOf(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `chart-${String(index).padStart(5, "0")}`);
}

export async function forEach<Item>(items: Iterable<Item>, act: (item: Item) => Promise<unknown>): Promise<void> {
  await pLimit(WRITES_AT_ONCE).map(items, act);
}

function addConfigMaps(api: Api, namespace: string): Promise<void> {
  return forEach(SHARED_CONFIG_MAPS, (one) => api.create(paths.configMaps(namespace), one).catch(ignoreStatus(409)));
}

/** Adds the target namespace, and a ready Node whose kubelet serves logs. */
export async function prepareCluster({ api, certPem, keyPem }: ControlPlane): Promise<Kubelet> {
  const server = createServer({ cert: certPem, key: keyPem }, ({ url = "" }, response) => {
    if (!kubelet.isHanging) response.end(crashingPods.has(url.split("/")[3] ?? "") ? TRACE + ERROR : TRACE);
  });
  const { port, close } = await listen(server);
  const kubelet: Kubelet = { isHanging: false, close };
  await api.create(paths.namespaces, { metadata: { name: TARGET } });
  await addConfigMaps(api, TARGET);
  await api.create(paths.nodes, {
    metadata: { name: NODE_NAME, labels: { "kubernetes.io/os": "linux" } },
    status: {
      addresses: [{ type: "InternalIP", address: LOOPBACK }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      conditions: [{ type: "Ready", status: "True" }],
    },
  });
  // Admission taints a new Node, and no controller is here to undo that.
  await api.patch(`${paths.nodes}/${NODE_NAME}`, { spec: { taints: null } });
  return kubelet;
}

export function setPod(api: Api, chart: string, condition: Condition, namespace = HOME): Promise<unknown> {
  const image = "rancher/klipper-helm:v0.13.3-build20260727";
  const ended = (exitCode: number, reason: string): object => ({
    terminated: { exitCode, reason, startedAt: timestamp(), finishedAt: timestamp() },
  });
  const message = `Back-off pulling image "${image}": ErrImagePull: failed to resolve reference "${image}": not found`;
  const [phase, container] = (
    {
      healthy: ["Succeeded", { state: ended(0, "Completed") }],
      unpullable: ["Pending", { state: { waiting: { reason: "ImagePullBackOff", message } } }],
      crashing: [
        "Running",
        { state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: ended(1, "Error"), restartCount: 3 },
      ],
    } as const
  )[condition];
  crashingPods[condition === "crashing" ? "add" : "delete"](podNameOf(chart));
  const status = {
    phase,
    conditions: [{ type: "PodScheduled", status: "True", lastTransitionTime: timestamp() }],
    containerStatuses: [{ name: "helm", image, imageID: "", ready: false, restartCount: 0, ...container }],
  };
  return api.patch(paths.pods(namespace, podNameOf(chart)), { status }, "status");
}

export function setReady(api: Api, chart: string, isReady: boolean, namespace = TARGET): Promise<unknown> {
  const ready = Number(isReady);
  const status = {
    observedGeneration: 1,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: ready,
    availableReplicas: ready,
  };
  return api.patch(paths.deployments(namespace, chart), { status }, "status");
}

/** The values that the chart's release was made with, or none. */
export function setValues(api: Api, chart: string, hasValues: boolean): Promise<unknown> {
  return api.patch(paths.helmCharts(HOME, chart), { spec: { valuesContent: hasValues ? VALUES_CONTENT : null } });
}

export function completeJob(api: Api, chart: string, namespace = HOME): Promise<unknown> {
  const now = timestamp();
  const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({
    type,
    status: "True",
    lastTransitionTime: now,
  }));
  const status = { startTime: now, completionTime: now, succeeded: 1, conditions };
  return api.patch(paths.jobs(namespace, `helm-install-${chart}`), { status }, "status");
}

async function addRun(api: Api, chart: HelmChart, condition: Condition): Promise<void> {
  const { name, namespace } = chart.metadata;
  const input = { chart, config: {}, generation: "new", action: "install", revision: 3 } as const;
  const { job: desired } = buildDesired({ ...input, referencedValues: [] });
  const job = await api.create<Job>(paths.jobs(namespace), { ...desired, spec: { ...desired.spec, suspend: false } });
  const owner = { apiVersion: "batch/v1", kind: "Job", name: job.metadata.name, uid: job.metadata.uid };
  await api.create(paths.pods(namespace), {
    metadata: { ...job.spec.template.metadata, name: podNameOf(name), ownerReferences: [owner] },
    spec: { ...job.spec.template.spec, nodeName: NODE_NAME },
  });
  await setPod(api, name, condition, namespace);
  if (condition === "healthy") await completeJob(api, name, namespace);
}

async function addRelease(api: Api, name: string, namespace: string): Promise<void> {
  for (const version of [1, 2, 3])
    await api.create(
      paths.secrets(namespace),
      releaseRecord(namespace, name, version, version < 3 ? "superseded" : "deployed"),
    );
  await addDeployment(api, name, namespace);
}

export async function addDeployment(api: Api, name: string, namespace: string): Promise<void> {
  const labels = { app: name };
  await api.create(paths.deployments(namespace), {
    metadata: {
      name,
      labels: { ...labels, "app.kubernetes.io/managed-by": "Helm" },
      annotations: { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace },
    },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: "web", image: "registry.example.test/web:1.4.2" }] },
      },
    },
  });
  await setReady(api, name, true, namespace);
}

/** A HelmChart with its Job and pod. */
export async function addHelmChart(
  api: Api,
  name: string,
  spec: object,
  condition: Condition = "healthy",
  namespace = HOME,
): Promise<void> {
  const chart = await api.create<HelmChart>(paths.helmCharts(namespace), {
    apiVersion: "helm.cattle.io/v1",
    kind: "HelmChart",
    metadata: { name },
    spec: { repo: "https://charts.example.test", chart: "web", version: "1.0.0", targetNamespace: TARGET, ...spec },
  });
  const jobName = `helm-install-${name}`;
  const status = { jobName, conditions: jobConditions(`${namespace}/${jobName}`, false) };
  await api.patch(paths.helmCharts(namespace, name), { status }, "status");
  await addRun(api, chart, condition);
}

/** A chart with its Job, pod, Deployment and three release records. Outside kube-system, they share its namespace. */
export async function addChart(
  api: Api,
  name: string,
  condition: Condition = "healthy",
  namespace = HOME,
  valuesContent?: string,
): Promise<void> {
  const targetNamespace = namespace === HOME ? TARGET : namespace;
  await addHelmChart(api, name, { targetNamespace, valuesContent }, condition, namespace);
  if (targetNamespace !== TARGET) await addConfigMaps(api, targetNamespace);
  await addRelease(api, name, targetNamespace);
  // A release that is newer than the crash, by the turn of a second, would mean that its cause is gone.
  if (condition === "crashing") await setPod(api, name, condition, namespace);
}
