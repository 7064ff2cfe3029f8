import type { KubeObject } from "@/lib/kube/types";
import { expect, test } from "vitest";
import { ownerOf } from "./ownership";
import { ownerOfWrite } from "./preview";

type Marks = Partial<KubeObject["metadata"]>;

const marked = (marks: Marks): KubeObject => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", namespace: "apps", ...marks },
});
const by = (manager: string): Marks => ({ managedFields: [{ manager }] });
const managedBy = (tool: string): Record<string, string> => ({ "app.kubernetes.io/managed-by": tool });
const tracked = (id: string): Marks => ({ annotations: { "argocd.argoproj.io/tracking-id": id } });

const HELM = { "meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "apps" };
const ADDON = {
  "objectset.rio.cattle.io/owner-gvk": "k3s.cattle.io/v1, Kind=Addon",
  "objectset.rio.cattle.io/owner-name": "web",
  "objectset.rio.cattle.io/id": "",
};
const flux = (group: string): Record<string, string> => ({
  [`${group}.toolkit.fluxcd.io/name`]: "shop",
  [`${group}.toolkit.fluxcd.io/namespace`]: "flux-system",
});

test.each<[string, Marks]>([
  ["the Helm release apps/web", { annotations: HELM }],
  ["the Argo CD application shop", tracked("shop:apps/Deployment:apps/web")],
  ["the Argo CD application shop", { labels: { "argocd.argoproj.io/instance": "shop" } }],
  ["the Argo CD application shop", { labels: { "app.kubernetes.io/instance": "shop" }, ...by("argocd-controller") }],
  ["the Flux Kustomization flux-system/shop", { labels: flux("kustomize") }],
  ["the Flux HelmRelease flux-system/shop", { labels: flux("helm"), annotations: HELM }],
  ["the Fleet bundle shop", { annotations: { ...HELM, "objectset.rio.cattle.io/id": "default-shop" } }],
  ["a kapp application", { labels: { "kapp.k14s.io/app": "1" } }],
  ["the Kubernetes addon-manager", { labels: { "addonmanager.kubernetes.io/mode": "Reconcile" } }],
  ["eksctl", { labels: managedBy("eksctl") }],
])("refuses an object of %s, case %#", (description, marks) => {
  expect(ownerOf(marked(marks))).toMatchObject({ description, stance: "refuse" });
});

test.each<[string, Marks]>([
  ["Rancher", { labels: { "cattle.io/creator": "norman" } }],
  ["Rancher", { annotations: { "field.cattle.io/publicEndpoints": "[]" } }],
  ["EKS", by("eks")],
])("only warns of %s, case %#", (tool, marks) => {
  expect(ownerOf(marked(marks))).toMatchObject({ tool, stance: "warn" });
});

test.each<[string, Marks]>([
  ["Helm's label alone, which templates hard-code", { labels: managedBy("Helm") }],
  ["an instance label alone", { labels: { "app.kubernetes.io/instance": "shop" } }],
  ["a tracking id copied from another object", tracked("shop:apps/StatefulSet:apps/web")],
  ["a tracking id from another namespace", tracked("shop:apps/Deployment:other/web")],
  ["the k3s controller, which shares its name with Flux's", by("helm-controller")],
  ["EnsureExists", { labels: { "addonmanager.kubernetes.io/mode": "EnsureExists" } }],
  ["the legacy cluster-service label", { labels: { "kubernetes.io/cluster-service": "true" } }],
  ["kubectl", { annotations: { "kubectl.kubernetes.io/last-applied-configuration": "{}" }, ...by("kubectl-edit") }],
  ["Refloat", { labels: managedBy("refloat") }],
  ["an Addon", { annotations: ADDON }],
  ["an Addon whose file was rendered by a tool", { annotations: ADDON, labels: managedBy("kustomize") }],
  [
    "an Addon with addon-manager's label",
    { annotations: ADDON, labels: { "addonmanager.kubernetes.io/mode": "Reconcile" } },
  ],
])("sees no owner in %s", (_, marks) => {
  expect(ownerOf(marked(marks))).toBeUndefined();
});

test.each<[string, Marks]>([
  [
    "the controller of the Prometheus main",
    { ownerReferences: [{ kind: "Prometheus", name: "main", controller: true }] },
  ],
  ["Terraform", by("Terraform")],
  ["Terraform", by("terraform-provider-kubernetes_v2.38.0_x5")],
  ["Terraform", by("HashiCorp")],
  ["Pulumi", by("pulumi-kubernetes-0a1b2c3d")],
])("%s only warns of an edit, and refuses an adoption", (description, marks) => {
  const before = marked(marks);
  const adoption = {
    before,
    after: marked({ ...marks, annotations: HELM }),
    expectedOwner: { namespace: "apps", name: "web" },
  };
  expect(ownerOfWrite({ before, after: before })).toMatchObject({ description, stance: "warn" });
  expect(ownerOfWrite(adoption)).toMatchObject({ description, stance: "refuse" });
});

test("an owner that is not the controller manages nothing", () => {
  expect(ownerOf(marked({ ownerReferences: [{ kind: "Prometheus", name: "main" }] }))).toBeUndefined();
});
