import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { writeChartContent } from "@/lib/helm/archive";
import { normalizeText } from "@/lib/yaml/decode";
import type { SpecSchemas } from "./builtin-schema";
import { lintManifest, type LintOptions } from "./lint";

const head = (kind: string): string =>
  `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata:\n  name: web\n  namespace: kube-system\nspec:\n`;
const indent = (lines: string[]): string => lines.map((line) => `  ${line}\n`).join("");
/** Its lines start at 7. */
const bare = (...lines: string[]): string => head("HelmChart") + indent(lines);
/** Its lines start at 9. */
const chart = (...lines: string[]): string => bare("repo: https://charts.test", "chart: web", ...lines);
/** Its lines start at 10. */
const values = (...lines: string[]): string => chart("valuesContent: |-", ...lines.map((line) => `  ${line}`));
const config = (...lines: string[]): string => head("HelmChartConfig") + indent(lines);
const configMap = (line: string): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\ndata:\n  run: |\n    ${line}\n`;
const archive = (padding = 0): string =>
  writeChartContent({
    name: "web",
    version: "1.0.0",
    files: new Map([
      ["Chart.yaml", Buffer.from("name: web\nversion: 1.0.0\n")],
      ["padding", randomBytes(padding)],
    ]),
  });
const asJson = {
  apiVersion: "helm.cattle.io/v1",
  kind: "HelmChart",
  metadata: { name: "a" },
  spec: { chart: "oci://r/a" },
};

const found = (text: string, options?: LintOptions): string =>
  lintManifest(text, options)
    .map(({ severity, code, line }) => `${severity === "error" ? "" : `${severity} `}${code}:${line}`)
    .join(", ");

describe("stays silent", () => {
  test.each([
    ["an empty file", "# nothing\n"],
    ["a byte order mark and CRLF", `\uFEFF${values("a: 1").replaceAll("\n", "\r\n")}`],
    ["files joined with their marks", `\uFEFF${chart()}---\r\n\uFEFF${configMap("a")}`],
    ["the stable repository", bare("chart: stable/web")],
    ["a path", bare("chart: /tmp/web.tgz")],
    ["a repository that the user's image may know", bare("chart: ours/web", "jobImage: r.test/helm:1")],
    ["Grafana's variables", values("a: ${datasource}", "uid: ${prom}", "b: ${__value}", "c: x-${name}")],
    ["a collector's variables", values("a: ${env:X}", "exporters:", "  otlp: ${POD_IP}:4317", "config: ${tag}")],
    ["variables from a Secret", values("s3: {key: '${KEY}', id: $KEY_ID}", "extraEnvFrom: [secretRef: {name: a}]")],
    ["a variable that the values define", values("db: {host: '${DB}'}", "extraEnv: [{name: DB, value: a}]")],
    ["a flag that expands variables", chart("set:", "  args[0]: -config.expand-env=true", "values: {key: '${KEY}'}")],
    ["Kubernetes' and Datadog's own marks", values("a: $(POD_IP):80", "b: http://%%host%%", "c: __address__")],
    ["text that is like a mark", values("a: $2y$10$ABCDEF", "b: (?P<MY_IP>.*)", "c: <B1>x</B1>", "d: A <a@b.test>")],
    ["a range of versions", chart('version: ">=1.0.0 <2.0.0"')],
    ["a named group", values("relabelings:", "  - targetLabel: ${name}")],
    ["empty documents", `---\n${chart()}---\n\n---\n`],
    ["JSON with tabs", JSON.stringify(asJson, null, "\t")],
    ["a YAML 1.1 boolean", chart("bootstrap: on")],
    ["keys with no value", chart("version:", "set:", "valuesContent:")],
    ["what set takes", chart("set:", '  a: "true"', "  b: 3", '  c: "{{ .Release.Name }}"')],
    ["the API placeholder in chart", bare("chart: https://%{KUBERNETES_API}%/static/a.tgz")],
    ["quoted braces for tpl", values('a: "{{ .Release.Name }}"', "b: '{{ NAME }}'", "c: x-{{ .Values.c }}")],
    ["a template in a block", values("rules: |", "  {{ range .Alerts }}", "  ${HOME}")],
    ["variables for a shell", values("command: [sh, -c, 'echo ${HOME}']", "args:", "  - --id=${POD}", "x: echo ${A}")],
    ["log patterns", values("a: '%{IP}%{SPACE}'", "b: '%h %{Referer}i'")],
    [
      "placeholders in comments",
      `# {{ X }}\n${chart("valuesContent: |- # ${Y}", "  # ${Z}", "  a: 1 # %{CLUSTER_DNS}%")}`,
    ],
    ["a script in a ConfigMap", configMap("echo ${HOME} {{ x }}")],
    ["Flux's HelmChart", "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmChart\nspec:\n  interval: 5m\n"],
    ["Rancher's ProjectHelmChart", "apiVersion: helm.cattle.io/v1alpha1\nkind: ProjectHelmChart\n"],
    ["an archive", bare(`chartContent: ${archive()}`)],
    [
      "what kubectl get adds",
      `${chart().replace("  name:", "  uid: a\n  creationTimestamp: null\n  name:")}status: {}\n`,
    ],
    ["a repeated policy", `${chart("failurePolicy: abort")}---\n${config("failurePolicy: abort")}`],
    ["a name of 50 characters", chart().replace("name: web", `name: ${"a".repeat(50)}`)],
  ])("on %s", (_, text) => expect(found(text)).toBe(""));
});

