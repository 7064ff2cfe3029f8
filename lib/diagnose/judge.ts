import { messageOf } from "@/lib/kube/failure";
import { describeRef, keyOf, refOf, type SubjectRef } from "@/lib/kube/refs";
import type { Detection, Finding, Severity, State, Verdict } from "./finding";
import { RULES } from "./registry";
import type { Rule } from "./rule";
import { AddonSubject } from "./subjects/addon";
import { ChartSubject } from "./subjects/chart";
import { ConfigSubject } from "./subjects/config";
import { type Inputs, World } from "./world";

export type AnySubject = AddonSubject | ChartSubject | ConfigSubject;

export interface Judgement {
  verdict: Verdict;
  /** Absent if the objects were too damaged to join. */
  subject?: AnySubject;
}

const SEVERITY_ORDER: Severity[] = ["error", "warning", "info"];
/** Real chains of blockers are two or three long. */
const MAX_CHAIN = 6;

/** Judges one subject; undefined if it does not exist. `waiting` holds the subjects whose verdicts asked for this one. */
export function judge(ref: SubjectRef, inputs: Inputs, waiting: readonly string[] = []): Judgement | undefined {
  const object = inputs.view.get(ref.kind, ref);
  if (!object) return undefined;
  const chain = [...waiting, keyOf(ref)];
  const others = new Map<string, Verdict | undefined>();
  const world = new World(inputs, (other) => {
    const key = keyOf(other);
    if (chain.includes(key) || chain.length > MAX_CHAIN) return undefined;
    if (!others.has(key)) others.set(key, judge(other, inputs, chain)?.verdict);
    return others.get(key);
  });
  try {
    const Subject = { Addon: AddonSubject, HelmChart: ChartSubject, HelmChartConfig: ConfigSubject }[ref.kind];
    const subject = new Subject(object, world);
    const run = subject instanceof ChartSubject ? [subject.job, subject.pod] : [];
    const damaged = [object, ...run, ...subject.workloads()].find((one) => one?.facts?.isDamaged);
    if (damaged) throw new Error(`the fields of ${describeRef(refOf(damaged))} have the wrong types`);
    return { subject, verdict: verdictOf(subject) };
  } catch (error) {
    // One malformed object must not take the other verdicts with it.
    const activity = `Its objects could not be understood: ${messageOf(error)}.`;
    return { verdict: { ...ref, state: "unknown", findings: [], activity, unchecked: [activity] } };
  }
}

function check(rule: Rule, subject: AnySubject, earlier: readonly Finding[]): Detection | undefined | false {
  if (subject instanceof ChartSubject) return rule.chart?.(subject, earlier);
  return subject instanceof AddonSubject ? rule.addon?.(subject, earlier) : rule.config?.(subject, earlier);
}

function findingsOf(subject: AnySubject): Finding[] {
  const findings: Finding[] = [];
  for (const rule of RULES) {
    const { code, severity, meaning } = rule;
    if (severity === "error" && !rule.followsCause && findings.some((one) => one.severity === "error")) continue;
    const detection = check(rule, subject, findings);
    if (!detection) continue;
    const { why = meaning, steps = [], fixes = [] } = detection;
    findings.push({ code, severity, ...detection, why, steps, fixes, cycle: cycleOf(subject, detection.blockedBy) });
  }
  return findings.sort((a, b) => SEVERITY_ORDER.indexOf(a.severity) - SEVERITY_ORDER.indexOf(b.severity));
}

function cycleOf({ ref, world }: AnySubject, blocker: SubjectRef | undefined): SubjectRef[] | undefined {
  const ring = [ref];
  for (let next = blocker; next && ring.length <= MAX_CHAIN; next = world.verdictOf(next)?.findings[0]?.blockedBy) {
    if (keyOf(next) === keyOf(ref)) return ring;
    ring.push(next);
  }
  return undefined;
}

function verdictOf(subject: AnySubject): Verdict {
  const findings = findingsOf(subject);
  const conclude = (state: State, activity?: string): Verdict => ({
    ...subject.ref,
    state,
    findings,
    activity,
    unchecked: [...subject.world.unchecked],
  });
  const worst = findings[0]?.severity;
  if (worst === "error") return conclude("stuck");

  const wait = subject.wait();
  // A wait that is overdue and that no rule claimed lacks the evidence to say why.
  if (wait === "hidden" || wait?.isBlind || subject.overdueOn())
    return conclude("unknown", subject.world.firstGap ?? [...subject.world.unchecked][0]);
  if (wait) return conclude("working", `Waiting for ${wait.what}.`);
  return conclude(worst === "warning" ? "warning" : "healthy");
}
