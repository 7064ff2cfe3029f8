import { messageOfEvent } from "@/lib/diagnose/evidence";
import type { AnySubject } from "@/lib/diagnose/judge";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { imageOfJob } from "@/lib/diagnose/subjects/run";
import { type Readiness, readinessOf } from "@/lib/diagnose/subjects/workloads";
import type { Hook } from "@/lib/helm/release-facts";
import { isChart } from "@/lib/inspect/kinds";
import { relatedEventsOf } from "@/lib/inspect/related";
import { type Report, reportOf } from "@/lib/inspect/report";
import { maskerOf } from "@/lib/inspect/secrets";
import { isPresent, unique } from "@/lib/kube/collections";
import { isApiSubjectKind } from "@/lib/kube/kinds";
import { addonOf, inferenceOf, isUnmanaged } from "@/lib/kube/marks";
import { DISTRIBUTION_NAMES } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { keyOf, type ObjectRef, refOf, type SubjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { type SubjectKind, SUBJECTS } from "@/lib/kube/subject-kinds";
import { listOf, plainText } from "@/lib/kube/text";
import { createdAt, eventTime, timeOf } from "@/lib/kube/time";
import type { Call } from "@/lib/server/guard";
import { type ChainLink, chainOf } from "./chain";
import { findSubject } from "./find";

export interface TimelineEntry {
  time: number;
  /** `Event`, `Job` or `Release`. */
  type: string;
  about: string;
  title: string;
  text?: string;
  count?: number;
  isWarning: boolean;
}

export interface SubjectView {
  report: Report;
  chain: ChainLink[];
  /** Label and value, for a glance. */
  facts: [string, string][];
  /** Newest first. */
  timeline: TimelineEntry[];
  workloads: (ObjectRef & Readiness)[];
  hooks: Hook[];
  /** Its HelmChartConfig, or its HelmChart. */
  partner?: SubjectRef;
  chart?: { isManaged: boolean; isDeleting: boolean; isPackaged: boolean; hasRelease: boolean; isInferred: boolean };
}

const MAX_TIMELINE = 300;

type Facts = [label: string, value: string | undefined][];

function chartFactsOf(chart: ChartSubject): Facts {
  const { spec, sourceType, release, policy, config } = chart;
  const contents = chart.object.facts?.archive?.contents;
  const inline = contents ? `${contents.name} ${contents.version}, inline` : "inline";
  return [
    ["Chart", sourceType === "inline" ? inline : [spec.chart, spec.version].filter(isPresent).join(" ")],
    ["Repository", sourceType === "inline" ? undefined : spec.repo],
    ["Installs into", release.namespace],
    ["Bootstrap", spec.bootstrap ? "yes" : "no"],
    ["Failure policy", `${policy}${config?.spec?.failurePolicy ? ", from its config" : ""}`],
    ["Job image", imageOfJob(chart.job) ?? spec.jobImage],
  ];
}

const FACTS: { [K in SubjectKind]: (subject: Extract<AnySubject, { ref: { kind: K } }>) => Facts } = {
  HelmChart: chartFactsOf,
  HelmChartConfig: () => [],
  Addon: (addon) => [
    ["File", addon.object.spec?.source],
    ["Read on", listOf(unique(addon.copies().map(({ server }) => server.metadata.name)))],
  ],
  Server: ({ object }) => [
    ["Read from", object.where],
    ["Distribution", object.distribution && DISTRIBUTION_NAMES[object.distribution]],
    ["Manifests", object.manifestsDir],
  ],
};

function runEntriesOf(chart: ChartSubject): TimelineEntry[] {
  const jobs = chart.world.view.find("Job", INDEX.chart(chart.ref)).flatMap((job): TimelineEntry[] => {
    const entry = { type: "Job", about: job.metadata.name, isWarning: false };
    const completedAt = timeOf(job.status?.completionTime);
    return [
      { ...entry, time: createdAt(job), title: "Created" },
      ...(completedAt ? [{ ...entry, time: completedAt, title: "Completed" }] : []),
    ];
  });
  const revisions = chart.revisions.map(({ number, status, createdAt: time }) => ({
    time,
    type: "Release",
    about: `revision ${number}`,
    title: status,
    text: number === chart.newest?.number ? chart.releaseFacts()?.description : undefined,
    isWarning: status === "failed",
  }));
  return [...jobs, ...revisions];
}

function timelineOf(subject: AnySubject): TimelineEntry[] {
  const events = relatedEventsOf(subject).map((event) => ({
    time: eventTime(event),
    type: "Event",
    about: `${event.involvedObject?.kind} ${event.involvedObject?.name}`,
    title: event.reason ?? "",
    text: messageOfEvent(event),
    count: event.series?.count ?? event.count,
    isWarning: event.type === "Warning",
  }));
  return [...events, ...(isChart(subject) ? runEntriesOf(subject) : [])]
    .sort((a, b) => a.time - b.time)
    .reverse()
    .slice(0, MAX_TIMELINE);
}

export async function subjectView(call: Call): Promise<SubjectView> {
  const { inspector, ref, judgement } = await findSubject(call);
  const { subject, verdict } = judgement;
  const report = reportOf(inspector, judgement);
  if (!subject) return { report, chain: [], facts: [], timeline: [], workloads: [], hooks: [] };

  const { text } = maskerOf(inspector, ref);
  const chart = isChart(subject) ? subject : undefined;
  const facts = (FACTS[ref.kind] as (subject: AnySubject) => Facts)(subject);
  const partnerKind = SUBJECTS[ref.kind].partner;
  const partner = partnerKind && { ...ref, kind: partnerKind };
  return {
    report,
    chain: isApiSubjectKind(ref.kind)
      ? chainOf(subject, verdict, (other) => inspector.get(keyOf(other))?.verdict.state)
      : [],
    facts: facts.flatMap(([label, value]): [string, string][] => (value ? [[label, text(plainText(value))]] : [])),
    timeline: timelineOf(subject).map((entry) => ({ ...entry, text: entry.text && text(plainText(entry.text)) })),
    workloads: subject.workloads().map((workload) => ({ ...refOf(workload), ...readinessOf(workload) })),
    hooks: chart?.releaseFacts()?.hooks ?? [],
    partner: partner && inspector.source.state.get(partner.kind, partner) ? partner : undefined,
    chart: chart && {
      isManaged: !isUnmanaged(chart.object) && chart.sourceType !== "none",
      isDeleting: chart.isDeleting,
      isPackaged: isPackagedName(addonOf(chart.object) ?? ""),
      hasRelease: Boolean(chart.newest),
      isInferred: Boolean(inferenceOf(chart.object)),
    },
  };
}
