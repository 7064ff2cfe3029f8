import { reportOf } from "@/lib/change/rehearsal/report";
import type { KubeClient } from "@/lib/cluster/client";
import { RULES } from "@/lib/diagnose/registry";
import { helmFailed } from "@/lib/diagnose/rules/release/helm-failed";
import { AFTERWARDS } from "@/lib/diagnose/rules/release/upgrade-would-conflict";
import { type ChartArchive, readChartArchive, readChartContent } from "@/lib/helm/archive";
import { inferredImagesIn } from "@/lib/helm/inferred-images";
import { isOfConfig, type Layer, layerOf, mergeLayers, SET_LAYER, valuesContentOf } from "@/lib/helm/layers";
import type { Release } from "@/lib/helm/record";
import { imagesIn, renderedObjectsOf } from "@/lib/helm/rendered";
import { valueUseOf, valueUseOfArchive } from "@/lib/helm/value-use";
import { parseValues } from "@/lib/helm/values";
import { allLayersOf, unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { groupBy, isPresent, unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { formatPath, leavesOf, type Path, stringsIn } from "@/lib/kube/json";
import { describeRef } from "@/lib/kube/refs";
import { firstLineOf, listOf } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import { MASK } from "@/lib/redact/text";
import type { ExtraKind } from "@/lib/rehearsal/cluster-reader";
import type { Helm } from "@/lib/rehearsal/helm";
import { type Rehearsed, rehearse } from "@/lib/rehearsal/rehearse";
import { kindsDefinedBy } from "@/lib/rehearsal/render";
import type { Run } from "@/lib/rehearsal/run";
import { filesOf, subchartsOf } from "@/lib/rehearsal/stored-chart";
import { type Renderer, rendererOf } from "@/lib/rehearsal/template";
import type { ChartCase } from "./chart-checks";
import { deletionFindingsOf, changesBetween } from "./deletions";
import { type UpgradeFinding, upgradeFindingOf } from "./finding";
import { overrideFindingsOf, staleListsOf } from "./override-findings";
import { omit, type Renderers, tryOverrides, withMoves } from "./overrides";

/** Rehearses the new version of one packaged chart with the cluster's own values. Nothing here is masked. */

export interface Stage {
  inspector: Inspector;
  /** Absent if there is none that will do. The keys are then compared from the templates alone. */
  helm?: Helm;
  helmPath?: string;
  /** Absent for a snapshot, and where not even a dry run may be sent. */
  client?: KubeClient;
  running: ChartCase["to"];
  /** What the cluster serves, as far as that is known. */
  apiVersions: string[];
  /** The kinds that the charts before this one bring or change. */
  kinds: ExtraKind[];
  signal?: AbortSignal;
}

export interface ChartRehearsal {
  /** For people: which chart was tried, and how. */
  basis: string;
  findings: UpgradeFinding[];
  unchecked: string[];
  images: string[];
  kinds: ExtraKind[];
  /** What was rendered. It holds secrets that the findings could quote. */
  rendered: Pick<Release, "config" | "manifest">;
  /** The API server was asked about each object. */
  isTried: boolean;
  /** It fails in a way that leaves the release failed. */
  failsRelease: boolean;
}

/** The packaged values lie under the user's, and `set` over them. */
function around(layers: readonly Layer[], values: JsonMap): JsonMap {
  const packaged = layers.filter((layer) => !isOfConfig(layer) && layer.name !== SET_LAYER);
  return mergeLayers([...packaged, { name: "", values }, ...layers.filter(({ name }) => name === SET_LAYER)]);
}

/** Today's tags are today's. With no new manifest to give others, the chart's own are the better guess. */
function withoutTags(layer: Layer): Layer {
  const tags = leavesOf(layer.values).flatMap(({ path }) => (path.at(-1) === "tag" ? [path] : []));
  return isOfConfig(layer) ? layer : { ...layer, values: omit(layer.values, tags) };
}

/** A record lacks the subcharts, and `chartContent` may be the new chart already. */
async function installedChartOf(
  { source }: Inspector,
  { now }: ChartCase,
  release: Release,
): Promise<ChartArchive | undefined> {
  const [name, version] = [release.chart?.metadata?.name ?? "", release.chart?.metadata?.version ?? ""];
  if (subchartsOf(release).length === 0) return { name, version, files: filesOf(release) };
  const inline = await source
    .get("HelmChart", now.ref)
    .then((chart) => readChartContent(chart?.spec?.chartContent ?? ""))
    .catch(unreadable);
  return inline?.version === version ? inline : undefined;
}

function runOf(
  { chart, run, release, now, applyMethod, capabilities, to }: ChartCase,
  values: JsonMap,
  kinds: ExtraKind[],
): Run {
  return {
    chart,
    values,
    // A release that is not deployed has a finding of its own, and must be by the time of the upgrade.
    upgrades: run.action === "install" || !release ? undefined : { release, newest: now.newest?.number ?? 1 },
    isHelm4: capabilities.helm === 4,
    isServerSide: applyMethod === "server-side" || applyMethod === "forced",
    forcesConflicts: applyMethod === "forced" || applyMethod === "forced-on-client",
    planned: new Map(),
    future: { version: to, kinds },
  };
}

async function failureFindingsOf(
  { inspector }: Stage,
  chart: ChartCase,
  title: string,
  run: Run,
  rehearsed: Rehearsed,
): Promise<Pick<ChartRehearsal, "findings" | "unchecked" | "failsRelease">> {
  const holders = await secretHoldersOf(inspector, chart.now.ref);
  const context = { run, layers: [], view: inspector.source.state, holders };
  const { failures, unchecked } = await reportOf({ ...rehearsed, changes: [] }, context);
  const findings = [...groupBy(failures, ({ code }) => code)].map(([code, some]) => {
    const doc = RULES.find((rule) => rule.code === code) ?? helmFailed;
    const afterwards = some.some((one) => one.failsRelease) ? `, ${AFTERWARDS[chart.run.onFailure]}` : "";
    return upgradeFindingOf(doc, {
      severity: "error",
      summary: `The run of ${title} will fail${afterwards}. ${some[0].summary}`,
      evidence: some
        .slice(0, 5)
        .map(({ object, error }) => ({ source: object ? describeRef(object) : "Helm", text: error })),
      steps: [{ text: doc.remedy, tool: code === "ownership-conflict" ? "adopt" : "editor" }],
    });
  });
  return { findings, unchecked, failsRelease: failures.some((one) => one.failsRelease) };
}

const NOT_TRIED: Rehearsed = {
  ...{ basis: "", errors: [], unchecked: [], isRendered: true, secrets: [] },
  ...{ changes: [], regenerated: [], restarts: [], leftBehind: [], adopted: [], accepted: [] },
};

/** With no API server to ask, all that shows is whether the chart renders, and which objects it drops. */
async function renderOnly(render: Renderer, values: JsonMap, run: Run, { inspector }: Stage): Promise<Rehearsed> {
  const { manifest, error } = await render(values);
  if (error !== undefined)
    return { ...NOT_TRIED, errors: [{ message: error, failsRelease: false }], isRendered: false };
  const changes = await changesBetween(inspector.source, run, manifest);
  return { ...NOT_TRIED, changes, release: { name: "", manifest } };
}

async function tryOnCluster(stage: Stage, client: KubeClient, run: Run, archive: Buffer): Promise<Rehearsed> {
  const { inspector, helmPath: path, signal, kinds } = stage;
  const chart = { ...run.chart, spec: { ...run.chart.spec, chartContent: archive.toString("base64") } };
  const sources = { cluster: inspector.source, mayFetch: false, stored: [], isSameSource: false };
  const rehearsed = await rehearse({ ...run, chart }, { client, sources, path, signal });
  // The API server judges by today's CRD, and the Job will meet the one that another chart brings.
  const [early, errors] = [true, false].map((isEarly) =>
    rehearsed.errors.filter(
      ({ sent, message }) =>
        isEarly === (!message.includes("conflict") && kinds.some(({ kind }) => kind === sent?.kind)),
    ),
  );
  const names = (early ?? []).flatMap(({ object }) => (object ? describeRef(object) : []));
  const doubt = names.length > 0 ? [`${listOf(names)}: another chart changes its CRD first.`] : [];
  return { ...rehearsed, errors: errors ?? [], unchecked: [...rehearsed.unchecked, ...doubt] };
}

/** Throws a Failure that says why, if it cannot be rehearsed at all. */
export async function rehearseChart(stage: Stage, chart: ChartCase, archive: Buffer): Promise<ChartRehearsal> {
  const { inspector, helm, client } = stage;
  const { now, release, to, given } = chart;
  const file = readChartArchive(archive, "the new chart");
  const title = `${file.name} ${file.version}`;
  if (now.config && valuesContentOf(now.config).problem)
    throw new Failure("invalid", "The values of its HelmChartConfig do not parse.");
  if (now.newest && !release) throw new Failure("forbidden", "Its release cannot be read.");
  const today = await allLayersOf(inspector, now.object, now.config);
  const { layers: coming, unread } = await allLayersOf(inspector, chart.chart, chart.config);
  const isGuess = !given?.spec && Boolean(now.spec.valuesContent);
  const layers = isGuess ? coming.map(withoutTags) : coming;
  const values = mergeLayers(layers.filter(isOfConfig));

  // What its release holds was served, whatever else is known of the cluster.
  const held = renderedObjectsOf(release?.manifest ?? "");
  const apiVersions = unique([
    ...stage.apiVersions,
    ...[...held, ...stage.kinds].flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]),
  ]);
  const rendererFor = async (
    one: ChartArchive | undefined,
    version: Stage["running"],
    packaged: Layer[],
  ): Promise<Renderer | undefined> => {
    const render = helm && one && (await rendererOf(helm, one, { release: now.release, version, apiVersions }));
    return render && ((own) => render(around(packaged, own)));
  };
  const render: Renderers = {
    old: await rendererFor(release && (await installedChartOf(inspector, chart, release)), stage.running, today.layers),
    next: await rendererFor(file, to, layers),
  };
  const defaults = parseValues(file.files.get("values.yaml")?.toString() ?? "").values ?? {};
  const charts = { old: release ? valueUseOf(release) : {}, next: valueUseOfArchive(file.files, defaults), defaults };
  const hasValues = Object.keys(values).length > 0;
  let tried = await tryOverrides(values, charts, hasValues ? render : {});

  const runWith = (own: JsonMap): Run => runOf(chart, around(layers, own), stage.kinds);
  const attempt = async (own: JsonMap): Promise<Rehearsed | undefined> =>
    render.next &&
    (client ? tryOnCluster(stage, client, runWith(own), archive) : renderOnly(render.next, own, runWith(own), stage));
  const refused = tried.broken.filter(({ error }) => error);
  // A chart can fail for want of what only a real cluster lets it look up.
  if (client && refused.length > 0) {
    const { isRendered, errors = [] } = (await attempt(values)) ?? {};
    if (isRendered && !errors.some(({ valuePath }) => valuePath)) tried = await tryOverrides(values, charts, {});
  }
  const fixed = withMoves(
    tried.accepted,
    tried.broken.flatMap(({ error, moves }) => (error ? moves : [])),
    values,
  );
  const rehearsed = await attempt(fixed);
  const failures = rehearsed && (await failureFindingsOf(stage, chart, title, runWith(fixed), rehearsed));

  const isSecret = (path: Path): boolean => layerOf(layers, path)?.isSecret ?? false;
  const about = { chart: { namespace: now.ref.namespace, name: now.ref.name }, title, values, render, isSecret };
  const manifests = [
    rehearsed?.release?.manifest,
    ...(rehearsed?.release?.hooks ?? []).filter(({ events }) => !events?.includes("test")).map((hook) => hook.manifest),
  ].filter(isPresent);
  const masked = leavesOf(values).filter(({ value }) => stringsIn(value).some((text) => text.includes(MASK)));
  const oldError =
    hasValues &&
    tried.broken.length > 0 &&
    render.next &&
    ((await render.old?.(values)) ?? { error: "It is not at hand." }).error;
  const how = !helm ? "its templates were read" : client ? "rendered, and tried against the API server" : "rendered";
  return {
    basis: `${release ? `${release.chart?.metadata?.version} → ` : ""}${file.version}: ${how}`,
    findings: [
      ...(failures?.findings ?? []),
      ...(await overrideFindingsOf(tried, about)),
      ...(await deletionFindingsOf(title, rehearsed?.changes ?? [], client)),
      ...staleListsOf(about, release?.chart?.values ?? {}, defaults),
    ],
    unchecked: [
      ...(failures?.unchecked ?? []),
      isGuess &&
        "Only its archive was given, so the packaged values are today's, without their image tags. Add the release's manifest.",
      unread.length > 0 && `The values in the Secret ${listOf(unread)} cannot be read, and were left out.`,
      !inspector.source.client &&
        masked.length > 0 &&
        `${listOf(masked.map(({ path }) => formatPath(path)))}: masked in the snapshot, and rendered as the mask.`,
      oldError &&
        `Today's chart could not be rendered, so new keys were chosen by their names. ${firstLineOf(oldError)}`,
    ].filter(isPresent),
    images: manifests.flatMap((manifest) => [...imagesIn(manifest), ...inferredImagesIn(manifest)]),
    kinds: kindsDefinedBy((rehearsed?.changes ?? []).map(({ after }) => after)),
    rendered: { config: fixed, manifest: manifests.join("\n---\n") },
    isTried: Boolean(client && rehearsed?.isRendered),
    failsRelease: failures?.failsRelease ?? false,
  };
}
