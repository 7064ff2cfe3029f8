import { expect, test } from "vitest";
import { MASK } from "@/lib/redact/text";
import { type Declaration, declareFlags, declareSettings } from "./declaration";
import { type DeclaredKubelet, kubeletReports } from "./report";
import { parsePastedKubelet } from "./sources";

function node(name: string, declarations: Declaration[] = []): DeclaredKubelet {
  return { name, target: { platform: "k3s", version: "v1.34.3+k3s1", role: "agent" }, declarations };
}

test("nodes that fare alike share a report, and the one with a lost setting comes first", () => {
  const flags = declareFlags([["max-pods", "200"]], "kubelet-arg");
  const configs = new Map(Object.entries({ a: { maxPods: 200 }, b: { maxPods: 200 }, c: { maxPods: 110 } }));
  const reports = kubeletReports([node("a", flags), node("b", flags), node("c", flags), node("d", flags)], configs);
  expect(reports.map(({ nodes, rows, remedy }) => [nodes, rows[0]?.status, remedy?.forms[0]?.id])).toEqual([
    [["c"], "ignored", "drop-in"],
    [["d"], "unread", undefined],
    [["a", "b"], "in-effect", undefined],
  ]);
});

test("a joining node's patch is known to be ignored before any kubelet is read", () => {
  const patch = JSON.stringify("kind: KubeletConfiguration\nmaxPods: 20");
  const pasted = parsePastedKubelet(
    `kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes:\n- role: control-plane\n- role: worker\n  kubeadmConfigPatches: [${patch}]`,
  );
  const [report] = kubeletReports([node("kind-control-plane"), node("kind-worker")], new Map(), pasted);
  expect(report).toMatchObject({ nodes: ["kind-worker"], isRead: false, rows: [{ status: "ignored" }] });
  expect(report?.remedy?.forms.map(({ id }) => id)).toEqual(["kind-node", "kind-cluster"]);
});

test("neither a misspelt setting nor a masked value goes into a remedy", () => {
  const declared = declareSettings({ maxPod: 5, staticPodURL: `https://u:${MASK}@a.test` }, "kubeadm");
  const [report] = kubeletReports([node("a", declared)], new Map([["a", { maxPods: 110 }]]));
  expect(report?.rows.map(({ status }) => status)).toEqual(["ignored", "ignored"]);
  expect(report?.remedy).toBeUndefined();
});

test("a flag that did not take is not offered again, while a lost file setting is", () => {
  const flags = declareFlags([["feature-gates", "A=true"]], "kubelet-arg");
  const configs = new Map([["a", { maxPods: 110, featureGates: { A: false } }]]);
  const [report] = kubeletReports([node("a", flags)], configs, parsePastedKubelet("maxPods: 20"));
  expect(report?.remedy).toMatchObject({
    forms: [{ content: "kubelet-arg+:\n  - max-pods=20\n" }, { content: expect.stringContaining("A: true") }],
    withoutFlag: [],
  });
});
