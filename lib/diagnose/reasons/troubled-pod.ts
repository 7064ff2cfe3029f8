import { eventsAbout } from "@/lib/diagnose/evidence";
import { type Fit, fitOf } from "@/lib/diagnose/placement";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { isAwaited, revisionOf } from "@/lib/diagnose/subjects/workloads";
import type { World } from "@/lib/diagnose/world";
import { once } from "@/lib/kube/collections";
import { containersOf } from "@/lib/kube/fit";
import { refOf } from "@/lib/kube/refs";
import { createdAt } from "@/lib/kube/time";
import type { Container, ContainerStatus, KubeEvent, KubeNode, Pod, Workload } from "@/lib/kube/types";

/** What reasons look at. */

export interface PodOwner {
  subject: Subject;
  role: "workload" | "hook" | "install";
  /** A workload, a Job, or a hook that is a bare pod. */
  object: Workload;
  /** All of its pods, newest first. */
  pods: Pod[];
  /** Its rollout or run has outlasted its deadline. */
  isOverdue: boolean;
}

export interface PodContainer {
  spec: Container;
  status: ContainerStatus;
  isInit: boolean;
  /** "its container web", or "its init container setup". */
  title: string;
}

export class TroubledPod {
  readonly subject: Subject;
  readonly world: World;
  readonly namespace: string;
  /** For people: the node's name, or words that stand for it. */
  readonly nodeName: string;

  constructor(
    readonly owner: PodOwner,
    readonly object: Pod,
  ) {
    this.subject = owner.subject;
    this.world = owner.subject.world;
    this.namespace = refOf(object).namespace;
    this.nodeName = object.spec?.nodeName ?? "the node";
  }

  get isYoung(): boolean {
    return this.world.isWithin(PATIENCE, createdAt(this.object));
  }

  /** Undefined once the pod has a node. */
  readonly fit = once((): Fit | undefined => fitOf(this.world, this.object));
  /** Oldest first. */
  readonly events = once((): KubeEvent[] => eventsAbout(this.world, this.object));
  readonly node = once((): KubeNode | undefined => this.world.view.get("Node", { namespace: "", name: this.nodeName }));

  /** Those that are not ready and not done, in the order in which they start. */
  readonly containers = once((): PodContainer[] => {
    const { initContainerStatuses = [], containerStatuses = [] } = this.object.status ?? {};
    return [...initContainerStatuses, ...containerStatuses].flatMap((status) => {
      const isInit = initContainerStatuses.includes(status);
      const mayEnd = isInit || this.owner.object.kind === "Job" || this.owner.role !== "workload";
      if (status.ready || (mayEnd && status.state?.terminated?.exitCode === 0)) return [];
      const spec = containersOf(this.object).find(({ name }) => name === status.name) ?? { name: status.name };
      return [{ spec, status, isInit, title: `its ${isInit ? "init " : ""}container ${status.name}` }];
    });
  });

  /** Whether another pod is of this pod's owner, and if so, of which revision. */
  kinshipWith(other: Pod): "same" | "old" | undefined {
    const isOwn = this.owner.pods.some(({ metadata }) => metadata.name === other.metadata.name);
    if (!isOwn || refOf(other).namespace !== this.namespace) return undefined;
    return revisionOf(other) === revisionOf(this.object) ? "same" : "old";
  }
}

/** Pods in the same state tell the same story, and each may cost a log. */
const ALIKE_PODS = 2;

export function troubledPodsOf(owner: PodOwner): TroubledPod[] {
  const counts = new Map<string, number>();
  return owner.pods
    .filter((pod) => isAwaited(pod, owner.object))
    .map((pod) => new TroubledPod(owner, pod))
    .filter(({ object, containers }) => {
      const states = containers().map(({ status }) => [
        status.name,
        status.state?.waiting?.reason,
        !status.restartCount,
      ]);
      const state = String([revisionOf(object), !object.spec?.nodeName, states]);
      return (counts.set(state, (counts.get(state) ?? 0) + 1).get(state) ?? 0) <= ALIKE_PODS;
    });
}
