/** The parts of Kubernetes objects that Refloat reads. Objects stay plain JSON; unknown fields pass through. */

export type Json = string | number | boolean | null | Json[] | JsonMap;
export interface JsonMap {
  [key: string]: Json;
}
export type Labels = Record<string, string>;

export interface OwnerReference {
  apiVersion?: string;
  kind: string;
  name: string;
  uid?: string;
}

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: JsonMap;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFields[];
}

/** What a chart or workload does for the cluster, where other things depend on it. */
export type Role = "cni" | "dns" | "cloud";

/** What a chart holds, read from its archive or its release. */
export interface ChartContents {
  name: string;
  version: string;
  roles: Role[];
  /** `Kind.group` of each CRD that it installs. */
  crds: string[];
  /** CRDs under templates/ are deleted by an uninstall; those under crds/ are not. */
  hasTemplatedCrds: boolean;
  hasVolumes: boolean;
}

/** What the cache keeps in place of the bulky or secret parts of an object. */
export interface Facts {
  /** When someone last wrote to the spec, in epoch milliseconds. */
  specChangedAt?: number;
  /** The spec keys that the manifest file or `kubectl apply` set, dropped ones included. */
  declaredKeys?: string[];
  /** Addons that owned this object before its present owner, oldest first. */
  formerOwners?: string[];
  archive?: { encodedBytes: number; contents?: ChartContents; error?: string };
  roles?: Role[];
  /** Changes whenever a manager other than Helm writes to it; absent if none has. */
  rivalry?: string;
  /** The Secrets that a workload's pods read. */
  secretNames?: string[];
  /** Its fields do not have the types that the API gives them. Only a hand-edited snapshot has such objects. */
  isDamaged?: boolean;
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  facts?: Facts;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  lastUpdateTime?: string;
}

export interface Addon extends KubeObject {
  spec?: { source?: string; checksum?: string };
}

export interface ValuesSecret {
  name?: string;
  keys?: string[];
  ignoreUpdates?: boolean;
}

export interface HelmChartConfigSpec {
  valuesContent?: string;
  values?: Json;
  valuesSecrets?: ValuesSecret[];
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
  bootstrap?: boolean;
  jobImage?: string;
  helmVersion?: string;
  timeout?: string;
  driver?: string;
  set?: Record<string, string | number>;
  repoCA?: string;
  repoCAConfigMap?: { name?: string };
  authSecret?: { name?: string };
  dockerRegistrySecret?: { name?: string };
  insecureSkipTLSVerify?: boolean;
  plainHTTP?: boolean;
  takeOwnership?: boolean;
}

export interface HelmChart extends KubeObject {
  spec?: HelmChartSpec;
  status?: { jobName?: string; conditions?: Condition[] };
}

export interface HelmChartConfig extends KubeObject {
  spec?: HelmChartConfigSpec;
}

/** Amounts by resource name, such as `memory: 1Gi`. */
export type Quantities = Record<string, string>;

export interface KeyReference {
  name?: string;
  key?: string;
  optional?: boolean;
}

export interface Probe {
  httpGet?: { path?: string; port?: number | string; scheme?: string };
  tcpSocket?: { port?: number | string };
  grpc?: { port?: number };
  exec?: { command?: string[] };
  initialDelaySeconds?: number;
  periodSeconds?: number;
  timeoutSeconds?: number;
  failureThreshold?: number;
}

export interface SecurityContext {
  runAsUser?: number;
  runAsGroup?: number;
  runAsNonRoot?: boolean;
  fsGroup?: number;
  readOnlyRootFilesystem?: boolean;
  privileged?: boolean;
  capabilities?: { add?: string[]; drop?: string[] };
  sysctls?: { name: string }[];
}

export interface Container {
  name: string;
  image?: string;
  imagePullPolicy?: string;
  command?: string[];
  args?: string[];
  env?: { name: string; value?: string; valueFrom?: { secretKeyRef?: KeyReference; configMapKeyRef?: KeyReference } }[];
  envFrom?: { secretRef?: KeyReference; configMapRef?: KeyReference }[];
  ports?: { name?: string; containerPort?: number; hostPort?: number; hostIP?: string; protocol?: string }[];
  resources?: { requests?: Quantities; limits?: Quantities };
  volumeMounts?: { name: string; mountPath: string; subPath?: string; readOnly?: boolean }[];
  livenessProbe?: Probe;
  readinessProbe?: Probe;
  startupProbe?: Probe;
  securityContext?: SecurityContext;
  /** `Always` makes an init container a sidecar. */
  restartPolicy?: string;
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

export interface KeysVolume {
  name?: string;
  secretName?: string;
  items?: { key: string }[];
  optional?: boolean;
}

export interface Volume {
  name?: string;
  hostPath?: { path?: string; type?: string };
  persistentVolumeClaim?: { claimName?: string };
  secret?: KeysVolume;
  configMap?: KeysVolume;
  projected?: { sources?: { secret?: KeysVolume; configMap?: KeysVolume }[] };
  emptyDir?: { sizeLimit?: string };
  nfs?: { server?: string; path?: string };
  ephemeral?: object;
}

export interface NodeSelector {
  nodeSelectorTerms?: { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[];
}

export interface PodAffinityTerm {
  labelSelector?: LabelSelector;
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
  topologyKey: string;
}

export interface PodSpec {
  containers?: Container[];
  initContainers?: Container[];
  nodeName?: string;
  nodeSelector?: Labels;
  tolerations?: Toleration[];
  affinity?: {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector };
    podAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[] };
    podAntiAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[] };
  };
  topologySpreadConstraints?: (PodAffinityTerm & {
    maxSkew?: number;
    minDomains?: number;
    whenUnsatisfiable?: string;
  })[];
  dnsPolicy?: string;
  schedulerName?: string;
  schedulingGates?: { name: string }[];
  runtimeClassName?: string;
  imagePullSecrets?: { name?: string }[];
  securityContext?: SecurityContext;
  hostNetwork?: boolean;
  volumes?: Volume[];
}

