import { isMap } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";

/** The settings of a KubeletConfiguration, and the flags that set the same things. */

export interface Setting {
  /** Dotted where it is nested: `maxPods`, `authorization.mode`. */
  name: string;
  value: Json;
}

/** How a flag spells its value. */
export type Syntax =
  "text" | "number" | "boolean" | "list" | "map" | "gates" | "thresholds" | "taints" | "headers" | "numa";

export interface KubeletFlag {
  flag: string;
  setting: string;
  syntax: Syntax;
}

const FLAGS_BY_SYNTAX: Record<Syntax, Record<string, string>> = {
  text: {
    address: "address",
    "authentication.webhook.cacheTTL": "authentication-token-webhook-cache-ttl",
    "authentication.x509.clientCAFile": "client-ca-file",
    "authorization.mode": "authorization-mode",
    "authorization.webhook.cacheAuthorizedTTL": "authorization-webhook-cache-authorized-ttl",
    "authorization.webhook.cacheUnauthorizedTTL": "authorization-webhook-cache-unauthorized-ttl",
    cgroupDriver: "cgroup-driver",
    cgroupRoot: "cgroup-root",
    clusterDomain: "cluster-domain",
    containerLogMaxSize: "container-log-max-size",
    containerRuntimeEndpoint: "container-runtime-endpoint",
    contentType: "kube-api-content-type",
    cpuCFSQuotaPeriod: "cpu-cfs-quota-period",
    cpuManagerPolicy: "cpu-manager-policy",
    cpuManagerReconcilePeriod: "cpu-manager-reconcile-period",
    evictionPressureTransitionPeriod: "eviction-pressure-transition-period",
    fileCheckFrequency: "file-check-frequency",
    hairpinMode: "hairpin-mode",
    healthzBindAddress: "healthz-bind-address",
    httpCheckFrequency: "http-check-frequency",
    imageMinimumGCAge: "minimum-image-ttl-duration",
    imageServiceEndpoint: "image-service-endpoint",
    kubeletCgroups: "kubelet-cgroups",
    kubeReservedCgroup: "kube-reserved-cgroup",
    "logging.flushFrequency": "log-flush-frequency",
    "logging.format": "logging-format",
    memoryManagerPolicy: "memory-manager-policy",
    nodeStatusUpdateFrequency: "node-status-update-frequency",
    podCIDR: "pod-cidr",
    providerID: "provider-id",
    reservedSystemCPUs: "reserved-cpus",
    resolvConf: "resolv-conf",
    runtimeRequestTimeout: "runtime-request-timeout",
    staticPodPath: "pod-manifest-path",
    staticPodURL: "manifest-url",
    streamingConnectionIdleTimeout: "streaming-connection-idle-timeout",
    syncFrequency: "sync-frequency",
    systemCgroups: "system-cgroups",
    systemReservedCgroup: "system-reserved-cgroup",
    tlsCertFile: "tls-cert-file",
    tlsMinVersion: "tls-min-version",
    tlsPrivateKeyFile: "tls-private-key-file",
    topologyManagerPolicy: "topology-manager-policy",
    topologyManagerScope: "topology-manager-scope",
    volumePluginDir: "volume-plugin-dir",
    volumeStatsAggPeriod: "volume-stats-agg-period",
  },
  number: {
    containerLogMaxFiles: "container-log-max-files",
    eventBurst: "event-burst",
    eventRecordQPS: "event-qps",
    evictionMaxPodGracePeriod: "eviction-max-pod-grace-period",
    healthzPort: "healthz-port",
    imageGCHighThresholdPercent: "image-gc-high-threshold",
    imageGCLowThresholdPercent: "image-gc-low-threshold",
    kubeAPIBurst: "kube-api-burst",
    kubeAPIQPS: "kube-api-qps",
    "logging.verbosity": "v",
    maxOpenFiles: "max-open-files",
    maxPods: "max-pods",
    nodeStatusMaxImages: "node-status-max-images",
    oomScoreAdj: "oom-score-adj",
    podPidsLimit: "pod-max-pids",
    podsPerCore: "pods-per-core",
    port: "port",
    readOnlyPort: "read-only-port",
    registryBurst: "registry-burst",
    registryPullQPS: "registry-qps",
  },
  boolean: {
    "authentication.anonymous.enabled": "anonymous-auth",
    "authentication.webhook.enabled": "authentication-token-webhook",
    cgroupsPerQOS: "cgroups-per-qos",
    cpuCFSQuota: "cpu-cfs-quota",
    enableContentionProfiling: "contention-profiling",
    enableControllerAttachDetach: "enable-controller-attach-detach",
    enableDebuggingHandlers: "enable-debugging-handlers",
    enableServer: "enable-server",
    failCgroupV1: "fail-cgroupv1",
    failSwapOn: "fail-swap-on",
    kernelMemcgNotification: "kernel-memcg-notification",
    localStorageCapacityIsolation: "local-storage-capacity-isolation",
    makeIPTablesUtilChains: "make-iptables-util-chains",
    protectKernelDefaults: "protect-kernel-defaults",
    registerNode: "register-node",
    rotateCertificates: "rotate-certificates",
    runOnce: "runonce",
    seccompDefault: "seccomp-default",
    serializeImagePulls: "serialize-image-pulls",
    serverTLSBootstrap: "rotate-server-certificates",
  },
  list: {
    allowedUnsafeSysctls: "allowed-unsafe-sysctls",
    clusterDNS: "cluster-dns",
    enforceNodeAllocatable: "enforce-node-allocatable",
    tlsCipherSuites: "tls-cipher-suites",
  },
  map: {
    cpuManagerPolicyOptions: "cpu-manager-policy-options",
    evictionMinimumReclaim: "eviction-minimum-reclaim",
    evictionSoftGracePeriod: "eviction-soft-grace-period",
    kubeReserved: "kube-reserved",
    qosReserved: "qos-reserved",
    systemReserved: "system-reserved",
    topologyManagerPolicyOptions: "topology-manager-policy-options",
  },
  gates: { featureGates: "feature-gates" },
  thresholds: { evictionHard: "eviction-hard", evictionSoft: "eviction-soft" },
  taints: { registerWithTaints: "register-with-taints" },
  headers: { staticPodURLHeader: "manifest-url-header" },
  numa: { reservedMemory: "reserved-memory" },
};

