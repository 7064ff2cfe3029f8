import { formatPath } from "@/lib/kube/json";
import { expect, test } from "vitest";
import { driftOf } from "./drift";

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
  ["empty values that the server drops", { annotations: {}, hostNetwork: false, env: null }, {}, []],
])("%s", (_, wanted, live, fields) => {
  expect(driftOf(wanted, live).map(({ wantedAt }) => formatPath(wantedAt))).toEqual(fields);
});