export interface PodTemplate {
  metadata?: { labels?: Labels; annotations?: Labels };
  spec?: PodSpec;
}

export interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: { exitCode: number; reason?: string; message?: string; startedAt?: string; finishedAt?: string };
}

export interface ContainerStatus {
  name: string;
  ready?: boolean;
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  spec?: PodSpec;
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    conditions?: Condition[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

export interface Job extends KubeObject {
  spec?: { suspend?: boolean; template?: PodTemplate };
  status?: { active?: number; succeeded?: number; completionTime?: string; conditions?: Condition[] };
}

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

export interface RolloutStrategy {
  type?: string;
  rollingUpdate?: { partition?: number; maxSurge?: number | string; maxUnavailable?: number | string };
}

/** A Deployment, DaemonSet or StatefulSet. */
export interface Workload extends KubeObject {
  spec?: {
    replicas?: number;
    paused?: boolean;
    progressDeadlineSeconds?: number;
    selector?: LabelSelector;
    template?: PodTemplate;
    strategy?: RolloutStrategy;
    updateStrategy?: RolloutStrategy;
    volumeClaimTemplates?: { metadata?: { name?: string } }[];
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    readyReplicas?: number;
    updatedReplicas?: number;
    desiredNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberReady?: number;
    updateRevision?: string;
    conditions?: Condition[];
  };
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface KubeNode extends KubeObject {
  spec?: { taints?: Taint[]; unschedulable?: boolean; podCIDR?: string };
  status?: {
    conditions?: Condition[];
    allocatable?: Quantities;
    addresses?: { type: string; address: string }[];
    nodeInfo?: {
      kubeletVersion?: string;
      architecture?: string;
      osImage?: string;
      kernelVersion?: string;
      containerRuntimeVersion?: string;
    };
  };
}

export interface KubeEvent extends KubeObject {
  involvedObject?: { kind?: string; namespace?: string; name?: string; uid?: string; fieldPath?: string };
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { count?: number; lastObservedTime?: string };
  source?: { component?: string; host?: string };
}

/** A Secret or ConfigMap. */
export interface DataObject extends KubeObject {
  type?: string;
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

export interface Service extends KubeObject {
  spec?: {
    type?: string;
    selector?: Labels;
    clusterIP?: string;
    externalIPs?: string[];
    loadBalancerIP?: string;
    loadBalancerClass?: string;
    ports?: { name?: string; port: number; protocol?: string; targetPort?: number | string; nodePort?: number }[];
  };
  status?: { loadBalancer?: { ingress?: { ip?: string; hostname?: string }[] }; conditions?: Condition[] };
}

export interface EndpointSlice extends KubeObject {
  endpoints?: { addresses?: string[]; nodeName?: string; conditions?: { ready?: boolean } }[] | null;
  ports?: { port?: number }[] | null;
}

export interface ApiService extends KubeObject {
  spec?: { service?: { namespace: string; name: string; port?: number } };
  status?: { conditions?: Condition[] };
}

export interface Claim extends KubeObject {
  spec?: {
    storageClassName?: string;
    volumeName?: string;
    volumeMode?: string;
    accessModes?: string[];
    resources?: { requests?: Quantities };
    selector?: LabelSelector;
  };
  status?: { phase?: string };
}

export interface PersistentVolume extends KubeObject {
  spec?: {
    storageClassName?: string;
    accessModes?: string[];
    capacity?: Quantities;
    claimRef?: { namespace?: string; name?: string; uid?: string };
    nodeAffinity?: { required?: NodeSelector };
    csi?: { driver?: string };
    hostPath?: { path?: string };
    nfs?: { server?: string; path?: string };
  };
  status?: { phase?: string };
}

export interface StorageClass extends KubeObject {
  provisioner?: string;
  volumeBindingMode?: string;
}

export interface CsiNode extends KubeObject {
  spec?: { drivers?: { name: string }[] | null };
}

export interface ResourceQuota extends KubeObject {
  status?: { hard?: Quantities; used?: Quantities };
}

/** The subset of OpenAPI that CRDs use. */
export interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  required?: string[];
  enum?: Json[];
  default?: Json;
  format?: string;
  nullable?: boolean;
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
}

export interface CustomResourceDefinition extends KubeObject {
  spec?: { versions?: { name: string; schema?: { openAPIV3Schema?: Schema } }[] };
}

export interface WebhookConfiguration extends KubeObject {
  webhooks?: { name: string; clientConfig?: { service?: { namespace: string; name: string } } }[];
}
