import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import type { World } from "@/lib/diagnose/world";
import { once } from "@/lib/kube/collections";
import { addonOf } from "@/lib/kube/marks";
import { type Distribution, distributionOf } from "@/lib/kube/nodes";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import type { StateTypes } from "@/lib/kube/state";
import type { SubjectKind } from "@/lib/kube/subject-kinds";
import type { HelmChart, KubeObject, Workload } from "@/lib/kube/types";
import type { Wait } from "./wait";

/** What gets a verdict, joined with the objects that tell how it fares. Joins happen on first use. */
export abstract class Subject<K extends SubjectKind = SubjectKind> {
  readonly ref: SubjectRef<K>;
  /** It is a chain, so errors after the first are only its symptoms. */
  readonly hasOneCause: boolean = true;

  constructor(
    kind: K,
    readonly object: StateTypes[K],
    readonly world: World,
  ) {
    this.ref = subjectRef(kind, object.metadata);
  }

  /** The first link that has not delivered. "hidden" if the evidence cannot be seen, and undefined if all have. */
  readonly wait = once(() => this.findWait());

  readonly distribution = once(
    (): Distribution =>
      distributionOf(this.world.view.list("Node")) ?? distributionOf([], this.world.view.list("Addon")) ?? "k3s",
  );

  /** The index under which its objects are found. */
  abstract readonly index: string;
  /** Runs the rule's function for this kind of subject, if it has one. */
  abstract check(rule: Rule, earlier: readonly Finding[]): Outcome;
  /** The HelmCharts that it is, applies or configures. */
  abstract charts(): HelmChart[];
  abstract workloads(): Workload[];
  protected abstract findWait(): Wait | "hidden" | undefined;

  /** The name of the Addon whose file defines it. */
  addonName(): string | undefined {
    return addonOf(this.object);
  }

  /** All that the verdict is read from, besides its workloads. */
  parts(): (KubeObject | undefined)[] {
    return [this.object];
  }

  /** Whether another try will come by itself, and lose nothing. */
  triesAgain(): boolean {
    return true;
  }

  waitingOn(...links: Wait["on"][]): Wait | undefined {
    const wait = this.wait();
    return typeof wait === "object" && (links.length === 0 || links.includes(wait.on)) ? wait : undefined;
  }

  overdueOn(...links: Wait["on"][]): Wait | undefined {
    const wait = this.waitingOn(...links);
    return wait && !this.world.isWithin(wait.limit, wait.since) ? wait : undefined;
  }
}
