import type { AnySubject, Judgement } from "@/lib/diagnose/judge";
import { type PullCause, type PullFailure, pullFailureOf } from "@/lib/diagnose/pulls";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { imageOfJob } from "@/lib/diagnose/subjects/run";
import { hookPodsOf, readinessOf, stubOf, unreadyPodsOf } from "@/lib/diagnose/subjects/workloads";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { maskerOf } from "@/lib/inspect/secrets";
import { isPresent, unique, uniqueBy } from "@/lib/kube/collections";
import { fullImageName } from "@/lib/kube/image";
import type { SubjectRef } from "@/lib/kube/refs";
import { SUBJECTS } from "@/lib/kube/subject-kinds";
import { plainText } from "@/lib/kube/text";
import type { Pod } from "@/lib/kube/types";
import { hostInPullError } from "@/lib/site/registries/form";

export interface ImageUse {
  image: string;
  /** `inferred` is named in an argument, a variable or a ConfigMap, for pods that start later. */
  use: "job" | "workload" | "sandbox" | "inferred";
}

export interface FailedPull {
  image: string;
  cause: PullCause;
  /** The host and port that was being asked. */
  host?: string;
  /** The node's own words. */
  message: string;
}

export interface OutsideChart {
  subject: SubjectRef;
  address: string;
  version?: string;
  /** Why the download fails, if it does. */
  problem?: string;
}

/** What one subject needs from outside the cluster. All of it is masked. */
export interface Needs {
  subject: SubjectRef;
  images: ImageUse[];
  pulls: FailedPull[];
  chart?: OutsideChart;
  /** It has no release that could be read, so it may need more images. */
  isPartial: boolean;
}

const DOWNLOAD_FAULT = /^(?:repo-|cluster-dns-down|chart-not-found|version-not-found)/;
/** The server's own static folder, or a Service. */
const INSIDE_CLUSTER = /^\w+:\/\/(?:%\{KUBERNETES_API\}%|[^/]+\.svc(?:\.cluster\.local)?(?:[:/]|$))/;

/** A judgement is replaced whenever anything that it read changes, so it is a safe key. */
const known = new WeakMap<Judgement, Needs>();

/** Those that the verdict has read already. */
function allHookPodsOf({ world, release, releaseFacts }: ChartSubject): Pod[] {
  return (releaseFacts()?.hooks ?? []).flatMap((hook) => hookPodsOf(world, stubOf(hook, release)) ?? []);
}

function failingPullsOf(subject: AnySubject): PullFailure[] {
  const unready = subject.workloads().filter((workload) => !readinessOf(workload).isReady);
  const pods = [
    ...(isChart(subject) && !subject.isJobComplete ? [subject.pod, ...allHookPodsOf(subject)] : []),
    ...unready.flatMap((workload) => unreadyPodsOf(subject.world, workload) ?? []),
  ];
  const pulls = pods.filter(isPresent).flatMap((pod) => pullFailureOf(subject.world, pod) ?? []);
  return uniqueBy(pulls, ({ image, cause }) => `${image} ${cause}`);
}

function workloadImagesOf(subject: AnySubject): string[] {
  const containers = subject.workloads().flatMap(({ spec }) => {
    const { initContainers = [], containers = [] } = spec?.template?.spec ?? {};
    return [...initContainers, ...containers];
  });
  const released = isChart(subject) ? (subject.releaseFacts()?.images ?? []) : [];
  return unique([...containers.map(({ image }) => image), ...released].filter(isPresent));
}

function outsideAddressOf({ sourceType, spec: { repo = "", chart = "" } }: ChartSubject): string | undefined {
  if (sourceType === "inline" || sourceType === "none") return undefined;
  // Older job images add the public "stable" repository by themselves.
  if (sourceType === "name-only") return chart.startsWith("stable/") ? chart : undefined;
  if (INSIDE_CLUSTER.test(sourceType === "repo" ? repo : chart)) return undefined;
  return sourceType === "repo" ? `${chart} from ${repo}` : chart;
}

function findNeeds(inspector: Inspector, subject: AnySubject, { findings }: Judgement["verdict"]): Needs {
  const masker = maskerOf(inspector, subject.ref);
  const clean = (text: string): string => masker.text(plainText(text));
  const chart = isChart(subject) && !subject.isIgnored ? subject : undefined;
  const pulls = failingPullsOf(subject);
  const jobImage = chart && (chart.spec.jobImage || imageOfJob(chart.job));
  const inferred = (isChart(subject) && subject.releaseFacts()?.inferredImages) || [];
  const uses: ImageUse[] = [
    ...(jobImage ? [{ image: jobImage, use: "job" as const }] : []),
    ...workloadImagesOf(subject).map((image) => ({ image, use: "workload" as const })),
    // A webhook may have given the pod another image than its template has.
    ...pulls.map(({ image, isSandbox }) => ({ image, use: isSandbox ? ("sandbox" as const) : ("workload" as const) })),
    // A guess that the masker would hide is a secret of the same form.
    ...inferred.filter((image) => clean(image) === image).map((image) => ({ image, use: "inferred" as const })),
  ];
  const address = chart && !chart.isDeleting && outsideAddressOf(chart);
  const fault = findings.find(({ code }) => DOWNLOAD_FAULT.test(code));
  return {
    subject: subject.ref,
    images: uniqueBy(
      uses.map(({ image, use }) => ({ image: clean(fullImageName(image)), use })),
      ({ image }) => image,
    ),
    pulls: pulls.map((pull) => ({
      image: clean(fullImageName(pull.image)),
      cause: pull.cause,
      host: hostInPullError(clean(pull.evidence.text)),
      message: clean(pull.evidence.text),
    })),
    chart: address
      ? {
          subject: subject.ref,
          address: clean(address),
          version: chart.spec.version && clean(chart.spec.version),
          problem: fault && clean(fault.summary),
        }
      : undefined,
    isPartial: chart !== undefined && !chart.isDeleting && !chart.releaseFacts(),
  };
}

export function needsOf(inspector: Inspector, judgement: Judgement): Needs | undefined {
  const { subject, verdict } = judgement;
  if (!subject || !SUBJECTS[subject.ref.kind].hasPods) return undefined;
  if (!known.has(judgement)) known.set(judgement, findNeeds(inspector, subject, verdict));
  return known.get(judgement);
}
