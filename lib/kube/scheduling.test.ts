import { describe, expect, it } from "vitest";
import { node } from "@/fixtures";
import { exclusionsOf, installPodPlacement } from "./scheduling";
import type { KubeNode } from "./types";

const reasons = (bootstrap: boolean, raw: object): string[] =>
  exclusionsOf(installPodPlacement(bootstrap), raw as KubeNode).map(({ reason }) => reason);

describe("where an install pod may run", () => {
  it.each([
    ["a=b:PreferNoSchedule", true, true],
    ["node.kubernetes.io/not-ready:NoSchedule", false, true],
    ["node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule", false, true],
    ["CriticalAddonsOnly=true:NoExecute", false, true],
    ["node-role.kubernetes.io/control-plane:NoExecute", false, false],
    ["node-role.kubernetes.io/master:NoSchedule", false, false],
  ])("under %s: ordinary %s, bootstrap %s", (taint, ordinary, bootstrap) => {
    const tainted = node("a", [taint]);
    expect([reasons(false, tainted).length === 0, reasons(true, tainted).length === 0]).toEqual([ordinary, bootstrap]);
  });

  it("names a cordon once", () => {
    expect(
      reasons(true, node("a", ["node.kubernetes.io/unschedulable:NoSchedule"], { spec: { unschedulable: true } })),
    ).toEqual(["is cordoned"]);
  });

  it("keeps a bootstrap pod off agents", () => {
    const agent = node("a", [], { metadata: { labels: { "node-role.kubernetes.io/control-plane": null } } });
    expect(reasons(true, agent)).toEqual(["lacks the label node-role.kubernetes.io/control-plane=true"]);
  });
});
