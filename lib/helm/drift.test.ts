import { formatPath } from "@/lib/kube/json";
import { expect, test } from "vitest";
import { driftOf, storedFormOf } from "./drift";

test.each([
  ["a changed field", { replicas: 1 }, { replicas: 3 }, ["replicas"]],
  ["a removed container", { containers: [{ name: "a" }] }, { containers: [{ name: "b" }] }, ["containers[0]"]],
  ["a longer list without names", { args: ["a"] }, { args: ["a", "b"] }, ["args"]],
  ["a changed quantity", { resources: { cpu: 0.5 } }, { resources: { cpu: "1" } }, ["resources.cpu"]],
  ["defaults that the server added", { replicas: 1 }, { replicas: 1, paused: true }, []],
  [
    "an injected sidecar",
    { containers: [{ name: "a", image: "x" }] },
    { containers: [{ name: "s" }, { name: "a", image: "x" }] },
    [],
  ],
  [
    "a quantity spelt another way",
    { resources: { cpu: 0.5, memory: "1024Mi" } },
    { resources: { cpu: "500m", memory: "1Gi" } },
    [],
  ],
  [
    "0.7 and 700m",
    { resources: { cpu: 0.7 }, hard: { cpu: "1.1" } },
    { resources: { cpu: "700m" }, hard: { cpu: "1100m" } },
    [],
  ],
  [
    "names under a key that elsewhere holds amounts",
    { resources: ["pods"] },
    { resources: ["secrets"] },
    ["resources[0]"],
  ],
  ["text that only looks like an amount", { data: { a: "1.0" } }, { data: { a: "1" } }, ["data.a"]],
  ["a list left for a controller to fill", { rules: [] }, { rules: [{ verbs: ["get"] }] }, []],
  ["empty values that the server drops", { annotations: {}, hostNetwork: false, env: null }, {}, []],
])("%s", (_, wanted, live, fields) => {
  expect(driftOf(wanted, live).map(({ wantedAt }) => formatPath(wantedAt))).toEqual(fields);
});

test("a Secret's stringData is held against its data", () => {
  const wanted = storedFormOf({ kind: "Secret", metadata: { name: "a" }, stringData: { same: "a", changed: "a" } });
  const drift = driftOf(wanted, { kind: "Secret", data: { same: "YQ==", changed: "Yg==" } });
  expect(drift.map(({ wantedAt }) => formatPath(wantedAt))).toEqual(["data.changed"]);
});
