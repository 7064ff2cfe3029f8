import { type ControlPlane, paths, startControlPlane } from "@/e2e/sandbox";
import { run } from "@/e2e/sandbox/support/processes";
import { previewChange } from "@/lib/change/change";
import { editableOf } from "@/lib/change/editable";
import type { ChangeRequest } from "@/lib/change/intent";
import type { Outcome } from "@/lib/change/outcome";
import type { ChangeContext } from "@/lib/change/plan";
import type { RehearsalSettings } from "@/lib/change/rehearsal/forecast-run";
import type { Rehearsal } from "@/lib/change/rehearsal/report";
import { KubeClient } from "@/lib/cluster/client";
import { LiveSource } from "@/lib/cluster/live";
import { Inspector } from "@/lib/inspect/inspector";
import { asJson } from "@/lib/kube/json";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import type { HelmChart, HelmChartSpec, JsonMap } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { effectsBetween, type Seen } from "./effects";

/** Rehearses a change, and then has real Helm make it. No controller runs, so nothing else touches the cluster. */

export type Major = 3 | 4;
const JOB_IMAGES = { 3: "rancher/klipper-helm:v0.9.8-build20250709", 4: "rancher/klipper-helm:v0.13.3-build20260727" };

export class Rig {
  readonly inspector: Inspector;
  private readonly client: KubeClient;

  constructor(
    readonly plane: ControlPlane,
    kubeconfig = plane.kubeconfig,
  ) {
    const access = { kubeconfigs: [kubeconfig], context: "sandbox" };
    this.inspector = new Inspector(new LiveSource({ name: "sandbox", access, watch: true }));
    this.client = new KubeClient(access);
  }

  static async start(): Promise<Rig> {
    return new Rig(await startControlPlane({ controllers: false }));
  }

  async stop(): Promise<void> {
    this.inspector.close();
    await this.plane.stop();
  }

  helmOf(major: Major): string {
    return major === 3 ? this.plane.programs.helm3 : this.plane.programs.helm;
  }

  contextOf(rehearsal: RehearsalSettings = {}): ChangeContext {
    return {
      client: this.client,
      cluster: "sandbox",
      inspector: () => this.inspector.started.then(() => this.inspector),
      secret: "a secret for tests",
      audit: () => undefined,
      rehearsal: { helm: this.helmOf(4), ...rehearsal },
    };
  }

  /** A chart in a namespace of the same name, whose Job would hold this Helm. */
  async add(name: string, archive: Buffer, major: Major, spec: HelmChartSpec = {}): Promise<TestChart> {
    if (!spec.targetNamespace) await this.plane.api.create(paths.namespaces, { metadata: { name } });
    const source = spec.chart ? {} : { chartContent: archive.toString("base64") };
    await this.plane.api.create(paths.helmCharts("kube-system"), {
      apiVersion: "helm.cattle.io/v1",
      kind: "HelmChart",
      metadata: { name },
      spec: { ...source, targetNamespace: name, jobImage: JOB_IMAGES[major], ...spec },
    });
    return this.open(name, archive, major);
  }

  /** One that exists, as this user sees it or once its Job has another image. */
  open(name: string, archive: Buffer, major: Major): TestChart {
    return new TestChart(this, name, archive, major);
  }
}

export class TestChart {
  constructor(
    private readonly rig: Rig,
    readonly name: string,
    public archive: Buffer,
    private readonly major: Major,
  ) {}

  private get path(): string {
    return paths.helmCharts("kube-system", this.name);
  }

  private async live(): Promise<HelmChart> {
    return (await this.rig.plane.api.get<HelmChart>(this.path)) as HelmChart;
  }

  /** An edit of the spec; with none, another run. */
  async request(spec?: JsonMap): Promise<ChangeRequest> {
    const opened = editableOf(await this.live());
    const edited = applyMergePatch(opened, { spec: spec ?? { timeout: "4m59s" } });
    return { intent: { type: "edit", base: toYaml(opened), text: toYaml(edited) } };
  }

  async outcome(spec?: JsonMap, settings?: RehearsalSettings, more: Partial<ChangeRequest> = {}): Promise<Outcome> {
    const preview = await previewChange(this.rig.contextOf(settings), { ...(await this.request(spec)), ...more });
    if (!preview.outcomes[0]?.rehearsal) throw new Error(`There is no rehearsal in ${JSON.stringify(preview)}`);
    return preview.outcomes[0];
  }

  async rehearse(...args: Parameters<TestChart["outcome"]>): Promise<Rehearsal> {
    return (await this.outcome(...args)).rehearsal as Rehearsal;
  }

  helm(...args: string[]): ReturnType<typeof run> {
    const { plane } = this.rig;
    const env = { HOME: join(plane.dir, "home"), KUBECONFIG: plane.kubeconfig };
    return run(this.rig.helmOf(this.major), args, { env });
  }

  /** The objects that the release's records name, as they are now. */
  private async objects(manifests: string[]): Promise<Seen[]> {
    const namespace = (await this.live()).spec?.targetNamespace ?? "";
    const file = join(this.rig.plane.dir, `${this.name}-objects.yaml`);
    // A context's namespace, unlike the flag, lets an object name another.
    const kubeconfig = this.rig.plane.writeKubeconfig({ namespace });
    writeFileSync(file, manifests.join("\n---\n"));
    const args = ["get", `--kubeconfig=${kubeconfig}`, `--filename=${file}`, "--ignore-not-found", "--output=json"];
    const { stdout } = await this.rig.plane.kubectl(args);
    const found = JSON.parse(stdout || '{"items":[]}') as Seen & { items?: Seen[] };
    return found.items ?? [found];
  }

  async manifest(): Promise<string> {
    return (await this.helm("get", "manifest", this.name, `--namespace=${(await this.live()).spec?.targetNamespace}`))
      .stdout;
  }

  /** What `act` does to the release's objects. An object that the release takes in must be among `others`. */
  async effectsOf(act: () => Promise<unknown>, others = ""): Promise<string[]> {
    const old = await this.manifest();
    const before = await this.objects([old, others]);
    await act();
    return effectsBetween(before, await this.objects([old, others, await this.manifest()]));
  }

  /** Writes the spec, and does what its Job would. Gives Helm's error, or nothing. */
  async run(verb: "install" | "upgrade", change: JsonMap = {}, ...flags: string[]): Promise<string> {
    const { api, dir } = this.rig.plane;
    const { spec = {} } = await api.patch<HelmChart>(this.path, { spec: change });
    const [chart, values] = [join(dir, `${this.name}.tgz`), join(dir, `${this.name}.yaml`)];
    writeFileSync(chart, spec.chartContent ? Buffer.from(spec.chartContent, "base64") : this.archive);
    writeFileSync(values, spec.valuesContent ?? toYaml(asJson(spec).values ?? {}));
    const { code, stderr } = await this.helm(
      ...[verb, this.name, chart, `--namespace=${spec.targetNamespace}`, `--values=${values}`, "--no-hooks", ...flags],
      ...Object.entries(spec.set ?? {}).map(([key, value]) => `--set=${key}=${value}`),
      ...(spec.createNamespace ? ["--create-namespace"] : []),
      ...(spec.takeOwnership ? ["--take-ownership"] : []),
      ...(spec.forceConflicts ? ["--force-conflicts"] : []),
      ...(spec.serverSide ? [`--server-side=${spec.serverSide}`] : []),
    );
    return code === 0 ? "" : stderr;
  }
}
