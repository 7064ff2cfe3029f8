import { describe, expect, it } from "vitest";
import { applyMethodOf, capabilitiesOf, failurePolicyOf, isImageOlder, nextRun } from "./controller";

const crd = (...fields) => ({ properties: Object.fromEntries(fields.map((field) => [field, {}])) });
const CURRENT = crd("failurePolicy", "forceConflicts", "serverSide");
const OLDER = crd("failurePolicy");
const image = (tag) => `rancher/klipper-helm:${tag}-build20260101`;

describe("nextRun", () => {
  it.each([
    [undefined, "reinstall", "v0.13.3", "install"],
    ["deployed", "abort", "v0.13.3", "upgrade"],
    ["pending-upgrade", "reinstall", "v0.7.3", "upgrade"],
    ["pending-upgrade", "abort", "v0.13.3", "upgrade"],
    ["superseded", "reinstall", "v0.9.9", "upgrade"],
    ["superseded", "reinstall", "v0.9.8", "refuse"],
    ["uninstalling", "reinstall", "v0.9.2", "reinstall"],
    ["uninstalling", "reinstall", "v0.9.1", "refuse"],
    ["uninstalled", "retry", "v0.13.3", "refuse"],
    ["pending-install", "reinstall", "v0.13.3", "reinstall"],
    ["pending-rollback", "abort", "v0.13.3", "abort"],
    ["unknown", "reinstall", "v0.13.3", "reinstall"],
    ["failed", "retry", "v0.13.2", "upgrade"],
    ["failed", "retry", "v0.13.1", "abort"],
    ["failed", "Abort", "v0.13.3", "abort"],
    ["failed", "abort", "v0.6.6", "reinstall"],
  ])("a release that is %s, under %s, with %s: %s", (status, policy, tag, action) => {
    expect(nextRun(status, policy, capabilitiesOf(CURRENT, image(tag))).action).toBe(action);
  });

  it.each([
    ["deployed", "reinstall", CURRENT, "v0.13.3", "retry"],
    ["deployed", "reinstall", CURRENT, "v0.9.8", "abort"],
    ["deployed", "reinstall", OLDER, "v0.13.3", "abort"],
    ["deployed", "reinstall", crd("chart"), "v0.9.8", undefined],
    ["deployed", "abort", CURRENT, "v0.13.3", undefined],
    ["failed", "abort", CURRENT, "v0.13.3", "retry"],
    ["failed", "abort", CURRENT, "v0.9.8", undefined],
    ["failed", "retry", CURRENT, "v0.13.3", undefined],
  ])(
    "offers only a policy that both the CRD and the image know: %s, %s, %j, %s",
    (status, policy, schema, tag, safer) => {
      expect(nextRun(status, policy, capabilitiesOf(schema, image(tag))).saferPolicy).toBe(safer);
    },
  );
});

it("takes an image with no version to be as old as the controller", () => {
  expect(capabilitiesOf(CURRENT, "mirror.test/helm:latest")).toMatchObject({ helm: 4, labelsRelease: true });
  expect(capabilitiesOf(OLDER, "mirror.test/helm:latest")).toMatchObject({ helm: 3, repairsRelease: false });
  expect(isImageOlder("mirror.test/helm:latest", image("v0.13.3"))).toBe(false);
});

it("knows the pair that upgrades without end", () => {
  expect(capabilitiesOf(CURRENT, image("v0.9.8"))).toMatchObject({ repairsRelease: true, labelsRelease: false });
  expect(capabilitiesOf(OLDER, image("v0.9.8"))).toMatchObject({ repairsRelease: false, labelsRelease: false });
});

it("lets the config's policy win", () => {
  expect(failurePolicyOf({ spec: { failurePolicy: "abort" } }, { spec: { failurePolicy: "reinstall" } })).toBe(
    "reinstall",
  );
  expect(failurePolicyOf({ spec: { failurePolicy: "abort" } }, { spec: { failurePolicy: "" } })).toBe("abort");
});

it.each([
  ["upgrade", {}, {}, true, "v0.13.3", "server-side"],
  ["upgrade", {}, {}, false, "v0.13.3", "client-side"],
  ["upgrade", {}, {}, true, "v0.10.0", "client-side"],
  ["reinstall", {}, {}, false, "v0.13.3", "server-side"],
  ["upgrade", { serverSide: "true" }, {}, false, "v0.13.3", "server-side"],
  ["install", {}, { serverSide: "false" }, false, "v0.13.3", "client-side"],
  ["upgrade", { forceConflicts: true }, {}, true, "v0.13.3", "forced"],
  ["upgrade", { forceConflicts: true }, { forceConflicts: false }, true, "v0.13.3", "server-side"],
  ["upgrade", { forceConflicts: true }, { serverSide: "false" }, true, "v0.13.3", "forced-on-client"],
  ["upgrade", { forceConflicts: true }, {}, false, "v0.13.3", "client-side"],
  ["upgrade", { forceConflicts: true }, {}, true, "v0.11.1", "server-side"],
])("applies an %s with %j and %j after server-side=%s on %s as %s", (action, spec, overrides, was, tag, method) => {
  const declared = { chart: { spec }, config: { spec: overrides } };
  expect(applyMethodOf({ action }, declared, was, capabilitiesOf(CURRENT, image(tag)))).toBe(method);
});
