import { layersOf } from "@/lib/helm/layers";
import { getIn, jsonEqual } from "@/lib/kube/json";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";
import { type Declaration, declarationsIn } from "@/lib/manifest/declarations-in";
import type { HelmEntry } from "@/lib/manifest/objects";
import { placeFault, type Problem, problemsOf } from "@/lib/manifest/problem";
import { type GivenValues, type KnownChart, valuesFaults } from "@/lib/manifest/values-check";
import { allLayersOf, chartDefaultsOf, defaultsInArchive, unreadable } from "./chart-values";
import type { Inspector } from "./inspector";

/** Finds the chart that a manifest's values are for, in `chartContent` or in the cluster, and checks them against it. */

/** A release tells of this chart only if it was made from the same source. */
async function releasedChartOf(
  inspector: Inspector,
  chart: HelmChart,
  name: NamespacedName,
): Promise<KnownChart | undefined> {
  const live = inspector.source.state.get("HelmChart", name);
  const sourceOf = (object?: HelmChart): unknown =>
    ["repo", "chart", "version"].map((field) => getIn(object, ["spec", field]) || "");
  if (!live || !jsonEqual(sourceOf(live), sourceOf(chart))) return undefined;
  const known = await chartDefaultsOf(inspector, { ...live, spec: { ...live.spec, chartContent: undefined } });
  // The spec may name a version that has yet to be installed.
  const [wanted, installed] = [chart.spec?.version, known?.version].map((version) => version?.replace(/^v/, ""));
  return /^\d+\.\d+\.\d+\S*$/.test(wanted ?? "") && wanted !== installed ? undefined : known;
}

async function problemsIn(
  text: string,
  own: Declaration[],
  all: Declaration[],
  inspector?: Inspector,
): Promise<Problem[]> {
  const remarks = [];
  for (const { entry, name, object } of own) {
    const find = async (kind: HelmEntry["kind"]): Promise<HelmChart | undefined> => {
      if (kind === entry.kind) return object;
      const among = (list: Declaration[]): Declaration[] =>
        list.filter((one) => one.entry.kind === kind && pathOf(one.name) === pathOf(name));
      // A repository can hold the same name once for each cluster.
      const [partner, rival] = among(own).length > 0 ? among(own) : among(all);
      return partner && !rival ? partner.object : inspector?.source.get(kind, name).catch(unreadable);
    };
    const [chart, config] = name.name ? [await find("HelmChart"), await find("HelmChartConfig")] : [];
    const content = chart?.spec?.chartContent;
    const known = content
      ? defaultsInArchive(content)
      : chart && inspector && (await releasedChartOf(inspector, chart, name));
    if (!chart || !known) continue;

    const read = inspector && (await allLayersOf(inspector, chart, config));
    const given: GivenValues = {
      layers: read?.layers ?? layersOf(chart, config),
      isComplete: read?.unread.length === 0,
    };
    const faults = valuesFaults(object, given, known);
    remarks.push(
      ...faults.map((fault) => placeFault(text, entry.document, { ...fault, path: [...entry.path, ...fault.path] })),
    );
  }
  return problemsOf(text, remarks);
}

/** For each text, the problems of its values. A chart and its config may stand in different texts. */
export async function valuesProblemsIn(sources: string[], inspector?: Inspector): Promise<Problem[][]> {
  if (!inspector && !sources.some((source) => source.includes("chartContent"))) return [];
  const files = sources.map(declarationsIn);
  const all = files.flatMap(({ declarations }) => declarations);
  const problems: Problem[][] = [];
  for (const { text, declarations } of files) problems.push(await problemsIn(text, declarations, all, inspector));
  return problems;
}
