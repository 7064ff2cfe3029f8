import type * as types from "./types";

export interface ApiResource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

/** The type of each kind that Refloat knows without discovery. */
export interface KindTypes {
  Addon: types.Addon;
  HelmChart: types.HelmChart;
  HelmChartConfig: types.HelmChartConfig;
  Job: types.Job;
  Pod: types.Pod;
  Event: types.KubeEvent;
  Node: types.KubeNode;
  Namespace: types.KubeObject;
  Deployment: types.Workload;
  DaemonSet: types.Workload;
  StatefulSet: types.Workload;
  Secret: types.DataObject;
  ConfigMap: types.DataObject;
  Service: types.Service;
  EndpointSlice: types.EndpointSlice;
  APIService: types.ApiService;
  PersistentVolumeClaim: types.Claim;
  PersistentVolume: types.PersistentVolume;
  StorageClass: types.StorageClass;
  CSINode: types.CsiNode;
  ResourceQuota: types.ResourceQuota;
  /** The system-upgrade-controller's. */
  Plan: types.KubeObject;
  CustomResourceDefinition: types.CustomResourceDefinition;
  ValidatingWebhookConfiguration: types.WebhookConfiguration;
  MutatingWebhookConfiguration: types.WebhookConfiguration;
}
export type Kind = keyof KindTypes;

const HELM = "helm.cattle.io/v1";
const STORAGE = "storage.k8s.io/v1";
const ADMISSION = "admissionregistration.k8s.io/v1";

const API_VERSIONS: Record<Kind, string> = {
  Addon: "k3s.cattle.io/v1",
  HelmChart: HELM,
  HelmChartConfig: HELM,
  Job: "batch/v1",
  Pod: "v1",
  Event: "v1",
  Node: "v1",
  Namespace: "v1",
  Deployment: "apps/v1",
  DaemonSet: "apps/v1",
  StatefulSet: "apps/v1",
  Secret: "v1",
  ConfigMap: "v1",
  Service: "v1",
  EndpointSlice: "discovery.k8s.io/v1",
  APIService: "apiregistration.k8s.io/v1",
  PersistentVolumeClaim: "v1",
  PersistentVolume: "v1",
  StorageClass: STORAGE,
  CSINode: STORAGE,
  ResourceQuota: "v1",
  Plan: "upgrade.cattle.io/v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  ValidatingWebhookConfiguration: ADMISSION,
  MutatingWebhookConfiguration: ADMISSION,
};

export const WEBHOOK_KINDS = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"] as const;
export const WORKLOAD_KINDS = ["Deployment", "DaemonSet", "StatefulSet"] as const;
/** The subjects that are objects of the API. */
export const API_SUBJECT_KINDS = ["Addon", "HelmChart", "HelmChartConfig"] as const;
export type ApiSubjectKind = (typeof API_SUBJECT_KINDS)[number];
export const KINDS = Object.keys(API_VERSIONS) as Kind[];

const CLUSTER_SCOPED: readonly Kind[] = [
  "Node",
  "Namespace",
  "CustomResourceDefinition",
  "APIService",
  "PersistentVolume",
  "StorageClass",
  "CSINode",
  ...WEBHOOK_KINDS,
];

export function pluralOf(kind: string): string {
  return kind.endsWith("s") ? `${kind}es` : `${kind.replace(/(?<![aeiou])y$/, "ie")}s`;
}

export function resourceOf(kind: Kind): ApiResource {
  return {
    apiVersion: API_VERSIONS[kind],
    kind,
    plural: pluralOf(kind).toLowerCase(),
    namespaced: !CLUSTER_SCOPED.includes(kind),
  };
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** Other projects reuse these kind names (Flux has a HelmChart), so the API group must agree too. */
export function knownKindOf(object: Pick<types.KubeObject, "apiVersion" | "kind">): Kind | undefined {
  if (!Object.hasOwn(API_VERSIONS, object.kind)) return undefined;
  const kind = object.kind as Kind;
  return groupOf(API_VERSIONS[kind]) === groupOf(object.apiVersion) ? kind : undefined;
}

export function isApiSubjectKind(kind: string): kind is ApiSubjectKind {
  return (API_SUBJECT_KINDS as readonly string[]).includes(kind);
}

export function isWorkloadKind(kind: string): kind is (typeof WORKLOAD_KINDS)[number] {
  return (WORKLOAD_KINDS as readonly string[]).includes(kind);
}

/** The name of the CRD that defines one of the subject kinds. */
export function crdNameOf(kind: ApiSubjectKind): string {
  const { plural, apiVersion } = resourceOf(kind);
  return `${plural}.${groupOf(apiVersion)}`;
}

export function specSchemaOf(crd: types.CustomResourceDefinition | undefined): types.Schema | undefined {
  return crd?.spec?.versions?.find((version) => version.name === "v1")?.schema?.openAPIV3Schema?.properties?.spec;
}
