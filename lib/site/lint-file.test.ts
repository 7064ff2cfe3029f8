import { expect, test } from "vitest";
import { lintFile, lintUnlessForeign } from "./lint-file";

const KIND = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";
const patch = (kind: string): string => `  kubeadmConfigPatches:\n  - |\n    kind: ${kind}\n    maxPods: 9\n`;
const PATCH = patch("KubeletConfiguration");
const JSON_PATCH = `  kubeadmConfigPatchesJSON6902:
  - group: kubelet.config.k8s.io
    kind: KubeletConfiguration
    patch: '[{"op": "add", "path": "/maxPods", "value": 9}, {"op": "add", "path": "/port", "value": 1}]'
`;
const nodes = (first: string, role: string, second: string): string =>
  `${KIND}nodes:\n- role: control-plane\n${first}- role: ${role}\n${second}`;

test.each([
  ["kind_file.yaml", nodes("", "worker", PATCH), "error kubelet-patch-ignored:8"],
  ["kind.yaml", nodes("", "control-plane", PATCH), "error kubelet-patch-ignored:8"],
  ["kind.yaml", nodes("", "worker", JSON_PATCH), "error kubelet-patch-ignored:8"],
  ["kind.yaml", nodes(PATCH, "worker", PATCH), "warning kubelet-patch-ignored:12"],
  ["kind.yaml", nodes(PATCH, "worker", patch("JoinConfiguration")), ""],
  ["kind.yaml", `${KIND}nodes:\n- role: worker\n- role: control-plane\n${PATCH}`, ""],
  ["kind.yaml", KIND + PATCH.replace(/^ {2}/gm, ""), ""],
  ["kind.yaml", nodes("", "worker", patch("a: b")), "error field-invalid:8"],
  ["kind.yaml", KIND.replace("Cluster", "cluster"), "error field-invalid:1"],
  ["kind.yaml", KIND.replace("kind: Cluster\n", ""), "error field-invalid:1"],
  ["kind.yaml", "kind: Cluster\nnodes: []\n", "error field-invalid:1"],
  ["cluster.yaml", "apiVersion: provisioning.cattle.io/v1\nkind: Cluster\n", ""],
  ["registries.yaml", "mirors: {}\n", "error field-unknown:1"],
  ["registries.yaml", "apiVersion: v1\nkind: Secret\n", ""],
  ["Site_A.yaml", "mirrors:\n  docker.io:\n    endpoints: [https://m.test]\n", "error field-unknown:3"],
  [undefined, "configs:\n  r.test:\n    tls: {ca_file: /ca}\n", ""],
  ["values.yaml", "configs:\n  params:\n    tls: true\n", "warning manifest-unparsable:1"],
  ["chart/Chart.yaml", "apiVersion: v2\nname: a\n", "warning manifest-unparsable:1"],
  ["chart/templates/a.yaml", "kind: A\na: {{ .Values.a }}\nb: {{ .Values.b }}\n", "warning manifest-unparsable:1"],
  ["kustomization.yaml", "resources: [a.yaml]\n", "warning manifest-unparsable:1"],
  ["config.yaml", "node-name: a\n", ""],
  [undefined, "replicas: 1\n", "error manifest-unparsable:1"],
  ["web.yaml", "Not Found\n", "error manifest-unparsable:1"],
  ["web.yaml", "a: [\n", "error manifest-unparsable:1"],
  ["web.yaml", "apiVersion: v1\nmetadata: {name: a}\n", "error manifest-unparsable:1"],
  ["web.yaml", "- {apiVersion: v1, kind: Secret}\n", "error manifest-unparsable:1"],
  ["kustomization.yaml", "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n", ""],
  ["kind.yaml", nodes("  extraPortMapping: []\n", "worker", ""), "error field-unknown:5"],
  [
    "kind.yaml",
    nodes("  extraMounts: [{hostpath: /a}]\n", "master", ""),
    "error field-unknown:5,error field-invalid:6",
  ],
  ["kind.yaml", nodes("  extraPortMappings:\n  - hostPort: ${PORT}\n", "worker", ""), "error placeholder-left:6"],
  ["kind.yaml", nodes("  image: {{ image }}\n", "worker", ""), "error placeholder-left:5"],
  ["kind.yaml", nodes("  labels: {tier: 1, gpu: true}\n  extraPortMappings: [{protocol: udp}]\n", "worker", ""), ""],
  ["kind.yaml", `${KIND}nodes: []\nnodes: []\n`, "error field-repeated:4"],
  ["kind.yaml", KIND.replace("x-k8s.io/v1alpha4", "sigs.k8s.io/v1alpha3"), "error field-invalid:2"],
])("%s, case %#", (fileName, text, expected) => {
  expect(
    lintFile(text, { fileName })
      .map(({ severity, code, line }) => `${severity} ${code}:${line}`)
      .join(),
  ).toBe(expected);
});

test.each([
  ["site.yml", "- hosts: all\n  tasks:\n  - k8s:\n      definition: {apiVersion: v1, kind: Namespace}\n"],
  ["broken.yml", "- hosts: all\n  vars: {{ a }} b\n  d:\n    apiVersion: v1\n    kind: Namespace\n"],
  ["tasks/registries.yml", "- name: Write it\n  template: {src: a, dest: b}\n"],
  ["vault.yml", "$ANSIBLE_VAULT;1.1;AES256\n6231\n"],
  ["kustomization.yaml", "kind: Kustomization\nresources: [a.yaml]\n"],
  ["part.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"],
  ["patch.yaml", "- {op: remove, path: /spec/replicas}\n"],
  ["templates/_all.yaml", "{{- range $name, $one := .Values.all }}\napiVersion: v1\nkind: Secret\n{{- end }}\n"],
  ["web-patch.yaml", "apiVersion: apps/v1\nspec: {replicas: 2}\n"],
  ["compose.yaml", "services:\n  web: {image: a}\n"],
  ["tsconfig.json", '{\n  // strict\n  "compilerOptions": {}\n}\n'],
  ["datasources.yaml", "apiVersion: 1\ndatasources: []\n"],
  [".drone.yml", "kind: pipeline\nsteps: []\n"],
  ["Dev_Cluster.yaml", "apiVersion: k3d.io/v1alpha5\nkind: Simple\nmetadata:\n  name: ${NAME}\n"],
  ["Kubelet.yaml", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"],
  ["registries.yaml", "registries:\n- name: Hub\n"],
  ["web.yaml", "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nspec: {bootstrap: 'ENC[a]'}\nsops: {mac: a}\n"],
])("%s is no error when named, is passed over in a repository, and is refused by a server", (fileName, text) => {
  expect(lintFile(text, { fileName })).toMatchObject([{ severity: "warning", code: "manifest-unparsable" }]);
  expect(lintUnlessForeign(text, { fileName, place: "repository" })).toBeUndefined();
  expect(lintFile(text, { fileName, place: "server" }).map(({ severity }) => severity)).toContain("error");
});

test.each([
  "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n   namespace: b\n",
  "apiVersion: v1\nKind: Secret\n",
  "kind: HelmChartConfig\n",
  "mirrors:\n  docker.io:\n    endpoints: []\n",
])("a repository's broken file is not passed over: %j", (text) => {
  expect(lintUnlessForeign(text, { fileName: "a.yaml", place: "repository" })).toMatchObject([{ severity: "error" }]);
});
