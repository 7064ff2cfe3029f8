import { type State, STATES, type Verdict } from "@/lib/diagnose/finding";
import { RULES } from "@/lib/diagnose/registry";
import { UPGRADE_CODES } from "@/lib/diagnose/upgrade-codes";
import { groupBy } from "@/lib/kube/collections";
import type { FailureInfo } from "@/lib/kube/failure";

export interface ClusterSummary {
  context: string;
  counts: Record<State, number>;
  /** The first finding of each stuck or warning subject. */
  causes: { code: string; names: string[] }[];
  failure?: FailureInfo;
}

export interface SharedCause {
  code: string;
  title: string;
  contexts: string[];
}

type Judged = Pick<Verdict, "name" | "state"> & { findings: { code: string }[] };

export function summarize(context: string, subjects: readonly Judged[]): ClusterSummary {
  const byState = groupBy(subjects, ({ state }) => state);
  const troubled = [...(byState.get("stuck") ?? []), ...(byState.get("warning") ?? [])];
  return {
    context,
    counts: Object.fromEntries(STATES.map((state) => [state, byState.get(state)?.length ?? 0])) as Record<
      State,
      number
    >,
    causes: [...groupBy(troubled, ({ findings }) => findings[0]?.code ?? "")].map(([code, group]) => ({
      code,
      names: group.map(({ name }) => name),
    })),
  };
}

/** Causes that more than one cluster has, the most widespread first. */
export function sharedCausesOf(clusters: readonly ClusterSummary[]): SharedCause[] {
  return [...RULES, ...Object.values(UPGRADE_CODES)]
    .map(({ code, title }) => ({
      code,
      title,
      contexts: clusters
        .filter(({ causes }) => causes.some((cause) => cause.code === code))
        .map(({ context }) => context),
    }))
    .filter(({ contexts }) => contexts.length > 1)
    .sort((a, b) => b.contexts.length - a.contexts.length);
}
