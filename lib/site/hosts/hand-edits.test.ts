import { expect, test } from "vitest";
import type { DataObject } from "@/lib/kube/types";
import { handEditsOf, PACKAGED_CONFIG_MAPS } from "./hand-edits";

const NODES = [{ apiVersion: "v1", kind: "Node", metadata: { name: "n1" } }];
const ENTRY = { address: "10.0.0.1", names: ["a.test"] };
const configMap = (manager: string, inline = "", extra = "", name = "coredns"): DataObject => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, managedFields: [{ manager, fieldsV1: { "f:data": { "f:Corefile": {} } } }] },
  data: { Corefile: `. {\n hosts /f {\n${inline}\n ttl 60\n }\n}`, NodeHosts: `10.0.0.9 n1\n${extra}` },
});

test.each([
  ["the packaged one", configMap("deploy@n1"), NODES, undefined],
  ["another manager", configMap("kubectl-edit"), NODES, []],
  ["an inline entry", configMap("deploy@n1", "10.0.0.1 a.test"), NODES, [ENTRY]],
  ["an extra NodeHosts line", configMap("deploy@n1", "", "10.0.0.1 a.test"), NODES, [ENTRY]],
  ["NodeHosts, with the nodes unknown", configMap("deploy@n1", "", "10.0.0.1 a.test"), [], undefined],
  ["RKE2's, from its values", configMap("helm", "10.0.0.1 a.test", "", PACKAGED_CONFIG_MAPS.rke2), NODES, undefined],
])("%s", (_, packaged, nodes, hosts) => expect(handEditsOf(packaged, nodes)?.hosts).toEqual(hosts));

test("does not offer to move what has been moved", () => {
  expect(handEditsOf(configMap("kubectl-edit", "10.0.0.1 a.test"), NODES, [ENTRY])?.hosts).toEqual([]);
});