test.each([
  [chart("jobImage: {{ IMAGE }}:{{ TAG }}"), "placeholder-left:9"],
  [chart("version: { { version } }"), "placeholder-left:9"],
  [chart('version: "{{ v }}"', "timeout: {{ t }}"), "placeholder-left:9, placeholder-left:10"],
  [chart("jobImage: ${IMAGE}"), "placeholder-left:9"],
  [chart("bootstrap: ${BOOT}"), "placeholder-left:9"],
  [chart("jobImage: %{SYSTEM_DEFAULT_REGISTRY}%rancher/klipper-helm:v1"), "placeholder-left:9"],
  [chart("{{- if .Values.boot }}", "bootstrap: true", "{{- end }}"), "placeholder-left:9, placeholder-left:11"],
  [bare("chart: web", "repo: https://%{KUBERNETES_API}%/static"), "placeholder-left:8"],
  [chart("set:", '  a: "{{ DOMAIN }}"'), "placeholder-left:10"],
  [values("a: 1", "replicas: {{ replicas }}"), "placeholder-left:11"],
  [values("host: web.${DOMAIN}"), "placeholder-left:10"],
  [values('registry: "%{SYSTEM_DEFAULT_REGISTRY}%"'), "placeholder-left:10"],
  [configMap("kubernetes %{CLUSTER_DOMAIN}%"), "placeholder-left:7"],
  [values("a: '{{ .b }}'", "c: d: e"), "values-unparsable:11"],
  [values("key: ${KEY}", "envFrom: []"), "placeholder-left:10"],
  [values("key: ${KEY}", "env: {OTHER: a}"), "placeholder-left:10"],
  [values("ingress: {hosts: ['a.${DOMAIN}']}", "envFrom: [secretRef: {name: a}]"), "placeholder-left:10"],
  [`${values("a: 1")}%{ if tag != null }\n    b: 1\n%{ endif }\n`, "placeholder-left:11"],
  [values("a: %%CIDR%%"), "placeholder-left:10"],
  [
    values("env: {A: 'x-@@NAME@@'}", "b: __HOST__", "c: app.<your-domain>"),
    "placeholder-left:10, placeholder-left:11, placeholder-left:12",
  ],
  ...[
    "%%V%%",
    "@@V@@",
    "@VERSION@",
    "__V__",
    "<version>",
    "$VERSION",
    "$(version)",
    "'#{V}#'",
    "<%= v %>",
    "CHANGE_ME",
  ].map((mark) => [chart(`version: ${mark}`), "placeholder-left:9"]),
  [values("a: {b: 1}", "c:", "  d: 1", "  d: 2", "a: {e: 1}"), "warning field-repeated:13, warning field-repeated:14"],
  [values("- a"), "values-unparsable:10"],
  [config("valuesContent: |", "  a: 1", "   b: 2"), "values-unparsable:8"],
  [`${chart()}\tbootstrap: true\n`, "manifest-unparsable:9"],
  ["- a\n", "manifest-unparsable:1"],
  [chart().replace("kind:", "Kind:"), "manifest-unparsable:2"],
  [chart().replace("HelmChart", "Helmchart"), "field-invalid:2"],
  [chart().replace("helm.cattle.io/v1", "k3s.cattle.io/v1"), "field-invalid:1"],
  [chart().replace("name: web", "name: Web"), "field-invalid:4"],
  [chart().replace("  name: web\n", ""), "field-invalid:3"],
  [chart().replace("name: web", "nmae: web"), "field-unknown:4"],
  [chart().replace("name: web", `name: ${"a".repeat(51)}`), "name-too-long:4"],
  [`${chart()}version: "1"\n`, "field-unknown:9"],
  [chart("version: “1.10”"), "field-invalid:9"],
  [chart("version: 1.10"), "field-invalid:9"],
  [chart('bootstrap: "true"'), "field-invalid:9"],
  [chart("set:", "  a: yes", "  b: {c: d}", "  e: 1.5"), "field-invalid:10, field-invalid:11, field-invalid:12"],
  [chart("set:", "  a: null"), "warning field-invalid:10"],
  [chart("valuesContent:", "  a: 1"), "field-invalid:10"],
  [chart("values: |", "  a: 1"), "field-invalid:9"],
  [chart("timeout: 300"), "field-invalid:9"],
  [chart("timeout: 5 minutes"), "field-invalid:9"],
  [chart("failurePolicy: Abort"), "field-invalid:9"],
  [chart("valuesSecrets:", "  - name: a"), "warning field-invalid:10"],
  [chart("constructor: 1"), "field-unknown:9"],
  [chart("chart: other"), "warning field-repeated:9"],
  [chart() + configMap("a"), "field-repeated:9"],
  [configMap("a") + chart(), "field-repeated:8"],
  [`${chart()}kind: HelmChart\n`, "warning field-repeated:9"],
  [values("a: ${rancher_hostname}", 'b: "${var.size}"'), "placeholder-left:10, placeholder-left:11"],
  [bare("chart: bitnami/redis"), "chart-not-found:7"],
  [bare("repo: https://charts.test", "chart: team/web"), "chart-not-found:8"],
  [bare("chart: ${REPO}/redis"), "placeholder-left:7"],
  [bare("chart: https://r.test/a.tgz", "repo: https://r.test"), "repo-invalid:8"],
  [config("jobImage: a"), "field-unknown:7"],
  [bare("chrat: web"), "field-unknown:7"],
  [bare("chart: web", "repository: https://charts.test"), "field-unknown:8"],
  [bare("version: '1'"), "chart-source-missing:6"],
  [bare("chart: web"), "chart-not-found:7"],
  [bare("chart: web", "repo: oci://r.test"), "repo-invalid:8"],
  [bare("chart: web", "repo: charts.test"), "repo-invalid:8"],
  [bare("chartContent: aGVsbG8="), "chart-content-invalid:7"],
  [bare(`chartContent: ${archive(800_000)}`), "chart-content-too-large:7"],
  [bare(`chartContent: ${archive(200_000)}`), "warning too-large-to-apply:7"],
  [chart("helmVersion: v2"), "helm-version-unsupported:9"],
  [chart("jobImage: https://r.test/a:1"), "image-name-invalid:9"],
  [
    chart().replace("spec:", '  annotations:\n    helmcharts.helm.cattle.io/unmanaged: "false"\nspec:'),
    "warning chart-unmanaged:7",
  ],
  [`${chart("failurePolicy: abort")}---\n${config("valuesContent: ''")}`, "warning failure-policy-overridden:16"],
  [config().replace("  namespace: kube-system\n", ""), "warning config-orphaned:3"],
  [`${chart()}---\n${chart()}`, "warning object-contested:13"],
  [`apiVersion: v1\nkind: List\nitems:\n-\n${indent(chart("verison: a").split("\n"))}`, "field-unknown:13"],
])("finds fault %#", (text, expected) => expect(found(text)).toBe(expected));

