import { encodeRelease, toBase64 } from "@/lib/helm/record";
import { writeTarGz } from "@/lib/helm/tar";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import type { Json, JsonMap } from "@/lib/kube/types";

/** Raw objects as the API server gives them. Times are minutes before NOW; `more` is a merge patch. */

const NOW = Date.parse("2026-03-01T12:00:00Z");
export const SYSTEM = "kube-system";

export type Raw = JsonMap & { kind: string; metadata: JsonMap & { name: string; namespace: string } };

export function ago(minutes: number): string {
  return new Date(NOW - minutes * 60_000).toISOString();
}

export function patched(base: JsonMap, ...patches: JsonMap[]): Raw {
  return patches.reduce(applyMergePatch, base) as Raw;
}

/** `path` is `namespace/name`, `/name` for a cluster-scoped object, or a bare name in kube-system. */
export function object(apiVersion: string, kind: string, path: string, ...more: JsonMap[]): Raw {
  const [name = "", namespace = SYSTEM] = path.split("/").reverse();
  const metadata = { name, ...(namespace && { namespace }), uid: `${kind}-${name}`, generation: 1 };
  return patched({ apiVersion, kind, metadata }, created(30), ...more);
}

export function created(minutes: number): JsonMap {
  return { metadata: { creationTimestamp: ago(minutes) } };
}

export function edited(minutes: number): JsonMap {
  return { metadata: { managedFields: [{ manager: "kubectl", time: ago(minutes), fieldsV1: { "f:spec": {} } }] } };
}

export function annotated(annotations: JsonMap): JsonMap {
  return { metadata: { annotations } };
}

export function ofAddon(name: string): JsonMap {
  return annotated({
    "objectset.rio.cattle.io/owner-gvk": "k3s.cattle.io/v1, Kind=Addon",
    "objectset.rio.cattle.io/owner-name": name,
  });
}

