import { pack } from "@/e2e/sandbox/charts/pack";
import { paths } from "@/e2e/sandbox/support/objects";
import { waitFor } from "@/e2e/sandbox/support/wait";
import type { KubeClient } from "@/lib/cluster/client";
import { ignoring } from "@/lib/kube/failure";
import type { DataObject, HelmChart, Job, JsonMap, KubeObject, Pod } from "@/lib/kube/types";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { modelChart } from "./chart";

/** One chart in a namespace of its own, as a person with kubectl sees and changes it. Only the transport is Refloat's. */

export interface Stored {
  uid: string;
  version: number;
  info: { status: string; description: string };
  config?: JsonMap;
}

/** Only bounds a test that has gone wrong. A real kubelet backs off for minutes. */
const PATIENCE = 240_000;

export function archiveOf(image: string): string {
  const dir = mkdtempSync(join(tmpdir(), "refloat-model-"));
  try {
    return pack(modelChart(image), dir).archive.toString("base64");
  } finally {
    rmSync(dir, { recursive: true });
  }
}

export class Site {
  /** Of the namespace, the HelmChart and the release. */
  readonly name: string;
  readonly ref: { namespace: string; name: string };
  readonly paths: Record<"chart" | "job" | "deployment" | "service" | "settings" | "claim" | "claims", string>;

  constructor(
    private readonly client: KubeClient,
    label: string,
  ) {
    const name = (this.name = `refloat-${label}-${randomBytes(3).toString("hex")}`);
    const claims = `${paths.namespaces}/${name}/persistentvolumeclaims`;
    this.ref = { namespace: name, name };
    this.paths = {
      chart: paths.helmCharts(name, name),
      job: paths.jobs(name, `helm-install-${name}`),
      deployment: paths.deployments(name, "app"),
      service: `${paths.namespaces}/${name}/services/app`,
      settings: paths.configMaps(name, "app"),
      claim: `${claims}/data`,
      claims,
    };
  }

  get<Found = KubeObject>(path: string): Promise<Found | undefined> {
    return this.client.json<Found>({ path }).catch(ignoring("not-found"));
  }

  async create(path: string, body: object): Promise<void> {
    await this.client.json({ method: "POST", path, body, query: { fieldManager: "kubectl-create" } });
  }

  async patch(path: string, body: object, fieldManager = "kubectl-patch"): Promise<void> {
    await this.client.json({ method: "PATCH", path, body, query: { fieldManager } });
  }

  async delete(path: string, options: object = {}): Promise<void> {
    const body = { propagationPolicy: "Background", ...options };
    await this.client.json({ method: "DELETE", path, body }).catch(ignoring("not-found"));
  }

  until<Found>(what: string, probe: () => Promise<Found | false | undefined>): Promise<Found> {
    return waitFor(what, probe, PATIENCE);
  }

  addChart(chartContent: string, spec: object): Promise<void> {
    const { name } = this;
    // The oldest controllers uninstall only a chart that has a name.
    const whole = { chart: "model", chartContent, targetNamespace: name, ...spec };
    return this.create(paths.helmCharts(name), {
      apiVersion: "helm.cattle.io/v1",
      kind: "HelmChart",
      metadata: { name },
      spec: whole,
    });
  }

  /** The chart wants 1Gi. */
  addClaim(storage: string): Promise<void> {
    const spec = { storageClassName: "", accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } };
    return this.create(this.paths.claims, { metadata: { name: "data" }, spec });
  }

  chart(): Promise<HelmChart | undefined> {
    return this.get(this.paths.chart);
  }

  job(): Promise<Job | undefined> {
    return this.get(this.paths.job);
  }

  async pods(): Promise<Pod[]> {
    const query = { labelSelector: `helmcharts.helm.cattle.io/chart=${this.name}` };
    return (await this.client.json<{ items: Pod[] }>({ path: paths.pods(this.name), query })).items;
  }

  /** Empty if there is none, or none yet. */
  async log(pod: string, previous: boolean): Promise<string> {
    const path = `${paths.pods(this.name, pod)}/log`;
    return (
      (await text(this.client.stream({ path, query: { previous } })).catch(
        ignoring("not-found", "invalid", "unavailable"),
      )) ?? ""
    );
  }

  async helmsRunning(): Promise<number> {
    return (await this.pods()).filter(({ status }) => status?.containerStatuses?.[0]?.state?.running).length;
  }

  /** Newest first. */
  async revisions(): Promise<Stored[]> {
    const query = { labelSelector: `owner=helm,name=${this.name}` };
    const { items } = await this.client.json<{ items: DataObject[] }>({ path: paths.secrets(this.name), query });
    return items
      .map(({ metadata, data }) => ({
        ...(JSON.parse(gunzipSync(Buffer.from(atob(data?.release ?? ""), "base64")).toString()) as Stored),
        uid: metadata.uid ?? "",
      }))
      .sort((a, b) => b.version - a.version);
  }

  /** Leaves the newest record as a Helm that was killed would. */
  async markNewest(status: string): Promise<void> {
    const [newest] = await this.revisions();
    if (!newest) return;
    const { uid: _, ...body } = { ...newest, info: { ...newest.info, status } };
    const release = btoa(gzipSync(JSON.stringify(body)).toString("base64"));
    const path = paths.secrets(this.name, `sh.helm.release.v1.${this.name}.v${newest.version}`);
    await this.patch(path, { metadata: { labels: { status } }, data: { release } }, "helm");
  }

  /** Of the chart's objects that exist and are not on their way out. */
  async uids(): Promise<Record<string, string>> {
    const uids: Record<string, string> = {};
    for (const key of ["deployment", "service", "settings", "claim"] as const) {
      const { uid, deletionTimestamp } = (await this.get(this.paths[key]))?.metadata ?? {};
      if (uid && !deletionTimestamp) uids[key] = uid;
    }
    return uids;
  }

  /** Without an uninstall, which some controllers cannot run in a namespace that is going. */
  async remove(): Promise<void> {
    const metadata = { annotations: { "helmcharts.helm.cattle.io/unmanaged": "true" }, finalizers: null };
    await this.patch(this.paths.chart, { metadata }).catch(ignoring("not-found"));
    await this.delete(`${paths.namespaces}/${this.name}`);
    await this.delete(`${paths.rbac}/clusterrolebindings/helm-${this.name}-${this.name}`);
  }
}
