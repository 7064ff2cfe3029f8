import { type RecordOptions, type Scene, annotated, chart, config, installed, ofAddon, testRule } from "@/fixtures";
import { valuesIgnored } from "./values-ignored";

const release = {
  values: { replicas: 1, nameOverride: "", image: { tag: "1" }, podAnnotations: {}, resources: { limits: { cpu: 1 } } },
  templates: "{{ .Values.replicas }} {{ .Values.image.tag }} {{ toYaml .Values.resources }} {{ .Values.undeclared }}",
};
const given = (valuesContent: string, more: RecordOptions = {}): Scene =>
  installed(chart({ valuesContent }), { ...release, ...more });
const subcharts: RecordOptions = {
  body: { chart: { metadata: { dependencies: [{ name: "common" }, { name: "redis", alias: "cache" }] } } },
};
const library = { ...subcharts, templates: '{{ include "common.all" . }}' };
const packaged = chart(
  { repo: null, chart: "https://%{KUBERNETES_API}%/static/web.tgz", valuesContent: "replicaz: 2" },
  ofAddon("traefik"),
);

const prepared = (valuesContent: string, note = '[{"from":["image","tag"],"to":["app","version"]}]'): Scene => [
  installed(chart(), release),
  config({ valuesContent }, "web", annotated({ "helmcharts.refloat.io/copied-for-upgrade": note })),
];

testRule(valuesIgnored, {
  fires: {
    "a nested key in a chart with ordinary subcharts": [
      given("image: {version: x}", subcharts),
      "ignores image.version",
    ],
    "a typo that is meant to switch something off": [given("imagee: {enabled: false}"), "ignores imagee"],

    "a typo": [
      given("replicaz: 2"),
      "ignores replicaz; it reads replicas",
      { fixes: ["move-values", "remove-values"] },
    ],
    "a map whose new name would not read its keys": [
      given("images: {access: true}"),
      "ignores images",
      { fixes: ["remove-values"] },
    ],
    "a map that its new name reads": [
      given("images: {tag: x}"),
      "ignores images",
      { fixes: ["move-values", "remove-values"] },
    ],
    "a key beside one that is there for an upgrade": [
      prepared("image: {tag: x}\napp: {version: x, other: y}"),
      "ignores app.other",
    ],
    "a copy for an upgrade, whose original is gone": [prepared("app: {version: x}"), "ignores app"],
    "a copy for an upgrade, whose original is not read either": [
      prepared("old: x\nnew: x", '[{"from":["old"],"to":["new"]}]'),
      "ignores old and new",
    ],
    "a damaged note of copies": [prepared("image: {tag: x}\napp: {version: x}", "[{"), "ignores app"],
    "a dotted key": [given("image.tag: x"), "it reads image.tag"],
    "wrong nesting": [given("tag: x"), "it reads image.tag"],
    "values under the chart's name": [given("web:\n  replicas: 2"), "ignores web"],
    "a key in a list, which no fix reaches": [
      given("hosts: [{nmae: a}]", { templates: "{{ range .Values.hosts }}{{ .name }}{{ end }}" }),
      "ignores hosts[0].nmae; it reads hosts[0].name",
      { fixes: [] },
    ],
    "a chart whose template a snapshot masks": [
      given("auth: {user: a, other: a}", {
        templates: "{{ with .Values.auth }}\nuser: {{ .user }}\npassword: fixed\n{{ end }}",
      }),
      "ignores auth.other",
    ],
    "a name that the chart has elsewhere": [
      given("image: {replicas: 2}"),
      "ignores image.replicas",
      { fixes: ["remove-values"] },
    ],
    "a key in set": [
      installed(chart({ set: { "image.imageTag": "x" } }), release),
      "image.imageTag",
      { mentions: "HelmChart set" },
    ],
    "a typo in a chart with a library": [given("replicaz: 2", library), "replicaz"],
    "a config for a packaged chart": [
      [installed(packaged, release), config({ valuesContent: "imagee: {}" })],
      "ignores imagee;",
    ],
  },
  silent: {
    "a subchart that is switched off, and so not in the record": [
      given("db: {enabled: false, size: 1}\nwithCache: false"),
      "healthy",
    ],

    "global and free-form maps": [
      given("global: {a: 1}\npodAnnotations: {a: b}\nresources: {requests: {cpu: 1}}"),
      "healthy",
    ],
    "a key that is there for an upgrade": [prepared("image: {tag: x}\napp: {version: x}"), "healthy"],
    "a key that is read and not declared": [given("undeclared: 1"), "healthy"],
    "a key that only holds an anchor": [given("shared: &n 2\nreplicas: *n"), "healthy"],
    "a map of anchors, and keys that come in through one": [
      given("shared: {a: &a {tag: x, other: y}}\nimage: *a"),
      "healthy",
    ],
    "a subchart's values": [given("cache: {a: 1}", subcharts), "healthy"],
    "keys that a library may read": [given("fullnameOverride: a\nimage: {digest: b}", library), "healthy"],
    "a subchart that Chart.yaml does not list": [
      given("redis: {a: 1}", {
        body: {
          manifest:
            "---\n# Source: web/charts/redis/templates/a.yaml\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n",
        },
      }),
      "healthy",
    ],
    "a library that Chart.yaml does not list": [
      given("extra: 1", { templates: '{{ include "common.all" . }}' }),
      "healthy",
    ],
    "a chart that passes all values on": [given("extra: 1", { templates: "{{ toYaml .Values }}" }), "healthy"],
    "the values that k3s ships": [installed(packaged, release), "healthy"],
  },
});
