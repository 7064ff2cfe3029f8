import { describe, expect, it } from "vitest";
import { contentsOf, wellKnownRolesOf, workloadRolesOf } from "./contents";

describe("roles", () => {
  it.each([
    ["https://a.test/charts/rke2-canal-v3.30.1.tgz", ["cni"]],
    ["oci://a.test/charts/cilium:1.18.0", ["cni"]],
    ["rke2-coredns", ["dns"]],
    ["hcloud-cloud-controller-manager", ["cloud"]],
    ["cilium-dashboards", []],
    ["external-dns", []],
  ])("of the name %s", (name, roles) => {
    expect(wellKnownRolesOf(name)).toEqual(roles);
  });

  it.each([
    ["a path in the values", "kind: DaemonSet", "confPath: /etc/cni/net.d", ["cni"]],
    ["an operator's Installation", "apiVersion: operator.tigera.io/v1\nkind: Installation", "", ["cni"]],
    ["a path in a comment", "kind: DaemonSet", "# not /etc/cni/net.d", []],
    [
      "a path in a CRD's description",
      "kind: DaemonSet\n---\nkind: CustomResourceDefinition\ndescription: /etc/cni/net.d",
      "",
      [],
    ],
    ["DNS pods", "apiVersion: apps/v1\nkind: Deployment\nlabels:\n  k8s-app: kube-dns", "", ["dns"]],
    ["a policy that selects DNS pods", "apiVersion: v1\nkind: NetworkPolicy\nlabels:\n  k8s-app: kube-dns", "", []],
  ])("of a chart with %s", (_, templates, values, roles) => {
    expect(contentsOf({ name: "net", version: "1", templates, values }).roles).toEqual(roles);
  });

  it.each([
    ["agent", ["cni"]],
    ["istio-cni-node", []],
  ])("of the DaemonSet %s, which writes CNI config", (name, roles) => {
    expect(
      workloadRolesOf(name, "DaemonSet", { spec: { volumes: [{ hostPath: { path: "/etc/cni/net.d" } }] } }),
    ).toEqual(roles);
  });
});
