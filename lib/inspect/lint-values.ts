import { layersOf } from "@/lib/helm/layers";
import { getIn, jsonEqual } from "@/lib/kube/json";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import { threaded } from "@/lib/kube/threaded";
import type { HelmChart } from "@/lib/kube/types";
import { type Declaration, declarationsIn } from "@/lib/manifest/declarations-in";
import type { HelmEntry } from "@/lib/manifest/objects";
import { type AtPath, placeFault, type Problem, problemsOf } from "@/lib/manifest/problem";
import { type KnownChart, valuesFaults } from "@/lib/manifest/values-check";
import { chartDefaultsOf, defaultsInArchive, type SecretValues, secretValuesOf, unreadable } from "./chart-values";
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

/** A declaration as plain data, which can pass between threads. */
type Declared = Pick<Declaration, "name" | "object">;

const declaredIn = threaded("Reading the text", (source: string): Declared[] =>
  declarationsIn(source).declarations.map(({ name, object }) => ({ name, object })),
);

const faultsOf = threaded(
  "Checking the values",
  (object: HelmChart, [chart, config]: [HelmChart, HelmChart?], known: KnownChart, secrets?: SecretValues) => {
    const layers = layersOf(chart, config, (owner) => secrets?.bySecret.get(owner) ?? []);
    return valuesFaults(object, { layers, isComplete: secrets?.unread.length === 0 }, known);
  },
);

/** `faults` are by the number of their declaration. */
const placedIn = threaded("Placing the problems", (source: string, faults: Map<number, Problem<AtPath>[]>) => {
  const { text, declarations } = declarationsIn(source);
  const remarks = declarations.flatMap(({ entry }, i) =>
    (faults.get(i) ?? []).map((fault) =>
      placeFault(text, entry.document, { ...fault, path: [...entry.path, ...fault.path] }),
    ),
  );
  return problemsOf(text, remarks);
});

async function problemsIn(source: string, own: Declared[], all: Declared[], inspector?: Inspector): Promise<Problem[]> {
  const faults = new Map<number, Problem<AtPath>[]>();
  for (const [i, { name, object }] of own.entries()) {
    const find = async (kind: HelmEntry["kind"]): Promise<HelmChart | undefined> => {
      if (kind === object.kind) return object;
      const among = (list: Declared[]): Declared[] =>
        list.filter((one) => one.object.kind === kind && pathOf(one.name) === pathOf(name));
      // A repository can hold the same name once for each cluster.
      const [partner, rival] = among(own).length > 0 ? among(own) : among(all);
      return partner && !rival ? partner.object : inspector?.source.get(kind, name).catch(unreadable);
    };
    const [chart, config] = name.name ? [await find("HelmChart"), await find("HelmChartConfig")] : [];
    const content = chart?.spec?.chartContent;
    const known = content
      ? await defaultsInArchive(content)
      : chart && inspector && (await releasedChartOf(inspector, chart, name));
    if (!chart || !known) continue;

    const found = await faultsOf(
      object,
      [chart, config],
      known,
      inspector && (await secretValuesOf(inspector, chart, config)),
    );
    if (found.length > 0) faults.set(i, found);
  }
  return faults.size > 0 ? placedIn(source, faults) : [];
}

/** For each text, the problems of its values. A chart and its config may stand in different texts. */
export async function valuesProblemsIn(sources: string[], inspector?: Inspector): Promise<Problem[][]> {
  if (!inspector && !sources.some((source) => source.includes("chartContent"))) return [];
  const files = await Promise.all(sources.map((source) => declaredIn(source)));
  const all = files.flat();
  const problems: Problem[][] = [];
  for (const [i, source] of sources.entries()) problems.push(await problemsIn(source, files[i] ?? [], all, inspector));
  return problems;
}
