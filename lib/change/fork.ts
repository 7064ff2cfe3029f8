import { readChartContent } from "@/lib/helm/archive";
import { archiveContentsOf, wellKnownRolesOf } from "@/lib/helm/contents";
import { revisionsOf } from "@/lib/helm/revisions";
import { unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { isPresent } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import { knownKindOf } from "@/lib/kube/kinds";
import { type Distribution, distributionOf, manifestsDirOf, serviceOf } from "@/lib/kube/nodes";
import { refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { listOf, sh } from "@/lib/kube/text";
import type { ChartContents, HelmChart } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { parseYaml } from "@/lib/yaml/parse";
import { toYaml } from "@/lib/yaml/write";
import { editableOf } from "./editable";
import { freeFileName, takenFileNamesOf } from "./manifest-file";

/** Replaces a packaged chart with a file of the user's own. */

/** No server reads a file with this ending. */
export const WAITING_ENDING = ".waiting";

export interface ForkInput {
  distribution: Distribution;
  /** The packaged file's name without its ending, as `disable:` takes it. */
  packagedName: string;
  /** Every HelmChart of that file, whole. */
  charts: HelmChart[];
  /** What their installed releases hold. Empty if none is installed. */
  installed: ChartContents[];
  isInstalled: boolean;
  /** Names that the new file must avoid: Addons and disabled components. */
  takenNames: string[];
}

export interface Fork {
  fileName: string;
  /** Real text, for the download. */
  manifest: string;
  configLines: string;
  /** What disabling it would take down. Where this is set, the steps are for a new cluster only. */
  vital?: string;
  warning?: string;
  steps: Step[];
}

export function chartsInPackagedFile(text: string): HelmChart[] {
  const { documents, problem } = parseYaml(text);
  if (problem) throw new Failure("invalid", `The file is not valid YAML at line ${problem.line}: ${problem.message}.`);
  const objects = documents.map(({ value }) => value).filter(isMap);
  const charts = objects.filter(
    (object) =>
      knownKindOf({ apiVersion: String(object.apiVersion), kind: String(object.kind) }) === "HelmChart" &&
      getIn(object, ["metadata", "name"]),
  );
  if (charts.length === 0) throw new Failure("invalid", "The file holds no HelmChart.");
  if (charts.length < objects.length)
    throw new Failure("invalid", "The file holds other objects besides HelmCharts, which a fork would lose.");
  if (/%\{(?!KUBERNETES_API)\w+\}%/.test(text)) {
    throw new Failure("invalid", "The file still has %{…}% placeholders, which are filled in only in packaged files.", {
      cure: "Paste the copy from a server's manifests folder, or fill them in.",
    });
  }
  return charts.map((chart) => JSON.parse(JSON.stringify(chart)) as HelmChart);
}

function vitalOf({ charts, installed }: ForkInput): string[] {
  const contents = [
    ...installed,
    ...charts.flatMap(({ spec }) =>
      spec?.chartContent ? [archiveContentsOf(readChartContent(spec.chartContent))] : [],
    ),
  ];
  const roles =
    contents.length > 0
      ? contents.flatMap((one) => one.roles)
      : charts.flatMap(({ metadata }) => wellKnownRolesOf(metadata.name));
  const names = charts.map(({ metadata }) => metadata.name).join(" ");
  const vital = {
    "the pod network": roles.includes("cni"),
    "cluster DNS": roles.includes("dns"),
    "the cloud provider": roles.includes("cloud"),
    "CRDs, with all their objects": contents.some((one) => one.hasTemplatedCrds) || /-crd\b/.test(names),
    storage: contents.some((one) => one.hasVolumes) || /csi\b/.test(names),
  };
  return Object.entries(vital).flatMap(([name, isHeld]) => (isHeld ? [name] : []));
}

export function forkOf(input: ForkInput): Fork {
  const { distribution, packagedName, charts, isInstalled, takenNames } = input;
  const fileName = freeFileName(`${packagedName.replace(/^rke2-/, "")}-fork`, takenNames);

  const vital = vitalOf(input);
  const path = `${manifestsDirOf(distribution)}/${fileName}`;
  const configLines = toYaml({ "disable+": [packagedName] });
  const config: Step = {
    text: `On every server, save these lines as /etc/rancher/${distribution}/config.yaml.d/90-${fileName}.`,
    command: configLines,
  };
  const place: Step = {
    text: `Put the downloaded file on every server as ${path}. Do not give it the packaged name: the server would delete it.`,
  };
  const restart: Step = {
    text: "Restart the servers one at a time.",
    command: sh`systemctl restart ${serviceOf(distribution)}`,
  };
  const gone: Step = {
    text: "Wait until the packaged chart is gone. Until then, its uninstall would remove the new one too.",
    command: charts
      .map(
        ({ metadata }) =>
          sh`kubectl wait --for=delete helmchart/${metadata.name} -n ${metadata.namespace ?? "kube-system"} --timeout=10m`,
      )
      .join("\n"),
  };
  const isForNewCluster = isInstalled && vital.length > 0;
  return {
    fileName,
    manifest: charts.map((chart) => toYaml(editableOf(chart))).join("---\n"),
    configLines,
    vital: isForNewCluster ? listOf(vital, 5) : undefined,
    warning: isInstalled
      ? `Disabling ${packagedName} uninstalls its release. It is down until the fork has installed.`
      : undefined,
    steps: isForNewCluster
      ? [config, place, { text: "Only then start the servers for the first time." }]
      : [config, restart, gone, place],
  };
}

/** Gives a chart as the fork is to have it. */
export type ChartChange = (chart: HelmChart) => HelmChart;

/** The fork of a packaged file that is in force, by its name, or of one that was pasted. */
export async function forkFor(
  { source, evidence }: Inspector,
  { name, pasted }: { name?: string; pasted?: string },
  change: ChartChange,
  takenNames?: string[],
): Promise<{ fork: Fork; packagedName: string; charts: HelmChart[]; first: HelmChart }> {
  const { state } = source;
  const live = pasted
    ? []
    : await Promise.all(
        state.find("HelmChart", INDEX.addon(name ?? "")).map((chart) => source.get("HelmChart", refOf(chart))),
      );
  const charts = pasted ? chartsInPackagedFile(pasted) : live.filter(isPresent).map(change);
  const [first] = charts.toSorted((a, b) => a.metadata.name.length - b.metadata.name.length);
  if (!first) throw new Failure("not-found", `No packaged file named ${name} holds a chart here.`);

  const newest = charts.flatMap((chart) => revisionsOf(state, chart).slice(0, 1));
  const releases = await Promise.all(newest.map((revision) => evidence.releases.facts(revision).catch(unreadable)));
  const packagedName = pasted ? first.metadata.name : (name ?? "");
  const fork = forkOf({
    distribution: distributionOf(state.list("Node"), state.list("Addon")) ?? "k3s",
    packagedName,
    charts,
    installed: releases.filter(isPresent).map(({ contents }) => contents),
    // Where the records are hidden, a live chart must be taken for installed.
    isInstalled: newest.length > 0 || (!pasted && state.gapOf("Secret", refOf(first).namespace) !== undefined),
    takenNames: takenNames ?? takenFileNamesOf(state),
  });
  return { fork, packagedName, charts, first };
}
