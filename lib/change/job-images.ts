import { isImageOlder } from "@/lib/helm/controller";
import { isChart } from "@/lib/inspect/kinds";
import { imageOfJob } from "@/lib/diagnose/subjects/run";
import type { Inspector } from "@/lib/inspect/inspector";
import { firstOf } from "@/lib/kube/collections";
import { type Distribution, distributionOf, flagValues, isServer, nodeArgsOf } from "@/lib/kube/nodes";
import type { NamespacedName } from "@/lib/kube/refs";

export interface JobImageRow extends NamespacedName {
  image?: string;
  /** The setting that decides it. */
  reason: "spec.jobImage" | "helm-controller-arg" | "--helm-job-image" | "system-default-registry" | "built in";
  isTooOld: boolean;
  /** It provides the network or DNS. */
  isVital: boolean;
  release?: string;
  isReleaseHidden: boolean;
}

export interface JobImages {
  rows: JobImageRow[];
  /** What a chart gets without an override, if any Job shows it. */
  expected?: string;
  distribution: Distribution;
}

export function expectedJobImageOf(inspector: Inspector): JobImages["expected"] {
  return firstOf(inspector.all(), ({ subject }) =>
    isChart(subject) && !subject.isIgnored && !subject.spec.jobImage ? imageOfJob(subject.job) : undefined,
  );
}

/** Which image each chart's Job uses, and why. */
export function jobImagesOf(inspector: Inspector): JobImages {
  const { state } = inspector.source;
  const charts = inspector.all().flatMap(({ subject }) => (isChart(subject) && !subject.isIgnored ? [subject] : []));
  const args = state.list("Node").filter(isServer).flatMap(nodeArgsOf);
  const expected = expectedJobImageOf(inspector);
  const settings: [JobImageRow["reason"], boolean][] = [
    ["helm-controller-arg", flagValues(args, "helm-controller-arg").some((arg) => arg.includes("default-job-image="))],
    ["--helm-job-image", flagValues(args, "helm-job-image").length > 0],
    ["system-default-registry", flagValues(args, "system-default-registry").length > 0],
  ];
  const clusterReason = settings.find(([, isSet]) => isSet)?.[0] ?? "built in";

  const rows = charts.map((chart): JobImageRow => {
    const { jobImage } = chart.spec;
    const image = jobImage || (imageOfJob(chart.job) ?? expected);
    const { repairsRelease, labelsRelease } = chart.controller();
    return {
      namespace: chart.ref.namespace,
      name: chart.ref.name,
      image,
      reason: jobImage ? "spec.jobImage" : clusterReason,
      isTooOld: (repairsRelease && !labelsRelease) || Boolean(jobImage && expected && isImageOlder(jobImage, expected)),
      isVital: chart.roles().length > 0,
      release: chart.newest?.status,
      isReleaseHidden: Boolean(chart.recordsGap),
    };
  });
  return {
    rows: rows.sort((a, b) => a.name.localeCompare(b.name)),
    expected,
    distribution: distributionOf(state.list("Node"), state.list("Addon")) ?? "k3s",
  };
}
