import { type Scene, chart, installed, object, ofRelease, testRule, workload } from "@/fixtures";
import type { JsonMap } from "@/lib/kube/types";
import { upgradeWouldConflict } from "./upgrade-would-conflict";

const manifest = [
  "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2}",
  "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {mode: a}",
].join("\n---\n");
const heldBy = (manager: string, fieldsV1: JsonMap): JsonMap => ({
  metadata: { managedFields: [{ manager, operation: "Update", fieldsV1 }] },
});
const REPLICAS = heldBy("kubectl", { "f:spec": { "f:replicas": {} } });
const settings = (mode: string, more: JsonMap = {}): Scene =>
  object("v1", "ConfigMap", "web", ofRelease("web"), { data: { mode } }, more);
const released = (held: JsonMap, spec: JsonMap = {}, method = "ssa"): Scene => [
  installed(chart(spec), { body: { manifest, apply_method: method } }),
  workload("Deployment", "web", true, ofRelease("web"), held),
  settings("a"),
];

testRule(upgradeWouldConflict, {
  fires: {
    "kubectl scale": [
      released(REPLICAS),
      "kubectl has set .spec.replicas of Deployment web, so the next run will fail, and the try after it will uninstall",
      { fixes: ["forceConflicts", "safer-policy"], mentions: "to 1, where the chart has 2" },
    ],
    "the same under retry": [
      released(REPLICAS, { failurePolicy: "retry" }),
      "without end",
      { fixes: ["forceConflicts"] },
    ],
    "an edit of a kind that is not watched": [
      [released({}), settings("b", heldBy("kubectl-edit", { "f:data": { "f:mode": {} } }))],
      ".data.mode of ConfigMap web",
      { mentions: "to another value than the chart's" },
    ],
  },
  silent: {
    forceConflicts: [released(REPLICAS, { forceConflicts: true }), "healthy"],
    "a release that Helm 3 installed": [released(REPLICAS, {}, "csa"), "healthy"],
    "a field that the chart does not set": [released(heldBy("kubectl", { "f:spec": { "f:paused": {} } })), "healthy"],
    "a field that has the chart's value": [
      [released({}), settings("a", heldBy("kubectl", { "f:data": { "f:mode": {} } }))],
      "healthy",
    ],
  },
});
