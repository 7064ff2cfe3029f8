import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { formatPath } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { ignoredValuesOf } from "./ignored-values";
import { toBase64 } from "./record";
import { valueUseOf, valueUseOfArchive } from "./value-use";

function ignored(
  given: JsonMap,
  template: string,
  values: JsonMap = { image: { tag: "" } },
  schema: JsonMap = {},
): string[] {
  const chart = {
    metadata: { name: "web" },
    values,
    templates: [{ name: "templates/a.yaml", data: toBase64(template) }],
    schema: toBase64(JSON.stringify(schema)),
  };
  return ignoredValuesOf(given, valueUseOf({ chart })).map(({ path, suggestion }) =>
    [path, ...(suggestion ? [suggestion] : [])].map(formatPath).join(" > "),
  );
}

const GIVEN = { image: { digest: "a", unused: "b" } };
const DIGEST = '{{ define "web.digest" }}{{ .digest }}{{ end }}';

describe("reading templates", () => {
  it.each([
    "{{ .Values.image.digest }}",
    "{{- with $.Values.image -}} {{ .digest }} {{- end -}}",
    "{{with.Values.image}}{{.digest}}{{end}}",
    "{{ with .Values.other }}{{ else with .Values.image }}{{ .digest }}{{ end }}",
    "{{ with .Values.other }}{{ .unused }}{{ else }}{{ .Values.image.digest }}{{ end }}",
    "{{ if .Values.image }}{{ (.Values.image).digest }}{{ end }}",
    '{{ index .Values "image" "digest" }}',
    '{{ dig "Values" "image" "digest" "" . }}',
    '{{ .Values.AsMap | dig "image" "digest" "" }}',
    '{{ get (.Values.image | default dict) "digest" }}',
    '{{ if and (hasKey .Values "a") (hasKey .Values.image "digest") }}{{ end }}',
    '{{ pluck "digest" .Values.a .Values.image | first }}',
    '{{ toYaml (pick .Values.image "digest") }}',
    "{{ $all := .Values }}{{ $all.image.digest }}",
    "{{ $i := .Values.a }}{{ if true }}{{ $i = .Values.image }}{{ end }}{{ $i.digest }}",
    "{{ $i := .Values.image }}{{ if true }}{{ $i := .Values.a }}{{ $i.unused }}{{ end }}{{ $i.digest }}",
    '{{ range $_, $key := list "tag" "digest" }}{{ index $.Values.image $key }}{{ end }}',
    "{{ range list .Values.a .Values.image }}{{ .digest }}{{ end }}",
    "{{ range $name, $part := .Values }}{{ $name }}{{ $part.digest }}{{ end }}",
    "{{ (mustMergeOverwrite (deepCopy .Values.a) .Values.image).digest }}",
    '{{ $d := dict }}{{ $_ := set $d "i" .Values.image }}{{ $d.i.digest }}',
    "{{ (.Values.image | toYaml | fromYaml).digest }}{{ toJson .Values | sha256sum }}",
    `${DIGEST}{{ template "web.digest" .Values.image }}`,
    `${DIGEST}{{ include (printf "%s.digest" .Chart.Name) .Values.image }}`,
    `${DIGEST}{{ include (print "web." .Values.which) .Values.image }}`,
    '{{ block "b" .Values.image }}{{ .digest }}{{ end }}',
    '{{ define "a" }}{{ .top.Values.image.digest }}{{ end }}{{ include "a" (dict "top" $) }}',
    '{{ define "a" }}{{ (index . 1).digest }}{{ (index . 0).unused }}{{ end }}{{ include "a" (list .Values.a .Values.image) }}',
    '{{ define "never" }}{{ toYaml . }}{{ range . }}{{ . }}{{ end }}{{ .Values.image.digest }}{{ end }}',
    '{{ tpl "{{ .Values.image.digest }}" . }}',
    "{{ .Values.a.digest }}{{ $_ := merge .Values.a .Values.image }}",
    '{{ range .Values.all }}{{ .digest }}{{ end }}{{ $_ := set .Values.all "own" .Values.image }}',
    "{{ .Values.********ge.digest }}",
    '{{ define "********.a" }}{{ .digest }}{{ end }}{{ include "********.a" .Values.image }}',
    '{{ fail "Set the token: ******** }}\n{{ .Values.image.digest }}',
    '{{/* {{ toYaml .Values.image }} */}}{{ "}}" }}{{ .Values.image.digest }}',
  ])("sees that %s reads one key and not the other", (template) => {
    expect(ignored(GIVEN, template)).toEqual(["image.unused"]);
  });

  it.each([
    "{{ toYaml .Values.image | nindent 2 }}",
    "{{ with .Values.image }}{{ . }}{{ end }}",
    '{{ toYaml (omit .Values.image "tag") }}',
    "{{ range $key, $value := .Values.image }}{{ $key }}={{ $value }}{{ end }}",
    "{{ keys .Values.image }}",
    "{{ index .Values.image .Values.which }}",
    "{{ someNewFunction .Values.image }}",
    "{{ toYaml .Values.a }}{{ $_ := merge .Values.a .Values.image }}",
    '{{ $_ := set $ "image" .Values.image }}',
    '{{ tpl .Values.text (dict "image" .Values.image) }}',
    '{{ $at := .Values }}{{ range splitList "." .Values.path }}{{ $at = index $at . }}{{ end }}{{ $at.a }}',
    '{{ define "walk" }}{{ .a }}{{ include "walk" .image }}{{ end }}{{ include "walk" .Values }}',
    "{{ toYaml .Values }}",
    '{{ include "library.image" . }}',
    "{{ include .Values.which . }}",
    "{{ if }",
    "{{ with .Values.image }}digest: ********{{ end }}",
    '{{ index .Values.image "********" }}',
  ])("allows that %s may read any key", (template) => {
    expect(ignored(GIVEN, `{{ .Values.image.tag }}${template}`)).toEqual([]);
  });

  it("still knows a plain slip where reads are hidden, but not a key that may be another", () => {
    const template = '{{ include "library.all" . }}{{ .Values.web.port }}{{ .Values.web.host }}{{ .Values.web.ipv4 }}';
    expect(ignored({ web: { prot: 1, hosts: "a", ipv6: "b", other: 1 } }, template)).toEqual(["web.prot > web.port"]);
  });

  it("looks into the items of a list, and of a map that is ranged over", () => {
    const template = "{{ range .Values.hosts }}{{ .name }}{{ end }}{{ range .Values.ports }}{{ .port }}{{ end }}";
    expect(ignored({ hosts: [{ name: "a" }, { nmae: "b" }], ports: { any: { port: 1, x: 1 } } }, template)).toEqual([
      "hosts[1].nmae > hosts[1].name",
      "ports.any.x",
    ]);
  });

  it("leaves a key that switches an empty map on", () => {
    const template = "{{ with .Values.tls }}on {{ .issuer }}{{ end }}";
    expect(ignored({ tls: { on: true } }, template, { tls: {} })).toEqual([]);
    expect(ignored({ tls: { on: true, issuer: "a" } }, template, { tls: {} })).toEqual(["tls.on"]);
  });

  it("allows keys that the schema declares, or that other values read through tpl", () => {
    expect(
      ignored({ a: 1, b: 1, c: 1, image: { tag: "{{ .Values.b }}" } }, "", undefined, { properties: { a: {} } }),
    ).toEqual(["c"]);
  });

  it("follows values into a library that an archive holds", () => {
    const files = Object.entries({
      "templates/a.yaml": '{{ include "web.digest" .Values.image }}',
      "charts/lib/templates/_a.tpl": DIGEST,
    }).map(([path, text]) => [path, Buffer.from(text)] as const);
    const use = valueUseOfArchive(new Map(files), {});
    expect(ignoredValuesOf({ ...GIVEN, lib: { a: 1 } }, use)).toEqual([{ path: ["image", "unused"] }]);
  });

  it("gives up on a chart that would take for ever, or is nested without end", () => {
    const doubling = Array.from({ length: 40 }, (_, i) => {
      return `{{ define "t${i}" }}${`{{ include "t${i + 1}" (dict "a" 1) }}`.repeat(2)}{{ end }}`;
    });
    expect(ignored(GIVEN, `${doubling.join("")}{{ include "t0" . }}{{ .Values.image.tag }}`)).toEqual([]);
    expect(ignored(GIVEN, `{{ .Values.image.tag }}{{ ${"(".repeat(100_000)} }}`)).toEqual([]);
  });

  it("never objects to a chart's own defaults, whatever its templates hold", () => {
    const values = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })) as fc.Arbitrary<JsonMap>;
    const words =
      '{{ }} {{ }} ( ) | . $ $a := = , .Values .a "a" if with range else end define include index merge set dict';
    const template = fc.array(fc.constantFrom(...words.split(" ")), { maxLength: 30 }).map((list) => list.join(" "));
    fc.assert(
      fc.property(values, template, (defaults, text) => void expect(ignored(defaults, text, defaults)).toEqual([])),
      { seed: 7, numRuns: 300 },
    );
  });
});