test.each([
  ["dir/My_Chart.yaml", chart(), "file-name-invalid:1"],
  ["My_Dir/web.V1.YAML", chart(), ""],
  ["traefik.yaml", config(), "warning file-name-reserved:1"],
  ["traefik-config.yaml", config(), ""],
  ["rke2-web.yaml", chart(), "warning file-name-reserved:1"],
  ["rke2-web.yaml", config(), ""],
  ["web.txt", chart(), "info file-name-invalid:1"],
])("judges the name %s", (fileName, text, expected) => expect(found(text, { fileName })).toBe(expected));

test("skips what concerns files when the target is the API", () => {
  expect(found(bare(`chartContent: ${archive(200_000)}`), { fileName: "A.yaml", target: "api" })).toBe("");
});

describe("with an old cluster's schema", () => {
  const text = { type: "string", nullable: true };
  const schemas: SpecSchemas = {
    HelmChart: { type: "object", properties: { chart: text, repo: text, failurePolicy: text } },
    HelmChartConfig: { type: "object", properties: { failurePolicy: text } },
  };
  test("says that a field is too new", () => {
    expect(lintManifest(chart("plainHTTP: true"), { schemas })[0]?.message).toContain("too old for plainHTTP");
  });
  test("knows that the policy has no default", () => {
    expect(found(`${chart("failurePolicy: abort")}---\n${config()}`, { schemas })).toBe("");
  });
  test("still refuses an unknown policy", () => {
    expect(found(chart("failurePolicy: never"), { schemas })).toBe("field-invalid:9");
  });
});

