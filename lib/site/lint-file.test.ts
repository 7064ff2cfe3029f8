import { expect, test } from "vitest";
import { lintFile } from "./lint-file";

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
  ["cluster.yaml", "apiVersion: provisioning.cattle.io/v1\nkind: Cluster\n", ""],
  ["registries.yaml", "mirors: {}\n", "error field-unknown:1"],
  ["registries.yaml", "apiVersion: v1\nkind: Secret\n", ""],
  ["Site_A.yaml", "mirrors:\n  docker.io:\n    endpoints: [https://m.test]\n", "error field-unknown:3"],
  [undefined, "configs:\n  r.test:\n    tls: {ca_file: /ca}\n", ""],
  ["values.yaml", "configs:\n  params:\n    tls: true\n", "warning manifest-unparsable:1"],
  ["chart/Chart.yaml", "apiVersion: v2\nname: a\n", "warning manifest-unparsable:1"],
  ["chart/templates/a.yaml", "kind: A\na: {{ .Values.a }}\nb: {{ .Values.b }}\n", "warning manifest-unparsable:1"],
  ["kustomization.yaml", "resources: [a.yaml]\n", "warning manifest-unparsable:1"],
  ["config.yaml", "node-name: a\n", "warning manifest-unparsable:1"],
  ["server/manifests/values.yaml", "replicas: 1\n", "error manifest-unparsable:1"],
  ["web.yaml", "replicas: 1\n", "error manifest-unparsable:1"],
])("%s, case %#", (fileName, text, expected) => {
  expect(
    lintFile(text, { fileName })
      .map(({ severity, code, line }) => `${severity} ${code}:${line}`)
      .join(),
  ).toBe(expected);
});
