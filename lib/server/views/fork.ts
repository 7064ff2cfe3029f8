import { chartChangeOf } from "@/lib/change/change";
import { displayOf } from "@/lib/change/diff";
import { editableOf } from "@/lib/change/editable";
import { type Fork, forkFor, WAITING_ENDING } from "@/lib/change/fork";
import { changeRequestSchema } from "@/lib/change/intent";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { addonOf } from "@/lib/kube/marks";
import { disabledComponentsOf, type Distribution, distributionOf, manifestsDirOf } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";
import { baseNameOf } from "@/lib/manifest/file-name";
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
  /** The names of forks that are on the servers, and not yet in force. */
  waiting: string[];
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
    waiting: unique(state.list("Server").flatMap(({ manifests = [] }) => manifests.map(({ path }) => baseNameOf(path))))
      .filter((name) => name.endsWith(`.yaml${WAITING_ENDING}`))
      .map((name) => name.slice(0, -WAITING_ENDING.length)),
    whereToFind:
      distribution === "rke2"
        ? "RKE2 keeps each packaged file on every server, in /var/lib/rancher/rke2/data/*/charts/."
        : `k3s deletes a disabled file. Take it from ${manifestsDirOf("k3s")} on a server of the same version where it is not disabled.`,
  };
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
  if (forDownload && !pasted && !inspector.source.client) {
    throw new Failure(
      "refused",
      "A snapshot's charts are masked, so a file made from one would not be the real chart.",
      {
        cure: "Open the cluster itself, or paste the packaged file from a server.",
      },
    );
  }
  const { fork, charts, first } = await forkFor(
    inspector,
    { name, pasted },
    change ? await chartChangeOf(changeContextOf(call), change) : (chart) => chart,
  );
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
