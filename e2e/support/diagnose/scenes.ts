import type { JsonMap } from "@/lib/kube/types";
import {
  addon,
  ago,
  chart,
  condition,
  created,
  event,
  jobOf,
  node,
  object,
  ofAddon,
  ofRelease,
  POD,
  pod,
  podOf,
  type Raw,
  record,
  type RecordOptions,
  workload,
} from "./objects";

/** Situations that many rules need. Of two objects with one name, the later counts. */

export interface LogFile {
  path: string;
  text: string;
}
export type Scene = Raw | LogFile | Scene[];

export const JOB = jobOf(chart());
export const INSTALL_POD = podOf(JOB);
export const COMPLETE: JsonMap = {
  status: { completionTime: ago(20), conditions: [{ type: "Complete", status: "True" }] },
};
export const GAVE_UP = condition("Failed", "True", { message: "Job has reached the specified backoff limit" });
export const LOST = "unable to retrieve container logs for containerd://0123";

export function logOf({ metadata }: Raw, text: string, previous = false): LogFile {
  return { path: `logs/${metadata.namespace}/${metadata.name}/helm${previous ? ".previous" : ""}.log`, text };
}

/** A shell trace around what Helm printed. */
export function traced(output: string): string {
  return `set +v -x\n++ helm status web\nError: release: not found\n+ helm install web\n${output}\n+ exit\n`;
}

/** A chart with its Job, and a pod in this state. */
export function run(owner: Raw, state: JsonMap, log?: string, job: JsonMap = {}): Scene {
  const ownJob = jobOf(owner, job);
  const ownPod = podOf(ownJob, state);
  return [owner, ownJob, ownPod, log === undefined ? [] : logOf(ownPod, log)];
}

/** A crash loop on this error of Helm's. */
export function failing(error: string, owner = chart()): Scene {
  return run(
    owner,
    POD.crashing(),
    traced(error.startsWith("Error: ") ? error : `Error: INSTALLATION FAILED: ${error}`),
  );
}

/** `helm repo add` fails for this reason. */
export function failingRepo(reason: string, owner = chart()): Scene {
  return failing(
    `Error: looks like "https://charts.example.test" is not a valid chart repository or cannot be reached: ${reason}`,
    owner,
  );
}
export const GET_INDEX = 'Get "https://charts.example.test/index.yaml":';

/** An upgrade failed with this error, and under abort only the record still says so. */
export function aborted(error: string, options: RecordOptions = {}): Scene {
  const owner = chart({ failurePolicy: "abort", driver: options.kind === "ConfigMap" ? "configmap" : null });
  return [
    run(
      owner,
      POD.crashing(),
      traced("Release status is 'failed' and failure policy is 'abort'; waiting for operator intervention"),
    ),
    record(1, "deployed", { kind: options.kind }),
    record(2, "failed", { minutes: 10, description: `Upgrade "web" failed: ${error}`, ...options }),
  ];
}

export function installed(owner = chart(), options: RecordOptions = {}): Scene {
  const { name } = owner.metadata;
  return [
    run(owner, POD.done(), undefined, COMPLETE),
    record(1, "deployed", { name, ...options }),
    workload("Deployment", name, true, ofRelease(name)),
  ];
}

/** Installed, with a workload whose one pod is in this state. */
export function unready(kind: string, state: JsonMap, minutes = 3, owner = chart()): Scene {
  const { name } = owner.metadata;
  return [
    installed(owner),
    workload(kind, name, false, ofRelease(name), created(minutes)),
    pod(name, state, created(minutes)),
  ];
}

/** Revisions a few seconds apart, up to just now. */
export function revisions(statuses: string[], description = "", minutes = 0.1): Scene {
  return statuses.map((status, i) =>
    record(i + 1, status, { description, minutes: minutes + (statuses.length - i) / 10 }),
  );
}

/** Jobs that completed this many minutes ago and are gone. */
export function earlierRuns(...minutes: number[]): Scene {
  return minutes.map((time) =>
    event(JOB, "Completed", "Job completed", time, { involvedObject: { uid: `run-${time}` } }),
  );
}

export const JOB_IMAGE = "registry.example.test/rancher/klipper-helm:v0.13.3";
export const HEAD_MANIFEST =
  'failed to do request: Head "https://registry.example.test/v2/rancher/klipper-helm/manifests/v0.13.3":';

function pullError(reason: string): string {
  return `failed to pull and unpack image "${JOB_IMAGE}": failed to resolve reference "${JOB_IMAGE}": ${reason}`;
}

export function pulling(reason: string): Scene {
  return run(chart({ jobImage: JOB_IMAGE }), POD.waiting("ErrImagePull", pullError(reason)));
}

/** An older kubelet between two pulls, when only an Event has the reason. */
export function backingOff(reason?: string): Scene {
  return [
    run(chart({ jobImage: JOB_IMAGE }), POD.waiting("ImagePullBackOff", `Back-off pulling image "${JOB_IMAGE}"`)),
    reason ? event(INSTALL_POD, "Failed", `Failed to pull image "${JOB_IMAGE}": ${pullError(reason)}`) : [],
  ];
}

export function fileFailed(reason: string, error: string, file = addon("site"), minutes = 1): Scene {
  return [file, event(file, reason, `Manifest at "/manifests/${file.metadata.name}.yaml" failed: ${error}`, minutes)];
}

export function nodeWithoutCni(name = "server-1", taints: string[] = []): Raw {
  const message = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady";
  return node(name, ["node.kubernetes.io/not-ready:NoSchedule", ...taints], condition("Ready", "False", { message }));
}
export const CLOUD_TAINT = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule";
export const CNI_FILES = {
  "templates/agent.yaml": "apiVersion: apps/v1\nkind: DaemonSet\nspec:\n  hostPath: {path: /etc/cni/net.d}\n",
};
const DNS_PODS = { spec: { template: { metadata: { labels: { "k8s-app": "kube-dns" } } } } };

export function coreDns(isReady: boolean): Scene {
  return [
    addon("coredns", ["Deployment"]),
    workload("Deployment", "coredns", isReady, ofAddon("coredns"), DNS_PODS),
    isReady ? [] : pod("coredns", POD.crashing()),
  ];
}

/** The Service of a webhook that the release `guard` installed, and the error for calling it. */
export const GUARD_SERVICE = object("v1", "Service", "guard", ofRelease("guard"));
export const GUARD_SILENT =
  'Internal error occurred: failed calling webhook "check.guard.test": failed to call webhook: Post "https://guard.kube-system.svc:443/?timeout=10s": no endpoints available for service "guard"';

/** The CRD of a controller that knows only these fields. */
export function oldCrd(...fields: string[]): Raw {
  const spec = { properties: Object.fromEntries(fields.map((field) => [field, {}])) };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "/helmcharts.helm.cattle.io", {
    spec: { versions: [{ name: "v1", schema: { openAPIV3Schema: { properties: { spec } } } }] },
  });
}
