import { paths } from "@/e2e/sandbox/support/objects";
import { editIntentOf, restoreIntentOf } from "@/e2e/support/intents";
import type { Intent } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import { readSpecSchema } from "@/lib/cluster/discovery";
import { isTrue } from "@/lib/kube/nodes";
import { subjectRef } from "@/lib/kube/refs";
import type { DataObject, JsonMap, Schema, Workload } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import assert from "node:assert/strict";
import { BAD_PORT, BREAKAGES, RESHAPINGS } from "./chart";
import { objectsOf } from "./rehearsal";
import { archiveOf, Site } from "./site";
import { type History, historyOf, type Step } from "./steps";
import { User } from "./user";

/** Plays one seed's history on a cluster: mishaps by hand, and after each a write through Refloat. */

export interface ModelOptions {
  /** Any image that has `sleep`. */
  image: string;
  length: number;
}

const SLOW_SECONDS = 4;
const UNMANAGED = "helmcharts.helm.cattle.io/unmanaged";

class Player {
  private readonly user: User;
  private edits = 0;

  constructor(
    private readonly context: ChangeContext,
    private readonly site: Site,
    private readonly schema: Schema | undefined,
    private readonly image: string,
    private readonly log: (line: string) => void,
    private readonly rehearses: boolean,
  ) {
    this.user = new User(context, site, log, rehearses);
  }

  async play(history: History): Promise<void> {
    await this.begin(history);
    for (const step of history.steps) {
      this.log(JSON.stringify(step));
      await this.makePlayable();
      await this.suffer(step);
      await this.write(step);
    }
  }

  private policies(): string[] {
    return [
      "reinstall",
      "abort",
      ...(this.schema?.properties?.failurePolicy?.enum?.includes("retry") ? ["retry"] : []),
    ];
  }

  private addChart(spec: object): Promise<void> {
    return this.site.addChart(archiveOf(this.image), spec);
  }

  private async begin({ policy, isClientSide, claim, adoptionChoice }: History): Promise<void> {
    const { site, user } = this;
    this.log(JSON.stringify({ policy, isClientSide, claim, adoptionChoice }));
    await site.create(paths.namespaces, { metadata: { name: site.name } });
    if (claim) {
      await site.addClaim(claim);
      if (claim !== "1Gi") user.misfit = (await site.uids()).claim;
    }
    const serverSide = isClientSide && this.schema?.properties?.serverSide ? "false" : undefined;
    await this.addChart({ failurePolicy: this.policies().find((one) => one === policy), serverSide });
    if (claim) {
      await site.until("Helm to refuse the claim", async () =>
        (await site.pods()).some((pod) => pod.status?.containerStatuses?.[0]?.restartCount),
      );
      const intent: Intent = { type: "adopt", release: site.ref, objects: `${site.name}/pvc/data`, rerun: true };
      const isDeclined = adoptionChoice === "allow" || adoptionChoice === "force";
      if (!(await user.write(intent, adoptionChoice, isDeclined ? false : undefined))) await user.write(intent, "yes");
      if (user.misfit) await this.startOver();
    }
    await user.deployed();
    if (!serverSide) return;
    const [installed] = await site.revisions();
    await site.patch(site.paths.chart, { spec: { serverSide: null } });
    await user.deployed(installed);
  }

  /** By hand, and at any cost: back to a deployed release with sound values. */
  private async startOver(): Promise<void> {
    const { site } = this;
    const valuesContent = toYaml({ message: `start ${++this.edits}` });
    await site.patch(site.paths.chart, { spec: { failurePolicy: "reinstall", valuesContent } });
    await this.user.deployed();
  }

  /** Also forgets the release's past, so that nothing goes back to it. */
  private async startAfresh(): Promise<void> {
    const { site } = this;
    await site.delete(site.paths.chart);
    await site.until("the chart to go", async () => !(await site.chart()) && (await site.revisions()).length === 0);
    await site.until("its objects to go", async () => (await objectsOf(site)).length === 0);
    await this.addChart({});
    await this.user.deployed();
    this.user.undo = undefined;
  }

