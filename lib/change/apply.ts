import { whoAmI } from "@/lib/cluster/identity";
import { listPages } from "@/lib/cluster/list";
import { prepareToFollow } from "@/lib/inspect/follow";
import { reportOf } from "@/lib/inspect/report";
import { Failure, type FailureInfo, failureInfoOf } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { describeRef, type NamespacedName, type ObjectRef, type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { MINUTE, SECOND } from "@/lib/kube/time";
import { maskText } from "@/lib/redact/text";
import { setTimeout as delay } from "node:timers/promises";
import type { Draft } from "./draft";
import { changedPathsOf } from "./durability";
import type { ApplyRequest } from "./intent";
import { outcomeOf } from "./outcome";
import { type ChangeContext, type Operation, operationOf, type Plan, type Write } from "./plan";
import { sealUndo } from "./plans/undo";
import { ownerOfWrite, type Preview } from "./preview";
import { send } from "./send";

export type Consent = Pick<ApplyRequest, "overrideOwner" | "allowUninstall">;

export interface Applied {
  done: { operation: Operation; object: ObjectRef }[];
  /** Set if it stopped part way: why, and what was left undone. */
  failure?: FailureInfo;
  left: ObjectRef[];
  subject?: SubjectRef;
  watchFirst?: SubjectRef;
  /** For an `undo` intent. */
  undo?: string;
}

const POD_EXIT_TIMEOUT = 2 * MINUTE;

/** Why this preview may not be applied with this consent. Every write passes here. */
export function refusalOf(
  { problems, writes, outcomes }: Pick<Preview, "problems" | "writes" | "outcomes">,
  consent: Consent,
): Failure | undefined {
  if (problems.length > 0) return new Failure("invalid", problems.join("\n"));
  const owned = consent.overrideOwner ? undefined : writes.find(({ owner }) => owner?.stance === "refuse");
  if (owned?.owner) {
    return new Failure("refused", `${describeRef(owned.object)} is managed by ${owned.owner.description}.`, {
      cure: `${owned.owner.advice} To write anyway, confirm the override (--override-owner).`,
    });
  }
  const unconfirmed = outcomes.find(
    ({ mayUninstall, chart }) => mayUninstall && !consent.allowUninstall?.includes(chart.name),
  );
  return (
    unconfirmed &&
    new Failure("refused", `This can uninstall ${unconfirmed.chart.name}. ${unconfirmed.summary}`, {
      cure: `To allow it, confirm with the chart's name (${sh`--allow-uninstall ${unconfirmed.chart.name}`}).${unconfirmed.saferPolicy ? " To keep the release, choose the safer policy (--safer-policy)." : ""}`,
    })
  );
}

/** A delete pod ignores SIGTERM, and could still uninstall the release after its Job is gone. */
async function awaitPodsGone({ client }: ChangeContext, job: NamespacedName): Promise<void> {
  const selection = { namespace: job.namespace, labels: { matchLabels: { "job-name": job.name } }, metadataOnly: true };
  for (const deadline = Date.now() + POD_EXIT_TIMEOUT; Date.now() < deadline; await delay(SECOND / 2)) {
    let pods = 0;
    await listPages(client, resourceOf("Pod"), selection, (page) => (pods += page.length));
    if (pods === 0) return;
  }
  throw new Failure("unavailable", `The pod of ${job.name} is still there, so the finalizer stays.`, {
    cure: "Try again once the pod is gone.",
  });
}

/** Runs one chart of a bulk edit to its end. The earlier ones took time, so its release is checked afresh. */
async function sendGated(draft: Draft, write: Write, consent: Consent, carryOut: () => Promise<void>): Promise<void> {
  const refusal = refusalOf({ problems: [], writes: [], outcomes: [await outcomeOf(draft, write.ref)] }, consent);
  if (refusal) throw refusal;
  const inspector = await draft.context.inspector();
  const follow = prepareToFollow(inspector, subjectRef("HelmChart", write.ref));
  await carryOut();
  const { judgement, isTimedOut } = await follow({ expectsRun: true });
  const report = judgement && reportOf(inspector, judgement);
  const [cause] = report?.state === "stuck" ? report.findings : [];
  // One that waits for the network or DNS is waiting for a chart that comes later.
  if (!isTimedOut && report?.state !== "unknown" && (!cause || cause.blockedBy)) return;
  throw new Failure(
    "refused",
    `Stopped after ${write.ref.name}: ${cause?.summary ?? (isTimedOut ? "its run did not finish in time" : "how its run ended cannot be seen")}.`,
  );
}

function auditLineOf(user: string, cluster: string, write: Write): string {
  const owner = ownerOfWrite(write);
  return JSON.stringify({
    time: new Date().toISOString(),
    user,
    cluster,
    write: operationOf(write),
    object: describeRef(write.ref),
    fields: write.after && changedPathsOf(write).map((path) => path.join(".")),
    overrodeOwner: owner?.stance === "refuse" ? owner.description : undefined,
  });
}

/** Carries out a plan that has passed `refusalOf`. Stops at the first failure. */
export async function carryOut(draft: Draft, plan: Plan, consent: Consent): Promise<Applied> {
  const { context } = draft;
  const user = (await whoAmI(context.client)) ?? "unknown";
  const done: Write[] = [];
  let failure: FailureInfo | undefined;
  try {
    for (const write of plan.writes) {
      const writeOne = async (): Promise<void> => {
        await send(context.client, write);
        done.push(write);
        context.audit(auditLineOf(user, context.cluster, write));
      };
      if (write.afterPodsOf) await awaitPodsGone(context, write.afterPodsOf);
      await (write.isGated ? sendGated(draft, write, consent, writeOne) : writeOne());
    }
  } catch (error) {
    if (done.length === 0) throw error;
    const info = failureInfoOf(error);
    failure = { ...info, message: maskText(info.message) };
  }
  return {
    done: done.map((write) => ({ operation: operationOf(write), object: write.ref })),
    left: plan.writes.slice(done.length).map(({ ref }) => ref),
    failure,
    subject: plan.subject,
    watchFirst: plan.watchFirst,
    undo: plan.isFinal ? undefined : sealUndo({ ...plan, writes: done }, context),
  };
}
