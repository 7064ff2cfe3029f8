import { join } from "node:path";
import { startChartRepository, type ChartRepository } from "./charts";
import { startControlPlane, type ControlPlane } from "./control-plane";
import { startDeployController, type DeployController } from "./deploy-controller";
import { startHelmController, type HelmController } from "./helm-controller";
import { startNode, type Network, type SandboxNode } from "./node";
import { paths } from "./support/objects";
import type { Distribution, Generation, HelmChart, HelmChartSpec, Metadata } from "./types";

export { ApiError, type Api } from "./api";
export { startControlPlane, type ControlPlane } from "./control-plane";
export * from "./probes";
export { findPrograms } from "./programs";
export { hasCondition, paths } from "./support/objects";
export { newestRecord, setReleaseStatus } from "./support/releases";
export { waitFor } from "./support/wait";
export type * from "./types";

export interface SandboxOptions {
  /** Default: `k3s`. */
  distribution?: Distribution;
  /** Default: `new`. */
  generation?: Generation;
  /** Default: `built-in`. */
  network?: Network;
}

export interface Sandbox extends ControlPlane {
  distribution: Distribution;
  deploy: DeployController;
  controller: HelmController;
  node: SandboxNode;
  charts: ChartRepository;
  /** Another server, which applies its own files and runs no pod. */
  addServer(name: string): Promise<DeployController>;
  /** Creates a HelmChart in kube-system, with nothing filled in. */
  addChart(name: string, spec: HelmChartSpec, metadata?: Partial<Metadata>): Promise<HelmChart>;
}

/** Starts a control plane, the chart repository and the three stand-ins that make it behave like k3s or RKE2. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { distribution = "k3s", generation = "new", network = "built-in" } = options;
  const plane = await startControlPlane({ crds: generation });
  const parts: { stop(): Promise<void> }[] = [plane];
  const keep = <Part extends (typeof parts)[number]>(part: Part): Part => {
    parts.unshift(part);
    return part;
  };
  async function stop(): Promise<void> {
    for (const part of parts.splice(0)) await part.stop();
  }

  try {
    await plane.api.create(paths.namespaces, { metadata: { name: "apps" } });
    const charts = keep(await startChartRepository(join(plane.dir, "charts")));
    const staticFiles = { host: new URL(charts.tlsUrl).host, caPem: charts.caPem };
    return {
      ...plane,
      distribution,
      charts,
      node: keep(await startNode(plane, { distribution, network, staticFiles })),
      controller: keep(startHelmController(plane, generation)),
      deploy: keep(startDeployController(plane, distribution)),
      async addServer(name) {
        const annotations = { [`${distribution}.io/node-args`]: JSON.stringify(["server"]) };
        await plane.api.create(paths.nodes, { metadata: { name, annotations } });
        return keep(startDeployController(plane, distribution, name));
      },
      addChart: (name, spec, metadata) =>
        plane.api.create(paths.helmCharts(metadata?.namespace ?? "kube-system"), {
          apiVersion: "helm.cattle.io/v1",
          kind: "HelmChart",
          metadata: { name, ...metadata },
          spec,
        }),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