  /** A history goes on from any state, except one that destroys the release by itself or has no chart to act on. */
  private async makePlayable(): Promise<void> {
    const { site, user } = this;
    const [chart, [newest]] = [await site.chart(), await site.revisions()];
    // The oldest job images never get past this one, and the first fix on offer may not have been chosen.
    if (newest?.info.status === "uninstalling" && !this.policies().includes("retry")) await site.markNewest("failed");
    if (chart && !chart.metadata.annotations?.[UNMANAGED]) {
      const [job, isDestructive] = [await site.job(), (chart.spec?.failurePolicy ?? "reinstall") === "reinstall"];
      const isAtRest = job && isTrue(job, "Complete") && (await user.values()).port !== BAD_PORT;
      return isDestructive && !isAtRest ? this.startOver() : undefined;
    }
    this.log("  (managed again)");
    const spec = { failurePolicy: "reinstall", valuesContent: toYaml({ message: `back ${++this.edits}` }) };
    if (chart) await site.patch(site.paths.chart, { metadata: { annotations: { [UNMANAGED]: null } }, spec });
    else {
      await site.until(
        "the old Job to go",
        async () => (await site.delete(site.paths.job), (await site.pods()).length === 0),
      );
      await this.addChart(spec);
    }
    await user.deployed(newest);
    user.undo = undefined;
  }

  private async suffer({ mishap, pick }: Step): Promise<void> {
    const { site } = this;
    const { deployment } = site.paths;
    const [[newest], job, live] = [await site.revisions(), await site.job(), await site.get<Workload>(deployment)];
    // In a loop of failures, an edit by hand would race with the next try.
    if (newest?.info.status !== "deployed" || !job || !isTrue(job, "Complete") || !live) return;
    switch (mishap) {
      case "scale":
        return site.patch(`${deployment}/scale`, { spec: { replicas: pick % 2 ? 0 : 3 } }, "kubectl");
      case "set-image": {
        const containers = live.spec?.template?.spec?.containers?.map((one) => ({
          ...one,
          image: `${this.image}-by-hand`,
        }));
        return site.patch(deployment, { spec: { template: { spec: { containers } } } }, "kubectl-set");
      }
      case "restart": {
        const metadata = { annotations: { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() } };
        return site.patch(deployment, { spec: { template: { metadata } } }, "kubectl-rollout");
      }
      case "annotate":
        return site.patch(site.paths.settings, { data: { note: String(pick) } });
      case "wedge":
        // A controller that repairs would act on it at once, by its own policy.
        if (this.policies().includes("retry")) return;
        return site.markNewest(
          ["failed", "pending-install", "pending-upgrade", "pending-rollback", "uninstalling"][pick % 5] ?? "",
        );
      case "slow-run":
      case "killed-run":
        return this.runSlowly(mishap === "killed-run", live);
      case "none":
    }
  }

  private async runSlowly(isKilled: boolean, live: Workload): Promise<void> {
    const { site, user } = this;
    // Someone else's run that fails on an earlier hand edit is their loss, not Refloat's.
    if (live.spec?.replicas !== 1 || live.spec.template?.spec?.containers?.[0]?.image !== this.image) return;
    const valuesContent = toYaml({ ...(await user.values()), message: `slow ${++this.edits}`, slow: SLOW_SECONDS });
    await site.patch(site.paths.chart, { spec: { valuesContent } });
    const { uid } = await site.until("Helm to be half way", async () => {
      const [newest] = await site.revisions();
      return newest?.info.status === "pending-upgrade" && newest;
    });
    if (!isKilled) return;
    user.killed = uid;
    for (const { metadata } of await site.pods())
      await site.delete(paths.pods(site.name, metadata.name), { gracePeriodSeconds: 0 });
  }

  private async edit(spec: JsonMap): Promise<Intent> {
    const chart = await this.site.chart();
    assert(chart);
    return editIntentOf(chart, { spec });
  }

