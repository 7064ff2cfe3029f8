import { addChart, type Kubelet, prepareCluster } from "@/e2e/bench/charts";
import { type ControlPlane, startControlPlane, waitFor } from "@/e2e/sandbox";
import type { Timing } from "@/lib/cluster/feed";
import type { SourceStatus } from "@/lib/cluster/source";
import { WATCHED } from "@/lib/cluster/watched";
import type { Verdict } from "@/lib/diagnose/finding";
import type { Inspector } from "@/lib/inspect/inspector";
import { openInspector } from "@/lib/inspect/open";
import { reportOf } from "@/lib/inspect/report";
import { keyOf, refOf } from "@/lib/kube/refs";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { type FaultProxy, startFaultProxy } from "./proxy";

/** Waits that only slow a test down are short. Those that could run out on a busy machine are not. */
const BRISK: Partial<Timing> = { firstRetry: 20, longestRetry: 200, recheck: 300, heartbeat: 200 };
export const PATIENCE = { timeout: 20_000, interval: 50 };

/** A bare API server with three charts: `sound`, `unpullable` and `crashing`. */
export class Rig {
  plane!: ControlPlane;
  kubelet!: Kubelet;

  /** Declares the hooks of the calling file. */
  constructor() {
    beforeAll(async () => {
      this.plane = await startControlPlane({ controllers: false });
      this.kubelet = await prepareCluster(this.plane);
      const { api } = this.plane;
      await Promise.all([
        addChart(api, "sound"),
        addChart(api, "unpullable", "unpullable"),
        addChart(api, "crashing", "crashing"),
      ]);
    });
    afterAll(async () => {
      await this.kubelet?.close();
      await this.plane?.stop();
    });
  }

  async proxy(): Promise<FaultProxy> {
    const proxy = await startFaultProxy(this.plane);
    onTestFinished(() => proxy.close());
    return proxy;
  }

  /** Resolves once it is live, with all its evidence. */
  async watch(kubeconfig = this.plane.kubeconfig, timing?: Partial<Timing>): Promise<Inspector> {
    const inspector = watching(kubeconfig, timing);
    await untilPhase(inspector, "live");
    await inspector.settled();
    return inspector;
  }

  /** The objects and verdicts come to be those of a new reader. */
  async expectFresh(inspector: Inspector, kubeconfig = this.plane.kubeconfig): Promise<void> {
    await untilPhase(inspector, "live");
    const fresh = await this.watch(kubeconfig);
    await vi.waitFor(() => expect(contentsOf(inspector)).toEqual(contentsOf(fresh)), PATIENCE);
    fresh.close();
  }
}

export function watching(kubeconfig: string, timing?: Partial<Timing>): Inspector {
  const inspector = openInspector({ kubeconfig }, { watch: true, timing: { ...BRISK, ...timing } });
  onTestFinished(() => inspector.close());
  return inspector;
}

export async function untilPhase({ source }: Inspector, phase: SourceStatus["phase"]): Promise<SourceStatus> {
  return waitFor(`the phase ${phase}`, () => source.status().phase === phase && source.status());
}

export function verdictOn(inspector: Inspector, name: string, namespace = "kube-system"): Verdict | undefined {
  return inspector.get(keyOf({ kind: "HelmChart", namespace, name }))?.verdict;
}

function contentsOf(inspector: Inspector): object {
  const objects = WATCHED.flatMap(({ kind }) => inspector.source.state.list(kind));
  return {
    objects: Object.fromEntries(objects.map((object) => [keyOf(refOf(object)), object])),
    verdicts: Object.fromEntries(inspector.all().map((one) => [keyOf(one.verdict), reportOf(inspector, one)])),
    hidden: inspector.source.status().hidden,
  };
}
