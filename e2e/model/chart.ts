import type { Chart } from "@/e2e/sandbox/charts/chart";

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { app: app }
  template:
    metadata:
      labels: { app: app }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image.name }}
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
  message: {{ .Values.message | quote }}
`;

/** With no class it is never bound, so it needs no storage. */
const CLAIM = `apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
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

/** `BAD_PORT` fails a run after its record is written, and `slow` keeps Helm busy for that many seconds. */
export function modelChart(image: string): Chart {
  return {
    name: "model",
    version: "1.0.0",
    values: { replicas: 1, image: { name: image }, port: 80, message: "default", slow: 0 },
    templates: {
      "deployment.yaml": DEPLOYMENT,
      "service.yaml": SERVICE,
      "settings.yaml": SETTINGS,
      "claim.yaml": CLAIM,
      "hook.yaml": HOOK,
    },
  };
}
