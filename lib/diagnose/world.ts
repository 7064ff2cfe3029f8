import type { Kind } from "@/lib/kube/kinds";
import type { SubjectRef } from "@/lib/kube/refs";
import type { ClusterView } from "@/lib/kube/state";
import type { Verdict } from "./finding";
import type { Answer, EvidenceReader, Fetched, Want } from "./wants";

/** All that a verdict depends on. */
export interface Inputs {
  view: ClusterView;
  now: number;
  evidence: EvidenceReader;
  /** Told of each time at which the verdict could change with nothing else changing. */
  onDeadline?(time: number): void;
  /** Told of a rule that threw, which is a bug in Refloat. */
  onRuleError?(code: string, error: unknown): void;
}

const WANT_NAMES: Partial<Record<Want["type"], string>> = {
  output: "A container's log",
  defaults: "The chart's values",
};

/** What rules see while one subject is judged. It notes what they could not see. */
export class World {
  readonly view: ClusterView;
  readonly now: number;
  readonly unchecked = new Set<string>();
  /** The first kind that could not be seen. It is often why something else could not be read. */
  firstGap?: string;

  constructor(
    private readonly inputs: Inputs,
    /** Undefined for a subject that does not exist, or whose verdict is waiting for this one. */
    readonly verdictOf: (subject: SubjectRef) => Verdict | undefined,
  ) {
    this.view = inputs.view;
    this.now = inputs.now;
  }

  isWithin(span: number, since: number): boolean {
    if (this.now >= since + span) return false;
    this.inputs.onDeadline?.(since + span);
    return true;
  }

  /** Changes once per period, for evidence that nothing watched would outdate. */
  period(span: number): number {
    const period = Math.floor(this.now / span);
    this.inputs.onDeadline?.((period + 1) * span);
    return period;
  }

  /** Undefined while it is on its way or cannot be had. */
  fetch<Wanted extends Want>(want: Wanted): Answer[Wanted["type"]] | undefined {
    const fetched = this.inputs.evidence(want);
    if (fetched.status === "ready") return fetched.value;
    const name =
      "kind" in want
        ? `The ${want.kind}${want.type === "objects" ? "s" : ""}`
        : (WANT_NAMES[want.type] ?? `The ${want.type}`);
    this.unchecked.add(
      fetched.status === "pending" ? `${name}: still being read.` : `${name} could not be read. ${fetched.reason}`,
    );
    return undefined;
  }

  /** Like `fetch`, for a caller that deals with a failure itself. */
  peek<Wanted extends Want>(want: Wanted): Fetched<Answer[Wanted["type"]]> {
    return this.inputs.evidence(want);
  }

  isDamaged(want: Want): boolean {
    const fetched = this.peek(want);
    return fetched.status === "failed" && fetched.isDamaged === true;
  }

  canSee(kind: Kind, namespace?: string): boolean {
    const gap = this.view.gapOf(kind, namespace);
    if (gap) this.unchecked.add(gap);
    this.firstGap ??= gap;
    return !gap;
  }
}
