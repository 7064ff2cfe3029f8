/** The parts of Kubernetes objects that the stand-ins read, as they come over the wire. */

export type Distribution = "k3s" | "rke2";

/** `new` is helm-controller v0.17.7 and `old` is v0.12.3. */
export type Generation = "new" | "old";

export type JsonObject = Record<string, unknown>;

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: {
    apiVersion: string;
    kind: string;
    name: string;
    uid?: string;
    controller?: boolean;
    blockOwnerDeletion?: boolean;
  }[];
  managedFields?: { manager: string; operation: string }[];
}

export interface KubeObject<Spec = JsonObject, Status = JsonObject> {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Spec;
  status?: Status;
  type?: string;
  data?: Record<string, string>;
}

/** Any object whose spec and status do not matter to the reader. */
export type AnyObject = KubeObject<unknown, unknown>;

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface PolicyRule {
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
  verbs: string[];
}

export interface HelmChartConfigSpec {
  valuesContent?: string;
  values?: JsonObject;
  valuesSecrets?: { name?: string; keys?: string[]; ignoreUpdates?: boolean }[];
  failurePolicy?: string;
  serverSide?: string;
  forceConflicts?: boolean;
}

export interface HelmChartSpec extends HelmChartConfigSpec {
  chart?: string;
  chartContent?: string;
  repo?: string;
  version?: string;
  targetNamespace?: string;
  createNamespace?: boolean;
  takeOwnership?: boolean;
  bootstrap?: boolean;
  set?: Record<string, string | number>;
  helmVersion?: string;
  jobImage?: string;
  timeout?: string;
  backOffLimit?: number;
  driver?: string;
  repoCA?: string;
  repoCAConfigMap?: { name: string };
  authSecret?: { name: string };
  authPassCredentials?: boolean;
  dockerRegistrySecret?: { name: string };
  insecureSkipTLSVerify?: boolean;
  plainHTTP?: boolean;
  podSecurityContext?: JsonObject;
  securityContext?: JsonObject;
}

export interface HelmChart extends KubeObject<HelmChartSpec, { jobName?: string; conditions?: Condition[] }> {
  spec: HelmChartSpec;
}

export type HelmChartConfig = KubeObject<HelmChartConfigSpec>;

export type Addon = KubeObject<{ source?: string; checksum?: string }>;

export interface VolumeSource {
  name?: string;
  secretName?: string;
  optional?: boolean;
  items?: { key: string; path: string }[];
}

export interface Volume {
  name: string;
  secret?: VolumeSource;
  configMap?: VolumeSource;
  projected?: { sources?: { secret?: VolumeSource; configMap?: VolumeSource }[] };
  hostPath?: { path: string };
  emptyDir?: { medium?: string };
}

export interface Container {
  name: string;
  image: string;
  imagePullPolicy?: string;
  command?: string[];
  args?: string[];
  env?: { name: string; value?: string }[];
  volumeMounts?: { name: string; mountPath: string }[];
  securityContext?: JsonObject;
}

export interface PodSpec {
  containers: Container[];
  volumes?: Volume[];
  restartPolicy?: string;
  hostNetwork?: boolean;
  nodeName?: string;
  nodeSelector?: Record<string, string>;
  tolerations?: { key: string; operator?: string; value?: string; effect?: string }[];
  serviceAccountName?: string;
  priorityClassName?: string;
  securityContext?: JsonObject;
}

export interface Termination {
  exitCode: number;
  reason: string;
  message?: string;
  startedAt: string;
  finishedAt: string;
}

export interface ContainerState {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: Termination;
}

export interface PodStatus {
  phase?: string;
  conditions?: Condition[];
  containerStatuses?: { name: string; restartCount: number; state: ContainerState; lastState?: ContainerState }[];
}

export interface Pod extends KubeObject<PodSpec, PodStatus> {
  spec: PodSpec;
}

export interface JobSpec {
  backoffLimit?: number;
  suspend?: boolean;
  template: { metadata: Partial<Metadata>; spec: PodSpec };
}

export interface Job extends KubeObject<JobSpec, { conditions?: Condition[] }> {
  spec: JobSpec;
}

export type ClusterNode = KubeObject<{ taints?: { key: string; effect: string }[] }, { conditions?: Condition[] }>;

export interface ClusterEvent extends KubeObject {
  involvedObject: { kind: string; name: string };
  reason: string;
  message: string;
}
