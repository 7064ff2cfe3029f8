import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

/** A release record as Helm stores it, of a middling chart: about 20 KB in the Secret. */

export const VALUES = { replicaCount: 1, image: { tag: "1.4.2" }, service: { port: 8080 } };
const FEATURES = 37;

const noise = (seed: string): string => createHash("sha256").update(seed).digest("hex");
const features = Array.from({ length: FEATURES }, (_, index) => `feature${noise(String(index)).slice(0, 6)}`);
const settingsOf = (feature: string): [string, string][] =>
  Array.from({ length: 6 }, (_, index) => [`setting${index}`, noise(feature + index).slice(0, 16)]);

const configMap = (name: string, lines: string[]): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${lines.map((line) => `  ${line}\n`).join("")}`;

export const deployment = (name: string, replicas: string, tag: string, port: string): string => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  replicas: ${replicas}
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
    spec:
      containers:
        - name: web
          image: registry.example.test/web:${tag}
          ports:
            - containerPort: ${port}
`;

const file = (name: string, text: string): object => ({ name: `templates/${name}.yaml`, data: btoa(text) });

const CHART = {
  metadata: { apiVersion: "v2", name: "web", version: "1.0.0", appVersion: "1.4.2" },
  values: { ...VALUES, ...Object.fromEntries(features.map((one) => [one, Object.fromEntries(settingsOf(one))])) },
  templates: [
    file(
      "deployment",
      deployment(
        "{{ .Release.Name }}",
        "{{ .Values.replicaCount }}",
        "{{ .Values.image.tag }}",
        "{{ .Values.service.port }}",
      ),
    ),
    ...features.map((feature) =>
      file(
        feature,
        configMap(
          feature,
          settingsOf(feature).map(([key]) => `${key}: {{ .Values.${feature}.${key} | quote }}`),
        ),
      ),
    ),
  ],
  files: [
    {
      name: "README.md",
      data: btoa(features.flatMap((one) => [noise(`a${one}`), noise(`b${one}`), noise(`c${one}`)]).join("\n")),
    },
  ],
};

/** The releases of a namespace share these, so that ten thousand charts need no more of them than one. */
export const SHARED_CONFIG_MAPS = features.map((feature) => ({
  metadata: { name: feature, labels: { "app.kubernetes.io/managed-by": "Helm" } },
  data: Object.fromEntries(settingsOf(feature)),
}));

export function releaseRecord(namespace: string, name: string, version: number, status: string): object {
  const rendered = features.map((feature) =>
    configMap(
      feature,
      settingsOf(feature).map(([key, value]) => `${key}: "${value}"`),
    ),
  );
  const now = new Date().toISOString();
  const release = {
    name,
    namespace,
    version,
    info: { status, first_deployed: now, last_deployed: now, description: "Upgrade complete" },
    chart: CHART,
    config: VALUES,
    manifest: [deployment(name, "1", "1.4.2", "8080"), ...rendered].map((text) => `---\n${text}`).join(""),
  };
  return recordOf(namespace, name, version, status, gzipSync(JSON.stringify(release)));
}

export function recordOf(namespace: string, name: string, version: number, status: string, gzip: Buffer): object {
  // Many revisions of one spec within minutes would be a loop.
  const earlierSpec = status === "superseded" && { "helmcharts.helm.cattle.io/configHash": `spec-${version}` };
  return {
    metadata: {
      namespace,
      name: `sh.helm.release.v1.${name}.v${version}`,
      labels: { name, owner: "helm", status, version: String(version), ...earlierSpec },
    },
    type: "helm.sh/release.v1",
    data: { release: Buffer.from(gzip.toString("base64")).toString("base64") },
  };
}
