import { writeChartArchive } from "@/lib/helm/archive";
import { mapValues } from "@/lib/kube/json";
import { toYaml } from "@/lib/yaml/write";

/** A packed chart. A file named without a folder is a template. */
export function chartOf(files: Record<string, string | Buffer>, { name = "app", version = "1.0.0" } = {}): Buffer {
  const all = { "Chart.yaml": toYaml({ apiVersion: "v2", name, version }), ...files };
  const placed = Object.entries(mapValues(all, (body) => Buffer.from(body))).map(
    ([path, body]) => [/^(Chart|values)\.|\//.test(path) ? path : `templates/${path}`, body] as const,
  );
  return writeChartArchive({ name, files: new Map(placed) });
}

const VALUES = `replicas: 1
port: 80
tier: web
greeting: hello
env: {}
claim: true
keep: false
extra: []
`;

/** A value for each way in which an upgrade can go. `extra` renders any objects. */
export const APP_FILES = {
  "values.yaml": VALUES,
  "deployment.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {tier: {{ .Values.tier }} }}
  template:
    metadata: {labels: {tier: {{ .Values.tier }} }}
    spec:
      containers:
        - name: main
          image: registry.example.test/app:1
          ports: [{name: tcp, containerPort: 53, protocol: TCP}, {name: udp, containerPort: 53, protocol: UDP}]
          env:
            - {name: FIXED, value: "1"}
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name }}, value: {{ quote $value }} }
            {{- end }}
`,
  "service.yaml": `apiVersion: v1
kind: Service
metadata: {name: app}
spec:
  ports:
    - port: {{ .Values.port }}
`,
  "settings.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  greeting: {{ required "greeting must be set" .Values.greeting | quote }}
`,
  "claim.yaml": `{{- if .Values.claim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  {{- if .Values.keep }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
`,
  "extra.yaml": `{{- range .Values.extra }}
---
{{ toYaml . }}
{{- end }}
`,
};

export const APP = chartOf(APP_FILES);

/** A ConfigMap with these lines of data. */
export function settingsOf(...lines: string[]): string {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

export function crdOf(group: string, fields: Record<string, { type: string }> = {}): object {
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties: fields } } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}
