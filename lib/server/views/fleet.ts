import type { SourceStatus } from "@/lib/cluster/source";
import { type ClusterSummary, type SharedCause, sharedCausesOf, summarize } from "@/lib/inspect/fleet";
import type { Call } from "@/lib/server/guard";
import { contextsOf, SESSION_LIMITS, sessionFor } from "@/lib/server/sessions";

export interface FleetView {
  clusters: (ClusterSummary & Pick<SourceStatus, "phase" | "asOf" | "serverVersion">)[];
  shared: SharedCause[];
  /** Contexts past the limit, which are not shown. */
  omitted: number;
}

/** Answers at once with what is known, so that a dead cluster delays no other. The page asks again. */
export function fleetView({ token }: Call): FleetView {
  const names = contextsOf()?.names ?? [];
  const clusters = names.slice(0, SESSION_LIMITS.contexts).map((context) => {
    const { inspector } = sessionFor(token, context);
    const { phase, asOf, failure, serverVersion } = inspector.source.status();
    return {
      ...summarize(
        context,
        inspector.all().map(({ verdict }) => verdict),
      ),
      phase,
      asOf,
      failure,
      serverVersion,
    };
  });
  return { clusters, shared: sharedCausesOf(clusters), omitted: names.length - clusters.length };
}
