import type { Draft } from "@/lib/change/draft";
import type { Forecast } from "@/lib/change/forecast";
import { readRelease } from "@/lib/change/live-release";
import { apiPath } from "@/lib/cluster/client";
import { mergeLayers, valuesContentOf } from "@/lib/helm/layers";
import { allLayersOf } from "@/lib/inspect/chart-values";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { Failure, isFailure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { type ObjectRef, subjectRef } from "@/lib/kube/refs";
import { listOf, plainText } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import { isChartMissing } from "@/lib/rehearsal/chart-source";
import type { HelmLimits } from "@/lib/rehearsal/helm";
import { rehearse } from "@/lib/rehearsal/rehearse";
import type { Run } from "@/lib/rehearsal/run";
import { type Rehearsal, reportOf, skipped } from "./report";

/** Turns a forecast into the run that its Job would ask of Helm, and rehearses that. */

export interface RehearsalSettings {
  /** The Helm to render with. Default: the one on PATH. */
  helm?: string;
  fetchCharts?: boolean;
  /** How the user can supply a chart that is not to be had. */
  chartCure?: string;
  limits?: Partial<HelmLimits>;
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

type Coming = Forecast & { chart: HelmChart };

/** Each is a request, and a release can keep hundreds. */
const REVISIONS_SEARCHED = 10;
const HELM_RUNNING = "Helm is running now, so the cluster may still change. Apply rehearses again once it has ended.";

async function runOf(draft: Draft, coming: Coming): Promise<Omit<Run, "values">> {
  const { chart, revisions, release, run, applyMethod, capabilities } = coming;
  const [newest] = revisions ?? [];
  // After a failure, Helm compares with the revision that last worked.
  const deployed = run.action === "upgrade" && revisions?.find(({ status }) => status === "deployed");
  const base = deployed ? await readRelease(draft, deployed) : release;
  if (!revisions || (newest && !base)) throw new Failure("forbidden", "The release's records cannot be read.");
  return {
    chart,
    upgrades: run.action === "upgrade" && newest && base ? { release: base, newest: newest.number } : undefined,
    uninstalls: run.action === "reinstall" ? base : undefined,
    isHelm4: capabilities.helm === 4,
    isServerSide: applyMethod === "server-side" || applyMethod === "forced",
    forcesConflicts: applyMethod === "forced" || applyMethod === "forced-on-client",
    planned: new Map(
      draft.writes
        .filter(({ file }) => !file)
        .map(({ resource, ref, after }) => [apiPath(resource, ref.namespace, ref.name), after]),
    ),
  };
}

/**
 * For want of Helm, a chart or a right, the rehearsal is skipped, and says why.
 * `accepted` names the objects that the API server took as the chart renders them.
 */
export async function rehearsalOf(
  draft: Draft,
  coming: Coming,
  given?: Buffer,
): Promise<{ rehearsal: Rehearsal; accepted: ObjectRef[] }> {
  const { client, signal } = draft.context;
  const settings = { signal, ...draft.context.rehearsal };
  const { chart, before, after, revisions = [], waitsForHelm } = coming;
  const inspector = await draft.context.inspector();
  const holders = await secretHoldersOf(inspector, subjectRef("HelmChart", chart.metadata), {
    versions: [before, after],
  });
  try {
    if (!inspector.source.client)
      throw new Failure("unavailable", "A snapshot has no API server to try the chart's objects on.");
    const { layers, unread } = await allLayersOf(inspector, chart, after.config);
    if (unread.length > 0)
      throw new Failure("unavailable", `The values in the Secret ${listOf(unread)} cannot be read.`);
    const unparsable = [chart, after.config].find((object) => object && valuesContentOf(object).problem);
    if (unparsable) throw new Failure("invalid", `The values of the ${unparsable.kind} do not parse.`);
    const run = { ...(await runOf(draft, coming)), values: mergeLayers(layers) };
    const isSame = (field: string): boolean => getIn(before.chart?.spec, [field]) === getIn(chart.spec, [field]);
    const sources = {
      // A fix may bring the login that the repository wants.
      cluster: { client, get: draft.read.bind(draft) },
      given,
      mayFetch: settings.fetchCharts ?? false,
      stored: revisions.slice(0, REVISIONS_SEARCHED).map((one) => ({ ...one, read: () => readRelease(draft, one) })),
      isSameSource: ["repo", "chart", "version"].every(isSame),
    };
    const onProgress = (text: string): void => settings.onProgress?.(plainText(`${chart.metadata.name}: ${text}`));
    const rehearsed = await rehearse(run, { ...settings, path: settings.helm, client, sources, onProgress });
    if (waitsForHelm) rehearsed.unchecked.push(HELM_RUNNING);
    const rehearsal = await reportOf(rehearsed, { run, layers, view: inspector.source.state, holders });
    return { rehearsal, accepted: rehearsed.accepted };
  } catch (error) {
    settings.signal?.throwIfAborted();
    if (!isFailure(error)) throw error;
    const advice = isChartMissing(error) ? { cure: settings.chartCure, needsChart: true } : { cure: error.advice.cure };
    return { rehearsal: skipped(subjectMasker(holders).text(plainText(error.message)), advice), accepted: [] };
  }
}
