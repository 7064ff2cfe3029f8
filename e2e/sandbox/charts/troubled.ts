import { configMap, IMAGE, imageValues, type Chart } from "./chart";

const MONITOR = `apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {}
`;

const budget = (apiVersion: string): string => `apiVersion: ${apiVersion}
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: {{ .Release.Name }}
`;

const HOOK = `apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: ${IMAGE}
          command: [sh, -c]
          {{- if .Values.hook.fail }}
          args: ["echo migration 7 failed: table is locked; exit 1"]
          {{- else }}
          args: ["echo nothing to migrate"]
          {{- end }}
`;

const ROLE = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
`;

const plain: Pick<Chart, "values" | "templates"> = {
  values: { message: "hello" },
  templates: { "configmap.yaml": configMap("message: {{ .Values.message | quote }}") },
};

/** Charts that each fail in one way, and have a way out. */
export const TROUBLED_CHARTS: Chart[] = [
  {
    name: "needs-value",
    version: "1.0.0",
    values: { hostname: "" },
    templates: {
      "configmap.yaml": configMap('hostname: {{ required "hostname is required" .Values.hostname | quote }}'),
    },
  },
  {
    name: "needs-crd",
    version: "1.0.0",
    values: { ...plain.values, serviceMonitor: { enabled: true } },
    templates: {
      ...plain.templates,
      "monitor.yaml": `{{- if .Values.serviceMonitor.enabled }}\n${MONITOR}{{- end }}\n`,
    },
  },
  { name: "old-api", version: "1.0.0", values: {}, templates: { "budget.yaml": budget("policy/v1beta1") } },
  { name: "old-api", version: "2.0.0", values: {}, templates: { "budget.yaml": budget("policy/v1") } },
  { name: "old-kube", version: "1.0.0", kubeVersion: "<1.25.0-0", ...plain },
  { name: "old-kube", version: "2.0.0", kubeVersion: ">=1.25.0-0", ...plain },
  {
    name: "hooked",
    version: "1.0.0",
    values: { ...plain.values, image: imageValues("migrate"), hook: { fail: false } },
    templates: { ...plain.templates, "hook.yaml": HOOK },
  },
  {
    name: "clinging",
    version: "1.0.0",
    values: { ...plain.values, image: imageValues("migrate"), hook: { fail: true } },
    templates: { ...plain.templates, "hook.yaml": HOOK.replace("pre-install,pre-upgrade", "pre-delete") },
  },
  { name: "rbac", version: "1.0.0", values: plain.values, templates: { ...plain.templates, "role.yaml": ROLE } },
];
