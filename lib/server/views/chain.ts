import type { ServerLocation, State, Verdict } from "@/lib/diagnose/finding";
import type { AnySubject } from "@/lib/diagnose/judge";
import { RULES } from "@/lib/diagnose/registry";
import type { Stage } from "@/lib/diagnose/rule";
import { copiesOfAddon, type Copy } from "@/lib/diagnose/servers/copies";
import { AddonSubject, fileNameOf } from "@/lib/diagnose/subjects/addon";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { hiddenWorkloadKindsOf, missingWorkloadsOf } from "@/lib/diagnose/subjects/chart-wait";
import { helmContainerOf } from "@/lib/diagnose/subjects/run";
import type { Wait } from "@/lib/diagnose/subjects/wait";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { isChart } from "@/lib/inspect/kinds";
import { ADDON_NAMESPACE, inferenceOf } from "@/lib/kube/marks";
import { keyOf, type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { baseNameOf } from "@/lib/manifest/file-name";
import { podStatusOf } from "@/lib/server/rows";

const LINKS = ["File", "HelmChart", "Job", "Pod", "Release", "Workloads"] as const;
type LinkName = (typeof LINKS)[number];

export interface ChainLink {
  name: LinkName;
  /** `ailing`: wrong too, but not the cause. `idle`: not reached yet, or not part of this subject. */
  status: "ok" | "broken" | "ailing" | "waiting" | "unknown" | "idle";
  detail: string;
  /** Another subject that stands for this link. */
  subject?: SubjectRef;
  /** With `--server-files`, the real file. */
  file?: ServerLocation;
}

type Described = Partial<Record<LinkName, Omit<ChainLink, "name">>>;
type StatusOf = (other: SubjectRef | undefined) => ChainLink["status"] | undefined;

const ABSENT = { status: "idle", detail: "None" } as const;
const HIDDEN = { status: "unknown", detail: "Not visible" } as const;
const LINK_OF_STAGE: Record<Stage, LinkName> = {
  server: "File",
  file: "File",
  declaration: "HelmChart",
  pod: "Pod",
  fetch: "Pod",
  apply: "Release",
  release: "Release",
};
const LINK_OF_WAIT: Record<Wait["on"], LinkName> = {
  file: "File",
  deletion: "HelmChart",
  job: "Job",
  pod: "Job",
  node: "Pod",
  start: "Pod",
  helm: "Pod",
  release: "Release",
  workloads: "Workloads",
  api: "Workloads",
  address: "Workloads",
};
const STATUS_OF_STATE = {
  healthy: "ok",
  warning: "ailing",
  stuck: "ailing",
  working: "waiting",
  unknown: "unknown",
} as const;
const SOURCES = {
  inline: "Inline chart",
  oci: "OCI registry",
  url: "Chart URL",
  repo: "Repository",
  "name-only": "No repository",
  none: "No source",
};

/** The line that a finding cites, or else that of the field at fault, or of the object. */
function locate({ world, ref }: AnySubject, addon: SubjectRef, { findings }: Verdict): ServerLocation | undefined {
  const evidence = [...findings, ...(world.verdictOf(addon)?.findings ?? [])].flatMap((finding) => finding.evidence);
  const copies = copiesOfAddon(world.view, addon.name);
  const isInForce = ({ file }: Copy): boolean => file.checksum === world.view.get("Addon", addon)?.spec?.checksum;
  const [copy] = [...copies.filter(isInForce), ...copies];
  const start = copy?.file.objects?.find(({ kind, name }) => kind === ref.kind && name === ref.name)?.line;
  const cited = evidence.find(({ file }) => file)?.file;
  if (!copy || (cited && (!start || !evidence[0]?.field))) return cited;
  const { object, path = [] } = evidence[0]?.field ?? {};
  const key = object && keyOf(object) === keyOf(ref) ? path.slice(0, 2).at(-1) : undefined;
  const end = copy.file.objects?.find(({ line }) => start && line > start)?.line ?? Infinity;
  const lines = start && key ? (copy.file.text?.split("\n").slice(start - 1, end - 1) ?? []) : [];
  const offset = lines.findIndex((line) => line.replace(/^ {0,4}/, "").startsWith(`${key}:`));
  return { server: copy.server.metadata.name, path: copy.file.path, line: start && start + Math.max(0, offset) };
}

function describeFile(own: AnySubject, verdict: Verdict, statusOf: StatusOf): Described["File"] {
  const { world, ref } = own;
  const name = own.addonName();
  if (inferenceOf(own.object)) return HIDDEN;
  if (!name) return { status: "idle", detail: "Made through the API" };
  const subject = subjectRef("Addon", { namespace: ADDON_NAMESPACE, name });
  const addon = world.view.get("Addon", subject);
  const other = addon && keyOf(subject) !== keyOf(ref) ? subject : undefined;
  if (addon && new AddonSubject(addon, world).isFileGone())
    return { status: "idle", detail: `${fileNameOf(addon)} is on no server`, subject: other };
  const file = locate(own, subject, verdict);
  return {
    status: statusOf(other) ?? "ok",
    file,
    detail: file ? `${baseNameOf(file.path)}${file.line ? `:${file.line}` : ""}` : addon ? fileNameOf(addon) : name,
    subject: other,
  };
}

/** Counts pods, as findings do. Where they are all ready and something else is amiss, it names that. */
function describeWorkloads(subject: AnySubject): Described["Workloads"] {
  if (subject.waitingOn("api")) return { status: "ailing", detail: "API not available" };
  if (subject.waitingOn("address")) return { status: "ailing", detail: "No address" };
  const readiness = subject.workloads().map(readinessOf);
  const ready = readiness.reduce((sum, one) => sum + Math.min(one.ready, one.wanted), 0);
  const wanted = readiness.reduce((sum, one) => sum + one.wanted, 0);
  const detail = `${ready} of ${wanted} pods ready`;
  if (ready < wanted) return { status: "ailing", detail };
  if (readiness.some(({ isReady }) => !isReady)) return { status: "ailing", detail: "Rollout unfinished" };
  if (isChart(subject) && subject.waitingOn("workloads") && missingWorkloadsOf(subject).length > 0)
    return { status: "ailing", detail: "One is missing" };
  return readiness.length > 0 ? { status: "ok", detail } : undefined;
}

function describeRun(chart: ChartSubject): Described {
  const { job, pod, newest, isJobComplete, isDeleting } = chart;
  const podStatus = podStatusOf(chart);
  const reason = podStatus === "failing" ? helmContainerOf(pod)?.state?.waiting?.reason : undefined;
  const podDetails = {
    unscheduled: "Not scheduled",
    starting: "Starting",
    running: "Running",
    failing: reason ?? "Failing",
    completed: "Completed",
  };
  return {
    HelmChart: inferenceOf(chart.object)
      ? { status: "unknown", detail: "Inferred from its pod" }
      : { status: "ok", detail: isDeleting ? "Being deleted" : SOURCES[chart.sourceType] },
    Job: job && { status: "ok", detail: isJobComplete ? "Complete" : isDeleting ? "Delete Job" : "Created" },
    Pod: podStatus && {
      status: podStatus === "failing" || podStatus === "unscheduled" ? "ailing" : "ok",
      detail: podDetails[podStatus],
    },
    Release: newest && {
      status: newest.status === "deployed" ? "ok" : newest.status === "failed" ? "ailing" : "waiting",
      detail: `${newest.status}, revision ${newest.number}`,
    },
  };
}

/** The links at which finding nothing proves nothing. */
function hiddenLinksOf(chart: ChartSubject): Partial<Record<LinkName, boolean>> {
  const { world, ref, recordsGap } = chart;
  return {
    Job: Boolean(world.view.gapOf("Job", ref.namespace)),
    Pod: Boolean(world.view.gapOf("Pod", ref.namespace)),
    Release: Boolean(recordsGap),
    Workloads: hiddenWorkloadKindsOf(chart).length > 0,
  };
}

function describeCharts(subject: AnySubject, statusOf: StatusOf): Described["HelmChart"] {
  const charts = subject.charts().map(({ metadata }) => subjectRef("HelmChart", metadata));
  const [first] = charts;
  const names = charts.map(({ name }) => name);
  return first && { status: statusOf(first) ?? "idle", detail: listOf(names, 2), subject: first };
}

function brokenLinkOf(subject: AnySubject, verdict: Verdict): LinkName | undefined {
  const wait = subject.waitingOn();
  const waitsAt = wait && LINK_OF_WAIT[wait.on];
  const stage =
    verdict.state === "stuck" ? RULES.find(({ code }) => code === verdict.findings[0]?.code)?.stage : undefined;
  if (!stage) return waitsAt;
  // Some causes can stop more than one link.
  const followsWait = stage === "pod" || (stage === "release" && waitsAt === "Workloads");
  return (followsWait && waitsAt) || LINK_OF_STAGE[stage];
}

/** The fixed chain from file to workloads, with the first broken link marked. */
export function chainOf(
  subject: AnySubject,
  verdict: Verdict,
  stateOf: (other: SubjectRef) => State | undefined,
): ChainLink[] {
  const statusOf: StatusOf = (other) => {
    const state = other && stateOf(other);
    return state && STATUS_OF_STATE[state];
  };
  const described: Described = {
    File: describeFile(subject, verdict, statusOf),
    ...(isChart(subject) ? describeRun(subject) : { HelmChart: describeCharts(subject, statusOf) }),
    Workloads: describeWorkloads(subject),
  };
  const hidden = isChart(subject) ? hiddenLinksOf(subject) : {};
  const broken = brokenLinkOf(subject, verdict);
  const status = verdict.state === "stuck" ? "broken" : verdict.state === "working" ? "waiting" : "unknown";
  return LINKS.map((name) => ({
    name,
    ...(described[name] ?? (hidden[name] ? HIDDEN : ABSENT)),
    ...(name === broken && { status }),
  }));
}
