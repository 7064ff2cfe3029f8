import { expect, test } from "vitest";
import type { DataObject, JsonMap, KubeNode } from "@/lib/kube/types";
import { compareKubelet, nodeDifferences } from "./compare";
import { declarationsFor, parsePastedKubelet, type PastedKubelet, withPasted } from "./sources";

const CONFIG: JsonMap = {
  maxPods: 150,
  syncFrequency: "1m0s",
  clusterDNS: ["10.0.0.1", "10.0.0.2"],
  evictionHard: { "memory.available": "1Gi", "nodefs.available": "5%" },
  kubeReserved: { cpu: "500m" },
  featureGates: { A: true },
  authorization: { mode: "Webhook" },
  staticPodPath: "/etc/kubernetes/manifests",
  logging: { flushFrequency: "5s" },
};
const node = (name: string, ...args: string[]): KubeNode => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: {
    name,
    annotations: { "k3s.io/node-args": JSON.stringify(args.flatMap((arg) => ["--kubelet-arg", arg])) },
  },
});
const judged = (one: KubeNode, { kubeadm, pasted }: { kubeadm?: DataObject; pasted?: PastedKubelet } = {}): string =>
  compareKubelet(withPasted(declarationsFor(one, { kubeadm }), pasted, one.metadata.name), CONFIG)
    .map(({ name, status }) => `${name} ${status}`)
    .join(", ");

test.each([
  [["--max-pods=150"], "maxPods in-effect"],
  [["max-pods=200"], "maxPods ignored"],
  [["max-pods=9", "max-pods=150"], "maxPods overridden, maxPods in-effect"],
  [["sync-frequency=60s"], "syncFrequency in-effect"],
  [["cluster-dns=10.0.0.1", "cluster-dns=10.0.0.2"], "clusterDNS in-effect"],
  [["eviction-hard=memory.available<1024Mi,nodefs.available<5%"], "evictionHard in-effect"],
  [["feature-gates=A=true,B=false"], "featureGates ignored"],
  [["protect-kernel-defaults"], "protectKernelDefaults ignored"],
  [["read-only-port=0"], "readOnlyPort in-effect"],
  [["node-ip=10.0.0.1"], "--node-ip not-visible"],
])("judges the arguments %j", (args, expected) => expect(judged(node("a", ...args))).toBe(expected));

test.each([
  ["maxPods: 110", "maxPods overridden"],
  ["kubeReserved: {cpu: 0.5}", "kubeReserved in-effect"],
  ["kubeReserved: {cpu: 500m, memory: 1Gi}", "kubeReserved ignored"],
  ["clusterDNS: [10.0.0.1]", "clusterDNS ignored"],
  ["authorization: {mode: Webhook}", "authorization.mode in-effect"],
  ["maxPod: 1", "maxPod ignored"],
  ["somethingNew: 1", "somethingNew not-visible"],
])("judges a pasted %s", (line, expected) => {
  const pasted = parsePastedKubelet(`kind: InitConfiguration\n---\nkind: KubeletConfiguration\n${line}`);
  expect(judged(node("a", "max-pods=150"), { pasted })).toBe(`${expected}, maxPods in-effect`);
});

test("passes over the empty values that kubeadm writes", () => {
  const kubelet =
    'syncFrequency: 0s\ncontainerRuntimeEndpoint: ""\nlogging: {flushFrequency: 0}\nmemorySwap: {}\nmaxPods: 150';
  const kubeadm = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "kubelet-config" }, data: { kubelet } };
  expect(judged(node("a"), { kubeadm })).toBe("maxPods in-effect");
});

const KIND = `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  - "{kind: KubeletConfiguration, maxPods: 1}"
nodes:
  - kubeadmConfigPatchesJSON6902:
      - kind: KubeletConfiguration
        patch: "[{op: replace, path: /maxPods, value: 110}, {op: add, path: /clusterDNS/-, value: 10.0.0.2}]"
  - role: worker
    kubeadmConfigPatches:
      - "{kind: KubeletConfiguration, staticPodPath: /custom}"
  - role: worker
    kubeadmConfigPatches:
      - "{kind: JoinConfiguration, nodeRegistration: {kubeletExtraArgs: [{name: max-pods, value: '150'}]}}"
`;

test.each([
  ["lab-control-plane", "maxPods ignored, clusterDNS in-effect"],
  ["lab-worker", "maxPods ignored, clusterDNS in-effect, staticPodPath ignored"],
  ["lab-worker2", "maxPods overridden, clusterDNS in-effect, maxPods in-effect"],
  ["stranger", ""],
])("maps a kind file to %s", (name, expected) => {
  expect(judged(node(name), { pasted: parsePastedKubelet(KIND) })).toBe(expected);
});

test.each(["a: b: c", "kind: Pod", ""])("refuses to take %j", (text) =>
  expect(() => parsePastedKubelet(text)).toThrow(),
);

test("hides credentials", () => {
  const declarations = declarationsFor(
    node("a", "manifest-url-header=Authorization:hunter2", "storage-driver-password=hunter2"),
  );
  expect(JSON.stringify(compareKubelet(declarations, CONFIG))).not.toContain("hunter2");
});

test("shows how nodes differ, and not how they spell", () => {
  const configs = { a: CONFIG, b: { ...CONFIG, syncFrequency: "60s", providerID: "b" }, c: { ...CONFIG, maxPods: 9 } };
  expect(nodeDifferences(configs)).toEqual([
    {
      name: "maxPods",
      groups: [
        { value: 150, nodes: ["a", "b"] },
        { value: 9, nodes: ["c"] },
      ],
    },
  ]);
});
