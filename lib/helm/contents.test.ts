import { describe, expect, it } from "vitest";
import { contentsOf, guessedRolesOf, wellKnownRolesOf, workloadRolesOf } from "./contents";

const daemonSet = (line: string): string => `apiVersion: apps/v1\nkind: DaemonSet\n  ${line}\n  path: /etc/cni/net.d\n`;

describe("roles", () => {
  it.each([
    ["https://a.test/charts/rke2-canal-v3.30.1.tgz", ["cni"]],
    ["oci://a.test/charts/cilium:1.18.0", ["cni"]],
    ["rke2-coredns", ["dns"]],
    ["hcloud-cloud-controller-manager", ["cloud"]],
    ["00-canal", ["cni"]],
    ["cilium-dashboards", []],
    ["external-dns", []],
  ])("of the name %s", (name, roles) => {
    expect(wellKnownRolesOf(name)).toEqual(roles);
  });

  it.each([
    ["canal", "https://a.test/cni/latest.tgz", ["cni"]],
    ["canal", "site-canal", ["cni"]],
    ["network", "cilium", ["cni"]],
    ["canal", "coredns", ["dns"]],
    ["calico", "oci://a.test/charts/multus:4.0.0", []],
    ["coredns", "external-dns", []],
    ["cilium", "cilium-dashboards", []],
  ])("of the HelmChart %s with the source %s", (name, source, roles) => {
    expect(guessedRolesOf(name, source)).toEqual(roles);
  });

  it.each([
    ["a path in the values", "kind: DaemonSet", "confPath: /etc/cni/net.d", ["cni"]],
    ["an operator's Installation", "apiVersion: operator.tigera.io/v1\nkind: Installation", "", ["cni"]],
    ["a mesh's plugin", daemonSet("name: linkerd-cni"), "", []],
    ["a mesh's image", daemonSet("- image: r.test/istio/install-cni:1"), "", []],
    ["a plugin that says that it chains", daemonSet("name: {{ .Release.Name }}"), "cni:\n  chained: true", []],
    ["a network beside such a plugin", `${daemonSet("name: multus")}---\n${daemonSet("name: agent")}`, "", ["cni"]],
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