  private async restore(pick: number, choice: Step["choice"]): Promise<void> {
    const { context, site, user } = this;
    const sound = (await site.revisions()).filter(({ info }) => /^(deployed|superseded)$/.test(info.status));
    const revision = sound.filter(({ config }) => config?.port !== BAD_PORT).at(-1 - (pick % 2));
    if (!revision) return;
    const { source } = await context.inspector();
    await site.until("Refloat to see the record", async () =>
      source.state.list("Secret").some(({ metadata }) => metadata.uid === revision.uid),
    );
    const intent = await restoreIntentOf(context, subjectRef("HelmChart", site.ref), revision.version);
    const outcome = intent && (await user.write(intent, choice));
    if (outcome?.action !== "upgrade" || outcome.conflicts) return;
    assert.equal(
      (await site.get<DataObject>(site.paths.settings))?.data?.message,
      revision.config?.message ?? "default",
    );
  }

  private async write({ write, choice, pick }: Step): Promise<unknown> {
    const { site, user, context } = this;
    const message = `edit ${++this.edits}`;
    const among = (variants: object[]): object | undefined => variants[this.rehearses ? pick % variants.length : 0];
    switch (write) {
      case "rerun":
      case "unmanage":
      case "keep-release":
        return user.write({ type: "chart", chart: site.ref, action: write }, choice);
      case "edit":
        return user.write(await this.edit({ valuesContent: toYaml({ message, ...among(RESHAPINGS) }) }), choice);
      case "bad-edit": {
        const values: JsonMap = { message, ...among(BREAKAGES) };
        const outcome = await user.write(await this.edit({ valuesContent: toYaml(values) }), choice, "advised");
        // The later steps know of one way to be broken, and a selector may have changed for good.
        return outcome && values.port !== BAD_PORT ? this.startAfresh() : undefined;
      }
      case "policy":
        return user.write(
          await this.edit({ failurePolicy: this.policies()[pick % this.policies().length] ?? null }),
          choice,
        );
      case "job-image": {
        // The same image, spelt in full.
        const image = (await site.job())?.spec?.template?.spec?.containers?.[0]?.image;
        const isPinned = Boolean((await site.chart())?.spec?.jobImage);
        if (!isPinned && !image?.startsWith("rancher/")) return;
        return user.write(
          { type: "job-image", charts: [site.ref], image: isPinned ? undefined : `docker.io/${image}` },
          choice,
        );
      }
      case "restore":
        return this.restore(pick, choice);
      case "undo":
        return user.undo && user.write({ type: "undo", sealed: user.undo }, choice, "advised");
      case "fix": {
        const subject = subjectRef("HelmChart", site.ref);
        const findings = (await (await context.inspector()).inspect(subject))?.verdict.findings ?? [];
        const offers = findings.flatMap(({ code, fixes }) =>
          fixes.flatMap(({ id, questions }) => (questions ? [] : { code, fix: id })),
        );
        return offers[0] && user.write({ type: "fix", subject, ...offers[0] }, choice);
      }
    }
  }
}

/** Throws with the history so far if the cluster did something else than Refloat said. */
export async function playHistory(
  context: ChangeContext,
  seed: number,
  { image, length }: ModelOptions,
): Promise<void> {
  const site = new Site(context.client, String(seed));
  const schema = await readSpecSchema((await context.inspector()).source, "HelmChart");
  const lines: string[] = [];
  try {
    // Every third history goes without, since the safeguards must also hold where there is no Helm.
    await new Player(context, site, schema, image, (line) => lines.push(line), seed % 3 !== 0).play(
      historyOf(seed, length),
    );
  } catch (cause) {
    const records = (await site.revisions())
      .slice(0, 4)
      .map(({ version, info }) => `${version} ${info.status}: ${info.description}`);
    throw new Error([`Seed ${seed}: ${String(cause)}`, ...lines, "Newest records:", ...records].join("\n"), { cause });
  } finally {
    await site.remove();
  }
}
