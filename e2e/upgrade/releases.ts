import { chartOf } from "@/e2e/rehearsal/charts";
import type { JsonMap } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";

/** The packaged charts of two releases of a made-up RKE2, and values that suit only the first. */

export type Age = "old" | "new";

function service(spec: string): string {
  return `apiVersion: v1
kind: Service
metadata: {name: edge}
spec:
  ports: [{port: 80}]
  ${spec}
`;
}

function settings(name: string, data: string): string {
  return `apiVersion: v1
kind: ConfigMap
metadata: {name: ${name}}
data:
  ${data}
`;
}

function crd(group: string): string {
  return toYaml({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `routes.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Route", plural: "routes" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
    },
  });
}

function store(labels: string): Record<string, string> {
  return {
    "store.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: store
  labels: {${labels}}
data:
  image: "registry.example.test/store:{{ .Values.image.tag }}"
`,
    "claim.yaml": `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: store}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`,
  };
}

const FILES: Record<string, Record<Age, Record<string, string>>> = {
  "rke2-traefik-crd": {
    old: { "old.yaml": crd("old.example.test") },
    new: { "new.yaml": crd("new.example.test") },
  },
  "rke2-traefik": {
    old: {
      "values.yaml": "service: {type: ClusterIP}\nlogs: {general: {level: INFO}}\n",
      "service.yaml": service("type: {{ .Values.service.type }}"),
      "settings.yaml": settings("edge", "level: {{ .Values.logs.general.level }}"),
    },
    new: {
      "values.yaml": "service: {spec: {type: ClusterIP}}\nlog: {level: INFO}\n",
      "service.yaml": service("{{- toYaml .Values.service.spec | nindent 2 }}"),
      "settings.yaml": settings("edge", "level: {{ .Values.log.level }}"),
      "check.yaml": `{{ if not (.Capabilities.APIVersions.Has "new.example.test/v1/Route") }}{{ fail "Required CRDs are missing." }}{{ end }}`,
    },
  },
  "rke2-metrics-server": {
    old: {
      "values.yaml": "metricCache: {enabled: false}\n",
      "settings.yaml": settings(
        "metrics",
        "cache: {{ or .Values.enableMetricCache .Values.metricCache.enabled | quote }}",
      ),
    },
    new: {
      "values.yaml": "metricCache: {enabled: false}\n",
      "settings.yaml": settings("metrics", "cache: {{ quote .Values.metricCache.enabled }}"),
      "check.yaml": `{{ if .Values.enableMetricCache }}{{ fail "That option has been removed." }}{{ end }}`,
    },
  },
  "rke2-snapshot-controller": {
    old: { "values.yaml": "image: {tag: v1}\n", ...store("") },
    // A digest is too long for a label.
    new: { "values.yaml": "image: {tag: v2}\n", ...store('version: "{{ .Values.image.tag }}"') },
  },
};

export const PACKAGED = Object.keys(FILES);

export const OVERRIDES: Record<string, JsonMap> = {
  "rke2-traefik": { service: { type: "NodePort" }, logs: { general: { level: "DEBUG" } } },
  "rke2-metrics-server": { enableMetricCache: true },
  "rke2-snapshot-controller": { image: { tag: `v1@sha256:${"0".repeat(64)}` } },
};

export function archiveOf(name: string, age: Age, kubeVersion?: string): Buffer {
  const version = age === "old" ? "1.0.0" : "2.0.0";
  const metadata = toYaml({ apiVersion: "v2", name, version, ...(kubeVersion && { kubeVersion }) });
  return chartOf({ ...FILES[name]?.[age], "Chart.yaml": metadata }, { name, version });
}

/** As RKE2 ships it. */
export function manifestOf(name: string, age: Age, kubeVersion?: string): string {
  return toYaml({
    apiVersion: "helm.cattle.io/v1",
    kind: "HelmChart",
    metadata: { name, namespace: "kube-system" },
    spec: {
      ...(age === "new" && { failurePolicy: "retry", forceConflicts: true }),
      chartContent: archiveOf(name, age, kubeVersion).toString("base64"),
    },
  });
}
