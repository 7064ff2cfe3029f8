import { messageOf } from "@/lib/kube/failure";
import { inferenceOf } from "@/lib/kube/marks";
import { describeRef, keyOf, refOf, type SubjectRef } from "@/lib/kube/refs";
import type { StateTypes } from "@/lib/kube/state";
import type { SubjectKind } from "@/lib/kube/subject-kinds";
import type { Detection, Finding, Severity, State, Verdict } from "./finding";
import { RULES } from "./registry";
import { codeOf } from "./rule";
import { LINT_RULES } from "./servers/lint-rules";
import { AddonSubject } from "./subjects/addon";
import { ChartSubject } from "./subjects/chart";
import { ConfigSubject } from "./subjects/config";
import { ServerSubject } from "./subjects/server";
import { type Inputs, World } from "./world";

export type AnySubject = AddonSubject | ChartSubject | ConfigSubject | ServerSubject;

const SUBJECT_CLASSES: { [K in SubjectKind]: new (object: StateTypes[K], world: World) => AnySubject } = {
  Addon: AddonSubject,
  HelmChart: ChartSubject,
  HelmChartConfig: ConfigSubject,
  Server: ServerSubject,
};

function subjectOf<K extends SubjectKind>(kind: K, object: StateTypes[K], world: World): AnySubject {
  return new SUBJECT_CLASSES[kind](object, world);
}

export interface Judgement {
  verdict: Verdict;
  /** Absent if the objects were too damaged to join. */
  subject?: AnySubject;
}

const ALL_RULES = [...RULES, ...LINT_RULES];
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
    const subject = subjectOf(ref.kind, object, world);
    const damaged = [...subject.parts(), ...subject.workloads()].find((one) => one?.facts?.isDamaged);
    if (damaged) throw new Error(`the fields of ${describeRef(refOf(damaged))} have the wrong types`);
    return { subject, verdict: verdictOf(subject, inputs) };
  } catch (error) {
    // One malformed object must not take the other verdicts with it.
    const activity = `Its objects could not be understood: ${messageOf(error)}.`;
    return { verdict: { ...ref, state: "unknown", findings: [], activity, unchecked: [activity] } };
  }
}

interface Checked {
  findings: Finding[];
  /** What the root cause waits for, if it will clear by itself. */
  awaits?: string;
  /** Says which rule threw. */
  ruleError?: string;
}

function checkAll(subject: AnySubject, inputs: Inputs): Checked {
  const findings: Finding[] = [];
  const checked: Checked = { findings };
  // No fix can be planned from a guess, and no editor opens on one.
  const isInferred = inferenceOf(subject.object) !== undefined;
  for (const rule of ALL_RULES) {
    const { severity, meaning } = rule;
    const code = codeOf(rule);
    const hasCause = findings.some((one) => one.severity === "error");
    if (severity === "error" && (checked.awaits || (hasCause && subject.hasOneCause && !rule.followsCause))) continue;
    try {
      const detection = subject.check(rule, findings);
      if (!detection) continue;
      const {
        why = meaning,
        steps = [],
        fixes = [],
        awaits = workingBlockerOf(subject, detection),
        ...rest
      } = detection;
      if (severity === "error" && !hasCause && awaits && subject.triesAgain()) checked.awaits = awaits;
      else
        findings.push({
          code,
          severity,
          ...rest,
          why,
          steps: steps.map((step) => (isInferred && step.tool === "editor" ? { ...step, tool: undefined } : step)),
          fixes: isInferred ? [] : fixes,
          cycle: cycleOf(subject, detection.blockedBy),
        });
    } catch (error) {
      inputs.onRuleError?.(code, error);
      checked.ruleError = `The check for ${code} could not be made: ${messageOf(error)}.`;
      subject.world.unchecked.add(checked.ruleError);
    }
  }
  findings.sort((a, b) => SEVERITY_ORDER.indexOf(a.severity) - SEVERITY_ORDER.indexOf(b.severity));
  return checked;
}

/** A subject that waits only for a working one is working too, and no longer than that one. */
function workingBlockerOf({ world }: AnySubject, { blockedBy }: Detection): string | undefined {
  return blockedBy && world.verdictOf(blockedBy)?.state === "working" ? describeRef(blockedBy) : undefined;
}

function cycleOf({ ref, world }: AnySubject, blocker: SubjectRef | undefined): SubjectRef[] | undefined {
  const ring = [ref];
  for (let next = blocker; next && ring.length <= MAX_CHAIN; next = world.verdictOf(next)?.findings[0]?.blockedBy) {
    if (keyOf(next) === keyOf(ref)) return ring;
    ring.push(next);
  }
  return undefined;
}

function verdictOf(subject: AnySubject, inputs: Inputs): Verdict {
  const { findings, awaits, ruleError } = checkAll(subject, inputs);
  const conclude = (state: State, activity?: string): Verdict => ({
    ...subject.ref,
    state,
    findings,
    activity,
    unchecked: [...subject.world.unchecked],
  });
  const worst = findings[0]?.severity;
  if (worst === "error") return conclude("stuck");
  if (ruleError) return conclude("unknown", ruleError);
  if (awaits) return conclude("working", `Waiting for ${awaits}.`);

  const wait = subject.wait();
  // A wait that is overdue and that no rule claimed lacks the evidence to say why.
  if (wait === "hidden" || wait?.isBlind || subject.overdueOn())
    return conclude("unknown", subject.world.firstGap ?? [...subject.world.unchecked][0]);
  if (wait) return conclude("working", `Waiting for ${wait.what}.`);
  return conclude(worst === "warning" ? "warning" : "healthy");
}
