import {
  type HelmChart,
  type HelmChartSpec,
  isInstalled,
  newestRecord,
  paths,
  type Sandbox,
  waitFor,
} from "@/e2e/sandbox";
import { editIntentOf } from "@/e2e/support/intents";
import { NO_HELM } from "@/e2e/support/environment";
import type { Applied } from "@/lib/change/apply";
import type { Consent } from "@/lib/change/consent";
import { applyChange, previewChange } from "@/lib/change/change";
import type { ChangeRequest, Intent, IntentOf } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import { KubeClient } from "@/lib/cluster/client";
import { LiveSource } from "@/lib/cluster/live";
import { parseServerAddress } from "@/lib/cluster/server-files/address";
import { withServers } from "@/lib/cluster/server-files/servers";
import type { Finding, Verdict } from "@/lib/diagnose/finding";
import { Inspector } from "@/lib/inspect/inspector";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import type { JsonMap, KubeObject } from "@/lib/kube/types";

type Declaration = "HelmChart" | "HelmChartConfig";

export const NAMESPACE = "kube-system";
/** The least with which k3s loads host entries. */
export const COREFILE = ".:53 {\n  forward . /etc/resolv.conf\n}\nimport /etc/coredns/custom/*.server\n";
/** Only bounds a test that has gone wrong. */
export const PATIENCE = 100_000;

export type Options = Consent & Omit<ChangeRequest, "intent">;

export const chartRef = (name: string): SubjectRef => subjectRef("HelmChart", { namespace: NAMESPACE, name });
export const chartPath = (name: string): string => paths.helmCharts(NAMESPACE, name);
export const configPath = (name: string): string => paths.helmChartConfigs(NAMESPACE, name);

export function actionOn(name: string, action: IntentOf<"chart">["action"]): Intent {
  return { type: "chart", chart: { namespace: NAMESPACE, name }, action };
}

export function undoOf({ undo }: Applied): Intent {
  if (!undo) throw new Error("That change offered no undo.");
  return { type: "undo", sealed: undo };
}

/** One user of Refloat on a sandbox, in this process. */
export class Workshop {
  readonly auditLines: string[] = [];
  readonly context: ChangeContext;
  readonly inspector: Inspector;

  /** `aheadBy` moves this user's clock on, for causes that are named only after a long wait. */
  constructor(
    readonly sandbox: Sandbox,
    { kubeconfig = sandbox.kubeconfig, aheadBy = 0, serverFiles = [] as string[] } = {},
  ) {
    const access = { kubeconfigs: [kubeconfig], context: "sandbox" };
    const source = new LiveSource({ name: "sandbox", access, watch: true });
    source.now = () => Date.now() + aheadBy;
    this.inspector = new Inspector(withServers(source, serverFiles.map(parseServerAddress)));
    this.context = {
      client: new KubeClient(access),
      cluster: "sandbox",
      inspector: () => this.inspector.started.then(() => this.inspector),
      secret: "a secret for tests",
      audit: (line) => this.auditLines.push(line),
      rehearsal: NO_HELM,
    };
  }

  close(): void {
    this.inspector.close();
  }

  preview(intent: Intent, options: Options = {}): Promise<Preview> {
    return previewChange(this.context, { intent, ...options });
  }

  /** Applies what a preview showed; by default, a preview made just now. */
  async apply(intent: Intent, options: Options = {}, seen?: Preview): Promise<Applied> {
    const { fingerprint } = seen ?? (await this.preview(intent, options));
    return applyChange(this.context, { intent, fingerprint, ...options });
  }

  /** Opens an object as the editor does, and changes its text by a merge patch. */
  async edit(name: string, patch: JsonMap, kind: Declaration = "HelmChart"): Promise<IntentOf<"edit">> {
    const live = await this.sandbox.api.get<KubeObject>((kind === "HelmChart" ? chartPath : configPath)(name));
    if (!live) throw new Error(`There is no ${kind} ${name}.`);
    return editIntentOf(live, patch);
  }

  web(spec: HelmChartSpec = {}): HelmChartSpec {
    return { repo: this.sandbox.charts.url, chart: "web", targetNamespace: "apps", ...spec };
  }

  async install(name: string, spec: HelmChartSpec = {}): Promise<void> {
    await this.sandbox.addChart(name, this.web(spec));
    await this.installed(name);
  }

  async installed(name: string): Promise<void> {
    await waitFor(`${name} to be installed`, () => isInstalled(this.sandbox.api, name), PATIENCE);
  }

  /** Resolves once the release in `apps` is deployed at this revision. */
  async reaches(name: string, revision: number): Promise<void> {
    const isThere = async (): Promise<boolean> => {
      const labels = (await newestRecord(this.sandbox.api, { namespace: "apps", name }))?.metadata.labels;
      return labels?.status === "deployed" && labels.version === String(revision);
    };
    await waitFor(`revision ${revision} of ${name}`, isThere, PATIENCE);
  }

  async specOf(name: string, kind: Declaration = "HelmChart"): Promise<HelmChartSpec | undefined> {
    return (await this.sandbox.api.get<HelmChart>((kind === "HelmChart" ? chartPath : configPath)(name)))?.spec;
  }

  async uidOf(path: string): Promise<string> {
    const uid = (await this.sandbox.api.get(path))?.metadata.uid;
    if (!uid) throw new Error(`There is nothing at ${path}.`);
    return uid;
  }

  async verdict(subject: SubjectRef, isAwaited: (verdict: Verdict) => unknown): Promise<Verdict> {
    let last: Verdict | undefined;
    const probe = async (): Promise<Verdict | undefined> => {
      last = (await this.inspector.inspect(subject))?.verdict;
      return last && isAwaited(last) ? last : undefined;
    };
    return waitFor(`a verdict on ${subject.name}`, probe, PATIENCE).catch((cause: unknown) => {
      const said = last?.findings.map(({ code, summary }) => `${code}: ${summary}`).join("; ") || last?.activity;
      throw new Error(`${subject.name} stayed ${last?.state}: ${said}`, { cause });
    });
  }

  async finding(subject: SubjectRef, code: string, words = ""): Promise<Finding> {
    const isIt = (one: Finding): boolean => one.code === code && one.summary.includes(words);
    const { findings } = await this.verdict(subject, (verdict) => verdict.findings.some(isIt));
    return findings.find(isIt) as Finding;
  }

  /** Waits for the finding, and gives the intent for one of its fixes; by default the first. */
  async fix(subject: SubjectRef, code: string, answers?: Record<string, string>, fix?: string): Promise<Intent> {
    const { fixes } = await this.finding(subject, code);
    return { type: "fix", subject, code, fix: fix ?? fixes[0]?.id ?? "none offered", answers };
  }

  healthy(name: string): Promise<Verdict> {
    return this.verdict(chartRef(name), ({ state }) => state === "healthy");
  }
}
