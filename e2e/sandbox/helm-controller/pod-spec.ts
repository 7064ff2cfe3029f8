import type { Container, Generation, HelmChart, HelmChartConfigSpec, HelmChartSpec, PodSpec, Volume } from "../types";
import { GENERATIONS } from "./generations";

export type Action = "install" | "delete";

export interface PodInput {
  chart: HelmChart;
  config: HelmChartConfigSpec;
  generation: Generation;
  action: Action;
}

const SCRATCH = {
  "klipper-helm": "/home/klipper-helm/.helm",
  "klipper-cache": "/home/klipper-helm/.cache",
  "klipper-config": "/home/klipper-helm/.config",
  tmp: "/tmp",
};

export function buildPodSpec(input: PodInput, values: Volume): PodSpec {
  const { chart, generation, action } = input;
  const { spec } = chart;
  const isNew = generation === "new";
  const mounts = buildMounts(input, values);
  const container: Container = {
    name: "helm",
    image: spec.jobImage?.trim() || GENERATIONS[generation].jobImage,
    imagePullPolicy: "IfNotPresent",
    args: action === "delete" ? ["delete"] : installArgs(spec),
    env: Object.entries(buildEnv(input)).map(([name, value]) => ({ name, value: value || undefined })),
    volumeMounts: mounts.map(([mountPath, { name }]) => ({ name, mountPath })),
    ...(isNew && {
      securityContext: spec.securityContext ?? {
        allowPrivilegeEscalation: false,
        capabilities: { drop: ["ALL"] },
        readOnlyRootFilesystem: true,
      },
    }),
  };
  return {
    containers: [container],
    volumes: mounts.map(([, volume]) => volume),
    restartPolicy: "OnFailure",
    serviceAccountName: `helm-${chart.metadata.name}`,
    nodeSelector: { "kubernetes.io/os": "linux" },
    ...(isNew && {
      priorityClassName: "system-cluster-critical",
      securityContext: spec.podSecurityContext ?? { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    }),
    ...(spec.bootstrap && bootstrapScheduling(isNew)),
  };
}

function bootstrapScheduling(isNew: boolean): Partial<PodSpec> {
  const effect = "NoSchedule";
  return {
    hostNetwork: true,
    nodeSelector: { "kubernetes.io/os": "linux", "node-role.kubernetes.io/control-plane": "true" },
    tolerations: [
      { key: "node.kubernetes.io/not-ready", effect },
      ...(isNew ? [{ key: "node.kubernetes.io/network-unavailable", effect }] : []),
      { key: "node.cloudprovider.kubernetes.io/uninitialized", operator: "Equal", value: "true", effect },
      { key: "CriticalAddonsOnly", operator: "Exists" },
      { key: "node-role.kubernetes.io/etcd", operator: "Exists", effect: "NoExecute" },
      { key: "node-role.kubernetes.io/control-plane", operator: "Exists", effect },
    ],
  };
}

function installArgs(spec: HelmChartSpec): string[] {
  const args = ["install"];
  if (spec.targetNamespace) args.push("--namespace", spec.targetNamespace);
  if (spec.createNamespace) args.push("--create-namespace");
  if (spec.takeOwnership) args.push("--take-ownership");
  if (spec.version) args.push("--version", spec.version);
  for (const [key, value] of Object.entries(spec.set ?? {}).sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (typeof value !== "string" || /^(true|false|null)$/i.test(value)) args.push("--set", `${key}=${value}`);
    else args.push("--set-string", `${key}=${value.replace(/(?<!\\),/g, "\\,")}`);
  }
  return args;
}

function buildEnv({ chart: { metadata, spec }, config, generation }: PodInput): Record<string, string | undefined> {
  const isNew = generation === "new";
  const isInRepo = spec.repo && spec.chart && !spec.chart.includes("://");
  return {
    NAME: metadata.name,
    VERSION: spec.version,
    REPO: spec.repo,
    HELM_DRIVER: spec.driver ?? "secret",
    CHART_NAMESPACE: metadata.namespace,
    CHART: isInRepo ? `${metadata.name}/${spec.chart}` : spec.chart,
    HELM_VERSION: spec.helmVersion,
    TARGET_NAMESPACE: spec.targetNamespace || metadata.namespace,
    ...(isNew && {
      AUTH_PASS_CREDENTIALS: String(spec.authPassCredentials ?? false),
      INSECURE_SKIP_TLS_VERIFY: String(spec.insecureSkipTLSVerify ?? false),
      PLAIN_HTTP: String(spec.plainHTTP ?? false),
    }),
    ...(spec.timeout && { TIMEOUT: spec.timeout }),
    ...(spec.bootstrap && { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: "6443", BOOTSTRAP: "true" }),
    FAILURE_POLICY: config.failurePolicy || spec.failurePolicy || "reinstall",
    ...(isNew && {
      SERVER_SIDE: config.serverSide ?? spec.serverSide ?? "auto",
      FORCE_CONFLICTS: String(config.forceConflicts ?? spec.forceConflicts ?? false),
    }),
  };
}

function buildMounts({ chart: { metadata, spec }, generation }: PodInput, values: Volume): [string, Volume][] {
  const mounts: [string, Volume][] = [];
  if (generation === "new") {
    for (const [name, path] of Object.entries(SCRATCH)) mounts.push([path, { name, emptyDir: { medium: "Memory" } }]);
  }
  if (spec.authSecret) mounts.push(["/auth", { name: "auth", secret: { secretName: spec.authSecret.name } }]);
  if (spec.repoCAConfigMap) mounts.push(["/ca-files", { name: "ca-files", configMap: spec.repoCAConfigMap }]);
  if (spec.dockerRegistrySecret) {
    const items = [{ key: ".dockerconfigjson", path: "config.json" }];
    const secret = { secretName: spec.dockerRegistrySecret.name, items };
    mounts.push(["/home/klipper-helm/.docker", { name: "dockerconfig", secret }]);
  }
  mounts.push(
    ["/config", values],
    ["/chart", { name: "content", configMap: { name: `chart-content-${metadata.name}` } }],
  );
  return mounts;
}
