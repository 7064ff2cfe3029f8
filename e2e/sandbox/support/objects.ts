import { createHash } from "node:crypto";
import type { Condition, JsonObject, Metadata } from "../types";

export const NODE_NAME = "server-1";

const collection =
  (root: string, plural: string) =>
  (namespace?: string, name?: string): string =>
    [root, namespace && `namespaces/${namespace}`, plural, name].filter(Boolean).join("/");

/** API paths: `paths.pods()` is every pod, `paths.pods('apps')` those of a namespace, `paths.pods('apps', 'web')` one. */
export const paths = {
  addons: collection("/apis/k3s.cattle.io/v1", "addons"),
  helmCharts: collection("/apis/helm.cattle.io/v1", "helmcharts"),
  helmChartConfigs: collection("/apis/helm.cattle.io/v1", "helmchartconfigs"),
  jobs: collection("/apis/batch/v1", "jobs"),
  deployments: collection("/apis/apps/v1", "deployments"),
  pods: collection("/api/v1", "pods"),
  secrets: collection("/api/v1", "secrets"),
  configMaps: collection("/api/v1", "configmaps"),
  serviceAccounts: collection("/api/v1", "serviceaccounts"),
  events: collection("/api/v1", "events"),
  namespaces: "/api/v1/namespaces",
  nodes: "/api/v1/nodes",
  crds: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
  rbac: "/apis/rbac.authorization.k8s.io/v1",
};

export function keyOf({ metadata }: { metadata: Metadata }): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

export function hasCondition(object: { status?: { conditions?: Condition[] } } | undefined, type: string): boolean {
  return object?.status?.conditions?.some((each) => each.type === type && each.status === "True") ?? false;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Now, in the whole seconds that Kubernetes timestamps use. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+Z$/, "Z");
}

export function sha256(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}
