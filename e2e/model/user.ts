import { effectsBetween, effectsOf } from "@/e2e/rehearsal/effects";
import { applyChange, previewChange, resultOf } from "@/lib/change/change";
import type { ChangeRequest, Intent } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import { isFailure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { isTrue } from "@/lib/kube/nodes";
import type { DataObject, JsonMap } from "@/lib/kube/types";
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { BAD_PORT } from "./chart";
import { assertExactChanges, assertHelmFails, objectsOf } from "./rehearsal";
import type { Site, Stored } from "./site";
import type { Step } from "./steps";

/** Makes one write through Refloat, and holds what then happens to what the preview said. */

/** How long nothing must happen for "nothing happens" to count. */
const QUIET_MS = 2000;

interface Before {
  uids: Record<string, string>;
  newest?: Stored;
  job?: string;
}

export class User {
  /** What was previewed, by kind, over all histories. */
  static readonly tally = new Map<string, number>();
  undo?: string;
  /** A claim that does not fit the chart fails every run, until an uninstall deletes it. */
  misfit?: string;
  /** The record of the run that a mishap killed. Its pod can still show as running. */
  killed?: string;

  constructor(
    private readonly context: ChangeContext,
    private readonly site: Site,
    private readonly log: (line: string) => void,
    private readonly rehearses: boolean,
  ) {}

  async values(): Promise<JsonMap> {
    return (parse((await this.site.chart())?.spec?.valuesContent ?? "") as JsonMap | null) ?? {};
  }

  /** Resolves to the outcome, if the write was made. */
  async write(
    intent: Intent,
    choice: Step["choice"],
    saferPolicy?: ChangeRequest["saferPolicy"],
  ): Promise<Preview["outcomes"][number] | undefined> {
    const { context, site } = this;
    const request = {
      intent,
      saferPolicy: choice === "safer" || saferPolicy,
      forceConflicts: choice === "force",
      rehearsal: this.rehearses,
    };
    const objects = await objectsOf(site);
    const before: Before = {
      uids: await site.uids(),
      newest: (await site.revisions())[0],
      job: (await site.job())?.metadata.uid,
    };
    const preview = await previewChange(context, request).catch((error: unknown) => {
      if (!isFailure(error, "refused", "conflict", "not-found")) throw error;
      this.count(`not planned`, error.message);
    });
    const [outcome] = preview?.outcomes ?? [];
    if (!preview || !outcome) return undefined;
    assert.deepEqual(preview.problems, []);
    const rehearsal = this.rehearses ? outcome.rehearsal : undefined;
    assert.notEqual(rehearsal?.status, "skipped", rehearsal?.summary);
    // Someone else's run can change the objects under a rehearsal.
    const isSteady = !outcome.running && effectsBetween(objects, await objectsOf(site)).length === 0;

    const allowUninstall = choice === "allow" ? [site.name] : [];
    const apply = applyChange(context, { ...request, fingerprint: preview.fingerprint, allowUninstall });
    const applied = await apply.catch((error: unknown) => {
      // A run that ended meanwhile may have changed what the fix is, or what it costs.
      if (!isFailure(error, "refused", "conflict")) throw error;
      assert(
        outcome.mayUninstall || outcome.running || intent.type === "fix" || preview.writes[0]?.object.kind === "Job",
        error,
      );
      this.count(error.code === "refused" ? "refused without the name" : "outdated", error.message);
    });
    if (!applied) return void (await this.assertNothingLost(before));
    assert(!outcome.mayUninstall || choice === "allow", "a loss was let through without the chart's name");
    assert.equal(applied.failure, undefined);
    this.undo = applied.undo;
    const kind = [
      outcome.action,
      outcome.conflicts && "conflict",
      outcome.overwrites && "forced",
      outcome.running && "running",
    ];
    this.count(kind.filter(Boolean).join(", "), outcome.summary);

    if (rehearsal?.status === "fails") {
      await assertHelmFails(site, rehearsal, before.job, before.newest);
      this.count(`rehearsed: ${rehearsal.failures.map(({ code }) => code).join(", ")}`, rehearsal.summary);
    }
    // Only the rehearsal knows what these two values lead to.
    const { tier, message } = await this.values();
    if (tier === undefined && message !== "") await this.assertOutcome(outcome, before);
    if (rehearsal?.status === "passes") {
      await this.deployed(before.newest);
      if (isSteady) await assertExactChanges(site, rehearsal, objects, preview);
      this.count(`rehearsed: passes${isSteady ? ", with exactly those changes" : ""}`, effectsOf(rehearsal).join(", "));
    }
    const { losses = [] } = (await resultOf(context, preview.fingerprint)) ?? {};
    const isClaimLost = before.uids.claim !== undefined && (await site.uids()).claim !== before.uids.claim;
    if (isClaimLost) assert.match(losses[0]?.text ?? "nothing", /PersistentVolumeClaim/, "the loss was not told");
    if (!outcome.mayUninstall) {
      await this.assertNothingLost(before);
      assert.deepEqual(losses, []);
    }
    return outcome;
  }

  /** Resolves once a run with the present values has succeeded. */
  async deployed(since?: Stored): Promise<void> {
    const { site } = this;
    const values = await this.values();
    await site.until("the release to be deployed", async () => {
      const [job, [newest]] = [await site.job(), await site.revisions()];
      const isCurrent =
        Object.keys(values).length === 0 ||
        JSON.stringify(sorted(values)) === JSON.stringify(sorted(newest?.config ?? {}));
      return (
        job && isTrue(job, "Complete") && newest?.info.status === "deployed" && newest.uid !== since?.uid && isCurrent
      );
    });
  }

  private count(kind: string, detail: string): void {
    User.tally.set(kind, (User.tally.get(kind) ?? 0) + 1);
    this.log(`  ${kind}: ${detail}`);
  }

  private async assertNothingLost({ uids }: Before): Promise<void> {
    const now = await this.site.uids();
    for (const [key, uid] of Object.entries(uids)) assert.equal(now[key], uid, `the ${key} vanished without consent`);
  }

  private async assertOutcome(
    { action, conflicts, running }: Preview["outcomes"][number],
    before: Before,
  ): Promise<void> {
    const { site } = this;
    const failsAgain = (pattern: RegExp): Promise<unknown> =>
      site.until(`a run to fail with ${pattern}`, async () =>
        (await site.revisions()).some(
          ({ version, uid, info }) =>
            uid !== before.newest?.uid &&
            (action === "reinstall" || version > (before.newest?.version ?? 0)) &&
            info.status === "failed" &&
            pattern.test(info.description),
        ),
      );
    const isBad = async (): Promise<boolean> => {
      const values = await this.values();
      return (
        (Object.keys(values).length > 0
          ? values
          : (await site.revisions()).find(({ info }) => info.status === "deployed")?.config
        )?.port === BAD_PORT
      );
    };
    switch (action) {
      case "nothing": {
        await site.until("Helm to end", async () => (await site.helmsRunning()) === 0);
        const [newest] = await site.revisions();
        if (running?.isAwaited && newest?.uid !== this.killed)
          assert.doesNotMatch(newest?.info.status ?? "", /^pending/, "Helm was cut off");
        await sleep(QUIET_MS);
        if (before.newest?.info.status === "deployed" && !running)
          assert.deepEqual((await site.revisions())[0], newest);
        return;
      }
      case "blocked": {
        await site.until("a new Job to stop at the policy", async () => {
          const job = await site.job();
          const pod = (await site.pods()).find(
            ({ metadata }) => metadata.ownerReferences?.[0]?.uid === job?.metadata.uid,
          );
          const { state, lastState } = pod?.status?.containerStatuses?.[0] ?? {};
          return job?.metadata.uid !== before.job && (state?.terminated ?? lastState?.terminated)?.exitCode === 1;
        });
        return assert.notEqual((await site.revisions())[0]?.info.status, "deployed");
      }
      case "uninstall":
        return void (await site.until(
          "the uninstall",
          async () => !(await site.chart()) && (await site.revisions()).length === 0,
        ));
      case "reinstall":
        // A try that followed a failed one was expected to fail too. If it did not, nothing is lost.
        if (running?.isAwaited && !conflicts && !(await isBad())) return this.deployed(before.newest);
        await site.until("the uninstall", async () =>
          (await site.revisions()).every(({ uid }) => uid !== before.newest?.uid),
        );
        await site.until(
          "the claim to go",
          async () => (await site.uids()).claim !== before.uids.claim || !before.uids.claim,
        );
        return (await isBad()) ? undefined : this.deployed(before.newest);
      default: {
        assert.notEqual(action, "unknown");
        if (conflicts) return void (await failsAgain(new RegExp(`conflict[^]*${conflicts[0]?.manager}`)));
        if (this.misfit && this.misfit === before.uids.claim) {
          // Under reinstall the failed record is gone again within a second.
          const isLost = site.until("the claim to go", async () => (await site.uids()).claim !== this.misfit);
          return void (await (getIn(await site.chart(), ["spec", "failurePolicy"]) === "reinstall" ||
          !getIn(await site.chart(), ["spec", "failurePolicy"])
            ? isLost
            : failsAgain(/./)));
        }
        if (await isBad()) return void (await failsAgain(new RegExp(String(BAD_PORT))));
        await this.deployed(before.newest);
        const { message } = await this.values();
        if (message) assert.equal((await site.get<DataObject>(site.paths.settings))?.data?.message, message);
        if (action === "install") assert.equal(before.newest, undefined);
      }
    }
  }
}

function sorted(values: JsonMap): unknown {
  return Object.entries(values).sort(([a], [b]) => a.localeCompare(b));
}