describe("suggestions", () => {
  const defaults = {
    global: { pullSecrets: [] },
    image: { tag: "", pullPolicy: "" },
    persistence: { name: "", size: "" },
    scaling: { maxReplicas: 1, rules: [] },
    logs: { general: { level: "" } },
    server: { nodeSelector: {} },
    agent: { nodeSelector: {} },
  };
  const template = "{{ .Values.image.tag }}{{ .Values.scaling.rules }}{{ .Values.logs.general.level }}";

  it.each<[JsonMap, string]>([
    [{ image: { tga: "" } }, "image.tga > image.tag"],
    [{ image: { pull_policy: "" } }, "image.pull_policy > image.pullPolicy"],
    [{ image: { imageTag: "" } }, "image.imageTag > image.tag"],
    [{ imageTag: "" }, "imageTag > image.tag"],
    [{ "image.tag": "" }, "image\\.tag > image.tag"],
    [{ logs: { level: "" } }, "logs.level > logs.general.level"],
    [{ images: { tag: "" } }, "images > image"],
    [{ image: { name: "" } }, "image.name"],
    [{ name: "" }, "name"],
    [{ pullSecrets: [] }, "pullSecrets"],
    [{ nodeSelector: {} }, "nodeSelector"],
    [{ images: ["a"] }, "images"],
    [{ images: { busybox: "" } }, "images"],
    [{ scaling: { rule: "a" } }, "scaling.rule"],
    [{ scaling: { minReplicas: 1 } }, "scaling.minReplicas"],
  ])("%j gives %s", (given, result) => {
    expect(ignored(given, template, defaults)).toEqual([result]);
  });
});

it("suggests a map's new name only if all its keys are read there", () => {
  const template = "{{ .Values.image.tag }}";
  expect(ignored({ imagee: { tag: "a" } }, template)).toEqual(["imagee > image"]);
  expect(ignored({ imagee: { tag: "a", access: true } }, template)).toEqual(["imagee"]);
});
