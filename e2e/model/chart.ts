import type { Chart } from "@/e2e/sandbox/charts/chart";

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { app: {{ .Values.tier }} }
  template:
    metadata:
      labels: { app: {{ .Values.tier }} }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image.name }}
          imagePullPolicy: {{ .Values.image.pull | default "IfNotPresent" }}
          command: [sleep, "1000000"]
`;

const SERVICE = `apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  ports:
    - port: {{ .Values.port }}
`;

const SETTINGS = `apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  message: {{ required "message must be set" .Values.message | quote }}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: extra
{{- end }}
`;

/** With no class it is never bound, so it needs no storage. */
const CLAIM = `{{- if .Values.claim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
{{- end }}
`;

const HOOK = `{{- if .Values.slow }}
apiVersion: batch/v1
kind: Job
metadata:
  name: slow
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image.name }}
          command: [sleep, "{{ .Values.slow }}"]
{{- end }}
`;

export const BAD_PORT = 70_000;

/** What only a rehearsal foresees: edits that create, delete and restart, and other ways to fail. */
export const RESHAPINGS = [{}, { extra: true }, { claim: false }, { extra: true, image: { pull: "Never" } }];
export const BREAKAGES = [{ port: BAD_PORT }, { tier: "other" }, { message: "" }];

/** `BAD_PORT` fails a run after its record is written, and `slow` keeps Helm busy for that many seconds. */
export function modelChart(image: string): Chart {
  return {
    name: "model",
    version: "1.0.0",
    values: { replicas: 1, image: { name: image }, port: 80, message: "default", slow: 0, tier: "app", claim: true },
    templates: {
      "deployment.yaml": DEPLOYMENT,
      "service.yaml": SERVICE,
      "settings.yaml": SETTINGS,
      "claim.yaml": CLAIM,
      "hook.yaml": HOOK,
    },
  };
}
