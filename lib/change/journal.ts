import { apiPath } from "@/lib/cluster/client";
import type { Unfinished } from "@/lib/diagnose/unfinished";
import { ignoring } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import { describeRef, type NamespacedName } from "@/lib/kube/refs";
import type { Draft } from "./draft";
import { chartOfWrite, isRerun, isSent, operationOf, type Plan } from "./plan";

/** Marks a chart for as long as a change of several objects is under way, so that one that is cut off is seen. */

export interface Journal {
  /** With `isDone`, the mark goes, also one that an earlier change left. Without it, the chart gets back what it had. */
  close(isDone: boolean): Promise<void>;
}

/** A bulk edit needs none: each chart is whole after its own turn. */
function journalledChartOf({ writes, isOneAtATime, subject }: Plan): NamespacedName | undefined {
  const written = writes.flatMap((write) => (write.before && chartOfWrite(write)) || []);
  if (isOneAtATime) return undefined;
  return written[0] ?? (subject?.kind === "HelmChart" ? subject : undefined);
}

export async function openJournal(draft: Draft, plan: Plan): Promise<Journal> {
  const name = journalledChartOf(plan);
  const chart = name && (await draft.original("HelmChart", name).catch(ignoring("forbidden")));
  const earlier = chart && annotationOf(chart, MARKS.unfinished);
  const sent = plan.writes.filter(isSent);
  // Copies of a file that differ show by themselves.
  const isNeeded = sent.length > 1 && !sent.every(isRerun) && !sent.every(({ file }) => file);
  if (!chart || (!isNeeded && !earlier)) return { close: () => Promise.resolve() };

  const mark = async (value: string | undefined): Promise<void> => {
    const metadata = { uid: chart.metadata.uid, annotations: { [MARKS.unfinished]: value ?? null } };
    const path = apiPath(resourceOf("HelmChart"), name.namespace, name.name);
    // Under a manager of its own, it does not count as an edit of the spec. The change matters more than its mark.
    await draft.context.client
      .json({ method: "PATCH", path, query: { fieldManager: "refloat-journal" }, body: { metadata } })
      .catch(ignoring("forbidden", "not-found", "conflict", "invalid"));
  };
  const steps = sent.slice(0, 8).map((write) => `${operationOf(write)} ${describeRef(write.ref)}`);
  if (isNeeded) await mark(JSON.stringify({ title: plan.title, steps, finish: draft.finishWith } satisfies Unfinished));
  return { close: (isDone) => mark(isDone ? undefined : earlier) };
}
