import type { RehearsalSettings } from "@/lib/change/rehearsal/forecast-run";
import { discoverResources } from "@/lib/cluster/discovery";
import { unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { isFailure } from "@/lib/kube/failure";
import { groupOf } from "@/lib/kube/kinds";
import { removalOf } from "@/lib/kube/version";
import { Helm } from "@/lib/rehearsal/helm";
import type { ChartCase } from "./chart-checks";
import { type ChartRehearsal, rehearseChart, type Stage } from "./rehearse-chart";
import type { Upgrade } from "./target";

/** Rehearses each new chart that was given, in the order in which they can succeed. */

export interface ReleaseSettings extends Pick<RehearsalSettings, "helm" | "signal" | "onProgress"> {
  /** Send the API server no dry run, which reaches its webhooks. */
  isReadOnly?: boolean;
}

export interface ReleaseRehearsal {
  /** For each chart its rehearsal, or why there is none. */
  results: Map<ChartCase, ChartRehearsal | string>;
  /** Why Helm could not be used. */
  helmFault?: string;
}

export async function rehearseRelease(
  inspector: Inspector,
  { running: [from], to }: Upgrade,
  charts: readonly ChartCase[],
  { helm: helmPath, signal, onProgress, isReadOnly }: ReleaseSettings,
): Promise<ReleaseRehearsal> {
  const results: ReleaseRehearsal["results"] = new Map();
  const bringsKinds = ({ now }: ChartCase): number => Number(now.releaseFacts()?.contents.hasTemplatedCrds ?? false);
  const given = charts.filter((chart) => chart.given?.archive).sort((a, b) => bringsKinds(b) - bringsKinds(a));
  if (given.length === 0) return { results };
  const { client } = inspector.source;
  const served = (client && (await discoverResources(client).catch(unreadable))) ?? [];
  // Helm knows the built-in groups, but not their kinds.
  const apiVersions = served
    .filter((one) => !removalOf(one, to.minor))
    .flatMap(({ apiVersion, kind }) => [...(groupOf(apiVersion) ? [apiVersion] : []), `${apiVersion}/${kind}`]);

  const rehearseAll = async (helm?: Helm): Promise<void> => {
    const running = from ?? to;
    const stage: Stage = {
      inspector,
      helm,
      helmPath,
      signal,
      running,
      apiVersions,
      kinds: [],
      client: isReadOnly ? undefined : client,
    };
    for (const chart of given) {
      onProgress?.(`Rehearsing ${chart.now.ref.name} (${results.size + 1} of ${given.length})`);
      try {
        const rehearsal = await rehearseChart(stage, chart, chart.given?.archive ?? Buffer.alloc(0));
        stage.kinds.push(...rehearsal.kinds);
        results.set(chart, rehearsal);
      } catch (error) {
        signal?.throwIfAborted();
        if (!isFailure(error)) throw error;
        results.set(chart, error.message);
      }
    }
  };
  try {
    await Helm.with({ path: helmPath, signal }, rehearseAll);
    return { results };
  } catch (error) {
    if (!isFailure(error, "unavailable")) throw error;
    await rehearseAll();
    return { results, helmFault: `${error.message} ${error.advice.cure ?? ""}`.trim() };
  }
}