export function ofRelease(name: string, namespace = SYSTEM): JsonMap {
  return annotated({ "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace });
}

export function declaring(spec: JsonMap): JsonMap {
  return annotated({ "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec }) });
}

export function deleted(minutes: number, finalizer = "wrangler.cattle.io/on-helm-chart-remove"): JsonMap {
  return { metadata: { deletionTimestamp: ago(minutes), finalizers: [finalizer] } };
}

export function condition(type: string, status: string, more: JsonMap = {}): JsonMap {
  return { status: { conditions: [{ type, status, ...more }] } };
}

export const UNMANAGED = annotated({ "helmcharts.helm.cattle.io/unmanaged": "false" });
export const OCI = { repo: null, chart: "oci://registry.example.test/charts/web" };

export function named(name: string, spec: JsonMap = {}, ...more: JsonMap[]): Raw {
  const source = { spec: { repo: "https://charts.example.test", chart: name } };
  return object("helm.cattle.io/v1", "HelmChart", name, source, { spec }, edited(30), ...more);
}

/** The chart that most tests are about. */
export function chart(spec: JsonMap = {}, ...more: JsonMap[]): Raw {
  return named("web", spec, ...more);
}

export function config(spec: JsonMap, path = "web", ...more: JsonMap[]): Raw {
  return object("helm.cattle.io/v1", "HelmChartConfig", path, { spec }, edited(30), ...more);
}

export function archive(name: string, files: Record<string, string> = {}): string {
  const all = { "Chart.yaml": `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`, ...files };
  const entries = Object.entries(all).map(([path, text]) => [`${name}/${path}`, Buffer.from(text)] as const);
  return writeTarGz(new Map(entries)).toString("base64");
}

export function inline(chartContent: string): JsonMap {
  return { repo: null, chart: null, chartContent };
}

/** With `kinds` it has been applied, and held those. */
export function addon(name: string, kinds?: string[], ...more: JsonMap[]): Raw {
  const spec = { source: `/var/lib/rancher/k3s/server/manifests/${name}.yaml`, checksum: kinds ? "c0ffee" : "" };
  const gvks = kinds?.map((kind) => `group/v1, Kind=${kind}`).join(";") ?? null;
  return object("k3s.cattle.io/v1", "Addon", name, { spec }, annotated({ "addon.k3s.cattle.io/gvks": gvks }), ...more);
}

/** Each taint is `key[=value]:Effect`. */
export function node(name = "server-1", taints: string[] = [], ...more: JsonMap[]): Raw {
  const labels = { "kubernetes.io/os": "linux", "node-role.kubernetes.io/control-plane": "true" };
  const parsed = taints.map((taint) => {
    const [, key = "", value = "", effect = ""] = /^([^=:]+)=?([^:]*):(\w+)$/.exec(taint) ?? [];
    return { key, value, effect };
  });
  const body = {
    metadata: { labels },
    spec: { taints: parsed },
    status: { nodeInfo: { kubeletVersion: "v1.34.3+k3s1" } },
  };
  return object("v1", "Node", `/${name}`, body, condition("Ready", "True"), ...more);
}

/** A node that k3s started with these arguments. */
export function startedWith(name: string, args: string, ...more: JsonMap[]): Raw {
  const words = args.split(" ");
  const labels: JsonMap = words[0] === "agent" ? { "node-role.kubernetes.io/control-plane": null } : {};
  return node(name, [], annotated({ "k3s.io/node-args": JSON.stringify(words) }), { metadata: { labels } }, ...more);
}

export function event(about: Raw, reason: string, message: string, minutes = 1, more: JsonMap = {}): Raw {
  const { name, namespace, uid = null } = about.metadata;
  const type = /Failed|NotReady|Unhealthy/.test(reason) ? "Warning" : "Normal";
  const involvedObject = { kind: about.kind, name, namespace, uid };
  const body = { involvedObject, type, reason, message, lastTimestamp: ago(minutes), source: { host: "server-1" } };
  return object("v1", "Event", `${namespace}/${name}.${reason}.${minutes}`, body, more);
}

export interface RecordOptions {
  name?: string;
  namespace?: string;
  kind?: "Secret" | "ConfigMap";
  minutes?: number;
  description?: string;
  values?: JsonMap;
  templates?: string;
  /** A merge patch on the release's body. */
  body?: JsonMap;
}

export function record(revision: number, status: string, options: RecordOptions = {}): Raw {
  const { name = "web", namespace = SYSTEM, kind = "Secret", minutes = 20, description = "", values = {} } = options;
  const templates = [{ name: "templates/all.yaml", data: toBase64(options.templates ?? "") }];
  const base = { info: { status, description }, chart: { metadata: { name, version: "1.0.0" }, values, templates } };
  const release = encodeRelease({ ...applyMergePatch(base, options.body ?? {}), name }, kind);
  const labels = { owner: "helm", name, status, version: String(revision) };
  const path = `${namespace}/sh.helm.release.v1.${name}.v${revision}`;
  return object("v1", kind, path, { metadata: { labels }, data: { release } }, created(minutes));
}

export function workload(kind: string, name: string, isReady: boolean, ...more: JsonMap[]): Raw {
  const ready = Number(isReady);
  const status: JsonMap =
    kind === "DaemonSet"
      ? { desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: ready }
      : { replicas: 1, updatedReplicas: 1, readyReplicas: ready };
  const spec = { replicas: 1, selector: { matchLabels: { app: name } } };
  return object("apps/v1", kind, name, { spec, status: { ...status, observedGeneration: 1 } }, ...more);
}

/** It selects the pods of the workload of the same name. */
export function service(path: string, ...more: JsonMap[]): Raw {
  const spec = { selector: { app: path.split("/").at(-1) ?? "" }, ports: [{ port: 443 }] };
  return object("v1", "Service", path, { spec }, ...more);
}

/** A ready pod of the workload of this name, on a node. */
export function readyPod(app: string, nodeName: string, minutes = 20): Raw {
  return pod(app, { spec: { nodeName } }, condition("Ready", "True", { lastTransitionTime: ago(minutes) }));
}

/** Patches that put a pod into a state. */
export const POD = {
  unscheduled: (message = "0/1 nodes are available: 1 node(s) had untolerated taint(s)."): JsonMap => ({
    spec: { nodeName: null },
    status: { phase: "Pending", conditions: [{ type: "PodScheduled", status: "False", message }] },
  }),
  container: (phase: string, status: JsonMap): JsonMap => ({
    status: { phase, containerStatuses: [{ name: "helm", ...status }] },
  }),
  waiting: (reason: string, message = ""): JsonMap =>
    POD.container("Pending", { state: { waiting: { reason, message } } }),
  running: (minutes: number, lastState: Json = {}): JsonMap =>
    POD.container("Running", { state: { running: { startedAt: ago(minutes) } }, lastState }),
  crashing: (exit: JsonMap = {}): JsonMap =>
    POD.container("Running", {
      restartCount: 4,
      state: { waiting: { reason: "CrashLoopBackOff" } },
      lastState: exited(1, exit),
    }),
  done: (message = ""): JsonMap => POD.container("Succeeded", { state: exited(0, { message }) }),
};

export function exited(exitCode: number, more: JsonMap = {}): JsonMap {
  return { terminated: { exitCode, startedAt: ago(1.1), finishedAt: ago(1), ...more } };
}

/** A pod of the workload of this name. */
export function pod(app: string, ...more: JsonMap[]): Raw {
  const spec = { nodeName: "server-1", containers: [{ name: "helm", image: "registry.example.test/app:1.0" }] };
  return object("v1", "Pod", `${app}-x1`, { metadata: { labels: { app } }, spec }, ...more);
}

export function jobOf(owner: Raw, ...more: JsonMap[]): Raw {
  const { name, namespace, deletionTimestamp } = owner.metadata;
  const { jobImage, bootstrap = false, version = "" } = owner.spec as JsonMap;
  const container = {
    name: "helm",
    image: jobImage ?? "rancher/klipper-helm:v0.13.3",
    env: [{ name: "VERSION", value: version }],
  };
  const body = {
    metadata: { labels: { "helmcharts.helm.cattle.io/chart": name } },
    spec: { template: { spec: { containers: [container], hostNetwork: bootstrap } } },
  };
  return object(
    "batch/v1",
    "Job",
    `${namespace}/helm-${deletionTimestamp ? "delete" : "install"}-${name}`,
    body,
    created(25),
    ...more,
  );
}

export function podOf(job: Raw, ...more: JsonMap[]): Raw {
  const { name, namespace, uid = null, labels = null, creationTimestamp = null } = job.metadata;
  const metadata = { labels, creationTimestamp, ownerReferences: [{ kind: "Job", name, uid }] };
  const template = (job.spec as JsonMap).template as JsonMap;
  return object(
    "v1",
    "Pod",
    `${namespace}/${name}-x1`,
    template,
    { metadata, spec: { nodeName: "server-1" } },
    ...more,
  );
}
