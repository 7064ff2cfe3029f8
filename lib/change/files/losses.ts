import { chartsAffectedBy } from "@/lib/change/declarations";
import type { Draft } from "@/lib/change/draft";
import type { ChangeRequest } from "@/lib/change/intent";
import { type Outcome, outcomeOf } from "@/lib/change/outcome";
import { isSent } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import { withRehearsals } from "@/lib/change/rehearsal/outcomes";
import { isVitalKind, vitalFirst } from "@/lib/change/stakes";
import { groupBy } from "@/lib/kube/collections";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { describeRef, pathOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { routeToFiles } from "./route";

/** The losses that only a file can cause: an object that it no longer has, and a copy that says something else. */

/** A file that loses a volume, CRD, namespace or StatefulSet needs its name typed, as a chart would. */
function pruneOutcomesOf({ writes }: Draft): Outcome[] {
  const pruned = writes.filter(({ byFile, ref, after }) => byFile && !after && isVitalKind(ref.kind));
  return [...groupBy(pruned, ({ byFile }) => byFile?.addon ?? "")].map(([name, some]) => {
    const deletes = vitalFirst(
      some.map(({ ref, resource }) => ({ ...ref, apiVersion: resource.apiVersion, isVital: true })),
    );
    return {
      chart: { namespace: ADDON_NAMESPACE, name },
      action: "nothing",
      summary: `The file of the Addon ${name} no longer has ${listOf(deletes.map(describeRef))}, so the server deletes that, with all that is stored there.`,
      mayUninstall: true,
      isDeletionOnly: true,
      isPrune: true,
      deletes,
    };
  });
}

/** The same plan, if this server is the last to apply its copy. */
async function withLead(draft: Draft, leadServer: string): Promise<Draft> {
  const sent = draft.writes.filter((write) => isSent(write) && !write.file);
  const other = draft.afresh(sent.map(({ byFile: _, ...write }) => write));
  Object.assign(other, { leadServer, isLiveOnly: true });
  for (const file of draft.files) {
    const last = draft.writes.findLast((one) => one.file?.server === file.server && one.file.path === file.path);
    other.files.push({ ...file, after: (last?.file ?? file).after });
  }
  await routeToFiles(other);
  return other;
}

function dangerOf(outcome: Outcome | undefined): number {
  if (!outcome || (outcome.action === "nothing" && !outcome.mayUninstall)) return 0;
  return outcome.mayUninstall ? 3 : outcome.rehearsal?.status === "fails" ? 2 : 1;
}

export async function withFileLosses(draft: Draft, preview: Preview, request: ChangeRequest): Promise<Preview> {
  const outcomes = [...preview.outcomes, ...pruneOutcomesOf(draft)];
  for (const server of draft.otherServers) {
    const other = await withLead(draft, server);
    const plain = await Promise.all(chartsAffectedBy(other).map((chart) => outcomeOf(other, chart)));
    const rehearsed = await withRehearsals(other, { ...preview, outcomes: plain }, request);
    for (const outcome of [...rehearsed.outcomes, ...pruneOutcomesOf(other)]) {
      const at = outcomes.findIndex(
        (one) => pathOf(one.chart) === pathOf(outcome.chart) && one.isPrune === outcome.isPrune,
      );
      if (dangerOf(outcome) <= dangerOf(outcomes[at])) continue;
      // The safer policy is set only on the charts that the plan itself runs.
      const saferPolicy = outcomes[at]?.saferPolicy;
      const summary = `When ${server} applies its copy: ${outcome.summary}`;
      outcomes[at === -1 ? outcomes.length : at] = { ...outcome, saferPolicy, summary };
    }
  }
  return { ...preview, outcomes };
}
