import type { Distribution } from "./nodes";

const K3S_FILES = [
  "ccm",
  "coredns",
  "local-storage",
  "rolebindings",
  "runtimes",
  "traefik",
  "gateway-api-crd",
  "aggregated-metrics-reader",
  "auth-delegator",
  "auth-reader",
  "metrics-apiservice",
  "metrics-server-deployment",
  "metrics-server-service",
  "resource-reader",
];

const RKE2_CHARTS = [
  "canal",
  "calico",
  "calico-crd",
  "cilium",
  "flannel",
  "multus",
  "coredns",
  "ingress-nginx",
  "traefik",
  "traefik-crd",
  "metrics-server",
  "snapshot-controller",
  "snapshot-controller-crd",
  "snapshot-validation-webhook",
  "runtimeclasses",
  "security-responder",
  "ovirt-csi-driver",
];

const RKE2_FILES = [
  ...RKE2_CHARTS.map((name) => `rke2-${name}`),
  "rancher-vsphere-cpi",
  "rancher-vsphere-csi",
  "harvester-cloud-provider",
  "harvester-csi-driver",
];

/** Whether the distribution ships a manifest of this Addon name, and so overwrites it at every start. */
export function isPackagedName(name: string, distribution?: Distribution): boolean {
  return (distribution !== "rke2" && K3S_FILES.includes(name)) || (distribution !== "k3s" && RKE2_FILES.includes(name));
}

/** The names that `disable` takes for what the distribution ships. */
export function disableNamesOf(distribution?: Distribution): string[] {
  const k3s = [...K3S_FILES, "servicelb", "metrics-server"];
  return [...(distribution === "rke2" ? [] : k3s), ...(distribution === "k3s" ? [] : RKE2_FILES)];
}

/** Whether the distribution writes a file at this path under the manifests folder. */
export function isPackagedPath(path: string, distribution: Distribution): boolean {
  const [, folder, name = ""] = /^(metrics-server\/)?([^/]+)\.yaml$/.exec(path) ?? [];
  const isOfMetricsServer = distribution === "k3s" && /^(aggregated|auth|metrics|resource)-/.test(name);
  return isPackagedName(name, distribution) && isOfMetricsServer === Boolean(folder);
}
