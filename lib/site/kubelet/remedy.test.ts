import { expect, test } from "vitest";
import { parse } from "yaml";
import type { Json } from "@/lib/kube/types";
import { formatFlagValue, parseFlagValue } from "./flag-value";
import { kubeletRemedy, type KubeletTarget } from "./remedy";
import type { Syntax } from "./settings";

const STATIC = { name: "staticPodPath", value: "/custom" };
const GRACE = { name: "shutdownGracePeriod", value: "30s" };

test("gives a kind worker both shapes of the join patch", () => {
  const [form] = kubeletRemedy([STATIC], { platform: "kind" }).forms;
  expect(parse(form!.content).kubeadmConfigPatches.map((patch: string) => parse(patch))).toMatchObject([
    {
      apiVersion: "kubeadm.k8s.io/v1beta3",
      nodeRegistration: { kubeletExtraArgs: { "pod-manifest-path": "/custom" } },
    },
    {
      apiVersion: "kubeadm.k8s.io/v1beta4",
      nodeRegistration: { kubeletExtraArgs: [{ name: "pod-manifest-path", value: "/custom" }] },
    },
  ]);
});

test("appends to kubelet-arg", () => {
  const [form] = kubeletRemedy([STATIC], { platform: "rke2" }).forms;
  expect(parse(form!.content)).toEqual({ "kubelet-arg+": ["pod-manifest-path=/custom"] });
});

test.each<[KubeletTarget, string[], string[]]>([
  [{ platform: "k3s", version: "v1.31.9+k3s1" }, ["kubelet-arg"], ["config-file"]],
  [{ platform: "rke2", version: "v1.32.0+rke2r1" }, ["kubelet-arg", "drop-in"], ["drop-in"]],
  [{ platform: "kubeadm" }, ["join-v1beta3", "join-v1beta4"], ["kubeadm-patch"]],
  [{ platform: "kind" }, ["kind-node", "kind-cluster"], ["kind-cluster"]],
])("offers %j the forms that work there", (target, withFlag, withoutFlag) => {
  expect(kubeletRemedy([STATIC], target).forms.map(({ id }) => id)).toEqual(withFlag);
  const remedy = kubeletRemedy([GRACE], target);
  expect(remedy.forms.map(({ id }) => id)).toEqual(withoutFlag);
  expect(remedy.notes[0]).toContain("no flag for shutdownGracePeriod");
});

test.each<[Syntax, string, Json]>([
  ["number", "-1", -1],
  ["list", "a,b", ["a", "b"]],
  ["map", "cpu=1,memory=1Gi", { cpu: "1", memory: "1Gi" }],
  ["gates", "A=true", { A: true }],
  ["thresholds", "memory.available<5%", { "memory.available": "5%" }],
  [
    "taints",
    "a=b:NoSchedule,c:NoExecute",
    [
      { key: "a", value: "b", effect: "NoSchedule" },
      { key: "c", effect: "NoExecute" },
    ],
  ],
  ["headers", "a:b", { a: ["b"] }],
  [
    "numa",
    "0:memory=1Gi;1:memory=2Gi",
    [
      { numaNode: 0, limits: { memory: "1Gi" } },
      { numaNode: 1, limits: { memory: "2Gi" } },
    ],
  ],
])("reads and writes a flag of %s", (syntax, text, value) => {
  expect(parseFlagValue(text, syntax)).toEqual(value);
  expect(formatFlagValue(value, syntax)).toBe(text);
});
