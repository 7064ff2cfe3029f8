import { IMAGE, imageValues, type Chart } from "./chart";

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
      component: {{ .Values.component }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
        component: {{ .Values.component }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      containers:
        - name: web
          image: ${IMAGE}
          env:
            - name: MESSAGE
              value: {{ .Values.message | quote }}
`;

const SERVICE = `apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
`;

const SECRET = `apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ .Values.auth.password | toString | b64enc | quote }}
`;

/** The chart for most tests. A new `component` fails an upgrade, and so does a `service.port` over 65535. */
export function web(version: string): Chart {
  return {
    name: "web",
    version,
    values: {
      replicas: 1,
      image: imageValues("web"),
      component: "server",
      service: { port: 80 },
      podAnnotations: {},
      auth: { password: "default-web-password" },
      message: "hello",
    },
    schema: { type: "object", properties: { replicas: { type: "integer" } } },
    templates: {
      "deployment.yaml": DEPLOYMENT,
      "service.yaml": SERVICE,
      "secret.yaml": SECRET,
      "NOTES.txt": "Sign in to {{ .Release.Name }} with password: {{ .Values.auth.password }}\n",
    },
  };
}