const WITHOUT_FLAG = [
  "configMapAndSecretChangeDetectionStrategy",
  "containerLogMaxWorkers",
  "containerLogMonitorInterval",
  "crashLoopBackOff.maxContainerRestartPeriod",
  "enableDebugFlagsHandler",
  "enableProfilingHandler",
  "enableSystemLogHandler",
  "enableSystemLogQuery",
  "imageMaximumGCAge",
  "maxParallelImagePulls",
  "memorySwap.swapBehavior",
  "memoryThrottlingFactor",
  "mergeDefaultEvictionSettings",
  "nodeLeaseDurationSeconds",
  "nodeStatusReportFrequency",
  "podLogsDir",
  "showHiddenMetricsForVersion",
  "shutdownGracePeriod",
  "shutdownGracePeriodByPodPriority",
  "shutdownGracePeriodCriticalPods",
  "singleProcessOOMKill",
  "tracing.endpoint",
  "tracing.samplingRatePerMillion",
  "userNamespaces.idsPerPod",
];

export const KUBELET_FLAGS: KubeletFlag[] = Object.entries(FLAGS_BY_SYNTAX).flatMap(([syntax, flags]) =>
  Object.entries(flags).map(([setting, flag]) => ({ flag, setting, syntax: syntax as Syntax })),
);

export const KNOWN_SETTINGS = [...KUBELET_FLAGS.map(({ setting }) => setting), ...WITHOUT_FLAG];

/** The keys that hold further settings. Any other mapping, such as evictionHard, is one setting. */
const SECTIONS = new Set(KNOWN_SETTINGS.filter((name) => name.includes(".")).map((name) => name.split(".")[0]));

export function flagOfSetting(name: string): KubeletFlag | undefined {
  return KUBELET_FLAGS.find(({ setting }) => setting === name);
}

/** A setting or flag whose value can be a credential. */
export function isSensitive(name: string): boolean {
  return /password|header/i.test(name);
}

export function settingsOf(configuration: JsonMap): Setting[] {
  const flatten = (name: string, value: Json): Setting[] => {
    if (value === null) return [];
    if (!isMap(value) || !SECTIONS.has(name.split(".")[0])) return [{ name, value }];
    return Object.entries(value).flatMap(([key, child]) => flatten(`${name}.${key}`, child));
  };
  const { apiVersion, kind, metadata, ...rest } = configuration;
  return Object.entries(rest).flatMap(([name, value]) => flatten(name, value));
}
