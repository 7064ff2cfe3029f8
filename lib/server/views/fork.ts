import { prepare } from "@/lib/change/change";
import { displayOf } from "@/lib/change/diff";
import { editableOf } from "@/lib/change/editable";
import { chartsInPackagedFile, type Fork, forkOf } from "@/lib/change/fork";
import { changeRequestSchema, type Intent } from "@/lib/change/intent";
import { takenFileNamesOf } from "@/lib/change/manifest-file";
import { releaseFactsOf } from "@/lib/helm/release-facts";
import { revisionsOf } from "@/lib/helm/revisions";
import { unreadable } from "@/lib/inspect/chart-values";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { isPresent, unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { addonOf } from "@/lib/kube/marks";
import { disabledComponentsOf, type Distribution, distributionOf, manifestsDirOf } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { keyOf, refOf, type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import type { HelmChart } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import type { Call } from "@/lib/server/guard";
import { toYaml } from "@/lib/yaml/write";
import * as z from "zod/mini";
import { changeContextOf } from "./changes";
import { inspectorOf } from "./find";

export interface ForkChoices {
  distribution: Distribution;
  /** Packaged files that hold charts and are in force. */
  live: string[];
  disabled: string[];
  /** Where a disabled chart's packaged file can still be had. */
  whereToFind: string;
}

/** `manifest` is masked unless the download was asked for. */
export type ForkView = Fork & { chart?: SubjectRef };

export async function forkChoices(call: Call): Promise<ForkChoices> {
  const { state } = (await inspectorOf(call)).source;
  const distribution = distributionOf(state.list("Node"), state.list("Addon")) ?? "k3s";
  const isPackaged = (name: string): boolean => isPackagedName(name, distribution);
  return {
    distribution,
    live: unique(state.list("HelmChart").flatMap((chart) => addonOf(chart) ?? []))
      .filter(isPackaged)
      .sort(),
    disabled: unique(state.list("Node").flatMap(disabledComponentsOf)).filter(isPackaged).sort(),
    whereToFind:
      distribution === "rke2"
        ? "RKE2 keeps each packaged file on every server, in /var/lib/rancher/rke2/data/*/charts/."
        : `k3s deletes a disabled file. Take it from ${manifestsDirOf("k3s")} on a server of the same version where it is not disabled.`,
  };
}

/** The charts as they would be after a change that cannot last on the packaged ones. Nothing is written. */
async function withChange(call: Call, charts: HelmChart[], intent: Intent | undefined): Promise<HelmChart[]> {
  if (!intent) return charts;
  const { plan } = await prepare(changeContextOf(call), {
    intent: intent.type === "edit" ? { ...intent, keepOnChart: true } : intent,
    saferPolicy: false,
    rehearsal: false,
  });
  return charts.map(
    (chart) =>
      plan.writes.findLast(({ ref }) => keyOf(ref) === keyOf(subjectRef("HelmChart", chart.metadata)))?.after ?? chart,
  );
}

export async function forkView(call: Call): Promise<ForkView> {
  const { name, pasted, forDownload, change } = await call.body(
    z.object({
      name: z.optional(z.string()),
      pasted: z.optional(z.string()),
      forDownload: z.optional(z.boolean()),
      change: z.optional(changeRequestSchema.shape.intent),
    }),
  );
  const inspector = await inspectorOf(call);
  const { source, evidence } = inspector;
  const { state } = source;
  if (forDownload && !pasted && !source.client) {
    throw new Failure(
      "refused",
      "A snapshot's charts are masked, so a file made from one would not be the real chart.",
      {
        cure: "Open the cluster itself, or paste the packaged file from a server.",
      },
    );
  }
  const live = pasted
    ? []
    : await Promise.all(
        state.find("HelmChart", INDEX.addon(name ?? "")).map((chart) => source.get("HelmChart", refOf(chart))),
      );
  const charts = pasted ? chartsInPackagedFile(pasted) : await withChange(call, live.filter(isPresent), change);
  const [first] = charts.toSorted((a, b) => a.metadata.name.length - b.metadata.name.length);
  if (!first) throw new Failure("not-found", `No packaged file named ${name} holds a chart here.`);

  const newest = charts.flatMap((chart) => revisionsOf(state, chart).slice(0, 1));
  const releases = await Promise.all(newest.map((revision) => evidence.releases.read(revision).catch(unreadable)));
  const fork = forkOf({
    distribution: distributionOf(state.list("Node"), state.list("Addon")) ?? "k3s",
    packagedName: pasted ? first.metadata.name : (name ?? ""),
    charts,
    installed: releases.filter(isPresent).map((release) => releaseFactsOf(release).contents),
    // Where the records are hidden, a live chart must be taken for installed.
    isInstalled: newest.length > 0 || (!pasted && state.gapOf("Secret", refOf(first).namespace) !== undefined),
    takenNames: takenFileNamesOf(state),
  });
  const show = async (chart: HelmChart): Promise<string> => {
    const holders = await secretHoldersOf(inspector, subjectRef("HelmChart", chart.metadata), {
      versions: [{ chart }],
    });
    return toYaml(editableOf(displayOf(chart, subjectMasker(holders))));
  };
  return {
    ...fork,
    manifest: forDownload ? fork.manifest : (await Promise.all(charts.map(show))).join("---\n"),
    chart: pasted ? undefined : subjectRef("HelmChart", first.metadata),
  };
}