test("names a no-break space, which cannot be seen", () => {
  expect(lintManifest(chart("authSecret:", "  name:\u00a0a"))[0]?.suggestion).toContain("no-break space");
});

test.each([
  [bare("chart: ghcr.io/team/web"), "oci://"],
  [bare("chart: r.test/web-1.0.0.tgz"), "https://"],
  [bare("chart: https://r.test/a.tgz", "repo: oci://r.test"), "Remove repo"],
  [`${chart()}\uFEFF---\n${config()}`, "byte order mark"],
  [`---\n\uFEFF${chart()}`, "byte order mark"],
])("gives advice that fits %#", (text, words) => expect(lintManifest(text)[0]?.suggestion).toContain(words));

test("never advises to write a variable's value into the values", () => {
  expect(lintManifest(values("secretKey: ${KEY}"))[0]?.suggestion).toMatch(/^(?!.*write the value).*valuesSecrets/i);
});

test("underlines the key and suggests the nearest", () => {
  const text = chart("valueContent: a");
  const [problem] = lintManifest(text);
  expect(problem).toMatchObject({ line: 9, column: 3, suggestion: "Did you mean valuesContent?" });
  expect(text.slice(problem?.from, problem?.to)).toBe("valueContent");
});

test.each([
  values("password: hunter2: x"),
  values("password: ${PASS:-hunter2}"),
  bare("chart: a", "repo: oci://me:hunter2@r.test"),
  chart("authSecret: hunter2", "password hunter2: 1", "failurePolicy: hunter2"),
])("never quotes a password %#", (text) => {
  expect(lintManifest(text)).not.toEqual([]);
  expect(JSON.stringify(lintManifest(text))).not.toContain("hunter2");
});

test("any damage gives problems that point into the text", () => {
  const sound = `${values("a: 1", "b: [c]")}---\n${config("values:", "  a: b")}`;
  const junk = fc.constantFrom("{{ X }}", "${X}", "\t", ": ", "\n", "- ", "'", "[", "&a ", "*a", "\r\n", "? ", "");
  const edits = fc.array(fc.tuple(fc.nat(sound.length), fc.nat(8), junk), { maxLength: 4 });
  const property = fc.property(edits, (all) => {
    const damaged = all.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), sound);
    const text = normalizeText(damaged);
    for (const { from, to, line } of lintManifest(damaged)) {
      expect(from <= to && to <= text.length).toBe(true);
      expect(text.slice(0, from).split("\n")).toHaveLength(line);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
