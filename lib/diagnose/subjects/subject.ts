import type { World } from "@/lib/diagnose/world";
import { once } from "@/lib/kube/collections";
import type { SubjectKind } from "@/lib/kube/kinds";
import { type Distribution, distributionOf } from "@/lib/kube/nodes";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import type { KubeObject, Workload } from "@/lib/kube/types";
import type { Wait } from "./wait";

/** An Addon, HelmChart or HelmChartConfig, joined with the objects that tell how it fares. Joins happen on first use. */
export abstract class Subject<Own extends KubeObject = KubeObject> {
  readonly ref: SubjectRef;

  constructor(
    kind: SubjectKind,
    readonly object: Own,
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
  abstract workloads(): Workload[];
  protected abstract findWait(): Wait | "hidden" | undefined;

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
