import { expect, it } from "vitest";
import { findValue } from "./find-value";

const tolerations = { key: /tolerations$/ };
const defaults = {
  tolerations: [],
  operator: { tolerations: [], replicas: 1, port: 9000 },
  hubble: { relay: { tolerations: [] }, ui: { enabled: false, tolerations: [] } },
};

it.each([
  ["cilium", "tolerations"],
  ["cilium-operator", "operator.tolerations"],
  ["hubble-relay", "hubble.relay.tolerations"],
  ["hubble-ui", "tolerations"],
])("finds the key of %s by its name", (name, key) => {
  expect(findValue(defaults, [], [name], [tolerations])?.key).toBe(key);
});

it("takes another component's key only on a value that proves it", () => {
  const holding = (wanted: number) =>
    findValue(defaults, [], ["agent"], [{ key: /\w+$/, holds: (value) => value === wanted }]);
  expect([holding(9000)?.key, holding(1)?.key]).toEqual(["operator.port", undefined]);
});

it("names no key where two are as likely", () => {
  expect(
    findValue({ a: { tag: "v1" }, b: { tag: "v1" } }, [], ["web"], [{ key: /tag$/, holds: () => true }]),
  ).toBeUndefined();
});

it("gives the layer that wins, and the value that it overrides", () => {
  const layers = ["file", "config"].map((name) => ({ name, values: { operator: { port: 80 } } }));
  expect(findValue(defaults, layers, ["operator"], [{ key: /port$/ }])).toMatchObject({
    layer: { name: "config" },
    value: 80,
    beneath: 9000,
  });
});

it("leaves a grouping key to the sibling that bears its name", () => {
  const keyBeside = (sibling: string) =>
    findValue({ controller: { tolerations: [] } }, [], ["lb-frr"], [tolerations], [sibling])?.key;
  expect([keyBeside("lb-speaker"), keyBeside("lb-controller")]).toEqual(["controller.tolerations", undefined]);
});
