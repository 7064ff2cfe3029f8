import { stringify } from "yaml";

/**
 * The parts of a chart as heavy as Argo CD's, Cilium's or Traefik's. Their sizes, and how well they compress, are
 * those of the records that Helm makes of such charts.
 */

export interface ChartFile {
  name: string;
  text: string;
}

/** The same seed gives the same words. As in prose, a few are common and most are rare. */
function proseOf(seed: number): { word(): string; sentence(): string; pick(count: number): number } {
  let state = seed;
  const random = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = (count: number): number => Math.floor(random() * count);
  const syllable = (): string => "bcdfglmnrstv".charAt(pick(12)) + "aeiou".charAt(pick(5));
  const words = Array.from({ length: 1200 }, () => Array.from({ length: 2 + pick(3) }, syllable).join(""));
  const word = (): string => words[Math.floor(random() ** 3 * words.length)] ?? "";
  const sentences = Array.from({ length: 330 }, () => `${Array.from({ length: 6 + pick(12) }, word).join(" ")}.`);
  return { word, pick, sentence: () => sentences[Math.floor(random() ** 3 * sentences.length)] ?? "" };
}

const { word, sentence, pick } = proseOf(17);
const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

const PARTS = times(120, (index) => ({
  name: `${word()}${index}`,
  settings: times(10, (i): [string, string | number | boolean] => [
    `${word()}${i}`,
    [word(), pick(900), true][i % 3] ?? "",
  ]),
}));

export const DEFAULTS = Object.fromEntries(
  PARTS.map(({ name, settings }) => [
    name,
    { enabled: false, annotations: {}, resources: {}, ...Object.fromEntries(settings) },
  ]),
);

/** Like most users' values, these hold a password, and keys that only the templates can vouch for. */
export function valuesOf(chart: string): object {
  const resources = { limits: { memory: "256Mi" } };
  const parts = PARTS.slice(0, 8).map(({ name }) => [name, { enabled: true, resources }]);
  return { ...Object.fromEntries(parts), adminPassword: `Pw-${chart}-93kx` };
}

export const SCHEMA = JSON.stringify(
  {
    type: "object",
    properties: Object.fromEntries(
      PARTS.map(({ name, settings }) => {
        const properties = settings.map(([key, value]) => [key, { type: typeof value, description: word() }]);
        return [name, { type: "object", properties: Object.fromEntries(properties) }];
      }),
    ),
  },
  null,
  2,
);

export const TEMPLATES: ChartFile[] = [
  {
    name: "templates/_helpers.tpl",
    text: `{{- define "name" -}}{{ .Release.Name | trunc 63 | trimSuffix "-" }}{{- end }}
{{- define "labels" -}}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version }}
app.kubernetes.io/instance: {{ include "name" . }}
{{- end }}
{{- define "password" -}}{{ .Values.adminPassword | b64enc }}{{- end }}
`,
  },
  ...PARTS.map(({ name, settings }) => ({
    name: `templates/${name}.yaml`,
    text: `{{- if .Values.${name}.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "name" . }}-${name}
  labels:
    {{- include "labels" . | nindent 4 }}
  {{- with .Values.${name}.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  resources: {{ toJson .Values.${name}.resources | quote }}
${settings
  .map(
    ([key]) => `  # ${sentence()}
  {{- if hasKey .Values.${name} "${key}" }}
  ${key}: {{ .Values.${name}.${key} | default "${word()}" | quote }}
  ${word()}-${word()}: "${word()}"
  {{- end }}
`,
  )
  .join("")}{{- end }}
`,
  })),
];

const field = (depth: number): object => ({
  description: times(1 + pick(2), sentence).join("\n"),
  ...(depth === 0
    ? { type: "string" }
    : { type: "object", properties: Object.fromEntries(times(6, (i) => [word() + i, field(depth - 1)])) }),
});

/** Every heavy chart holds these, since the API server takes seconds to learn a CRD. */
export const CRDS = times(3, (index) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `thing${index}s.example.test`, labels: { "app.kubernetes.io/managed-by": "Helm" } },
  spec: {
    group: "example.test",
    scope: "Namespaced",
    names: { kind: `Thing${index}`, plural: `thing${index}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: "object", properties: { spec: field(3), status: field(3), more: field(3) } },
        },
      },
    ],
  },
}));

export const CRD_FILES: ChartFile[] = CRDS.map((crd) => ({
  name: `${crd.metadata.name}.yaml`,
  text: stringify(crd, { lineWidth: 0 }),
}));

export const README: ChartFile = {
  name: "README.md",
  text: PARTS.flatMap(({ name, settings }) =>
    settings.map(([key, value]) => `| ${name}.${key} | \`${value}\` | ${times(12, word).join(" ")} |\n`),
  ).join(""),
};

export interface Rendered {
  plural: "configmaps" | "secrets" | "serviceaccounts";
  object: { apiVersion: string; kind: string; metadata: object };
}

/** Rules and dashboards, as monitoring charts ship them. */
const DATA = times(30, (index) => ({
  ...Object.fromEntries(times(25, (i) => [`${word()}-${i}`, word()])),
  "rules.yaml": stringify(times(index < 4 ? 60 : 4, () => ({ alert: word(), for: "5m", summary: sentence() }))),
}));

/** Besides its Deployment and CRDs. Each carries the chart's version, so each changes with it. */
export function renderedOf(name: string, version: string): Rendered[] {
  const labels = { "helm.sh/chart": `${name}-${version}`, "app.kubernetes.io/managed-by": "Helm" };
  const of = (plural: Rendered["plural"], kind: string, suffix: string, body: object): Rendered => ({
    plural,
    object: { apiVersion: "v1", kind, metadata: { name: `${name}-${suffix}`, labels }, ...body },
  });
  return [
    ...DATA.map((data, index) => of("configmaps", "ConfigMap", `part-${index}`, { data })),
    ...times(6, (index) => of("serviceaccounts", "ServiceAccount", `account-${index}`, {})),
    of("secrets", "Secret", "admin", { data: { password: btoa(`Pw-${name}-93kx`) } }),
  ];
}
