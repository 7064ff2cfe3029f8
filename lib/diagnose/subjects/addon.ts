import { compareEvents, eventsAbout } from "@/lib/diagnose/evidence";
import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import type { World } from "@/lib/diagnose/world";
import { groupBy, once } from "@/lib/kube/collections";
import { WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import { INDEX } from "@/lib/kube/state";
import { createdAt, eventTime } from "@/lib/kube/time";
import type { Addon, HelmChart, KubeEvent, Workload } from "@/lib/kube/types";
import { SERVICE_KINDS, serviceWaitOf } from "./services";
import { Subject } from "./subject";
import { PATIENCE, type Wait } from "./wait";
import { rolloutWaitOf } from "./workloads";

/** Whether the Addon's file, as last applied, held an object of this kind. */
export function addonApplies(addon: Addon, kind: string): boolean {
  return (annotationOf(addon, MARKS.addonKinds) ?? "").split(";").some((gvk) => gvk.endsWith(`Kind=${kind}`));
}

export function fileNameOf(addon: Addon): string {
  return addon.spec?.source?.split("/").at(-1) || `${addon.metadata.name}.yaml`;
}

export class AddonSubject extends Subject<"Addon"> {
  readonly index = INDEX.addon(this.ref.name);
  readonly path: string;
  readonly fileName: string;

  constructor(addon: Addon, world: World) {
    super("Addon", addon, world);
    this.fileName = fileNameOf(addon);
    this.path = addon.spec?.source ?? this.fileName;
  }

  /** The newest Warning that no success has followed. Each server applies its own copy of the file. */
  readonly warning = once((): KubeEvent | undefined => {
    const outcomes = eventsAbout(this.world, this.object).filter(
      ({ type, reason }) => type === "Warning" || reason === "AppliedManifest",
    );
    // Events are throttled, so a new checksum may be the only sign of a success.
    const appliedAt = this.object.spec?.checksum ? (this.object.facts?.specChangedAt ?? 0) : 0;
    return [...groupBy(outcomes, (event) => event.source?.host).values()]
      .flatMap((events) => events.slice(-1))
      .filter((event) => event.type === "Warning" && eventTime(event) >= appliedAt)
      .sort(compareEvents)
      .at(-1);
  });

  check(rule: Rule, earlier: readonly Finding[]): Outcome {
    return rule.addon?.(this, earlier);
  }

  charts(): HelmChart[] {
    return this.world.view.find("HelmChart", this.index);
  }

  override addonName(): string {
    return this.ref.name;
  }

  workloads(): Workload[] {
    return WORKLOAD_KINDS.flatMap((kind) => this.world.view.find(kind, this.index));
  }

  protected findWait(): Wait | "hidden" | undefined {
    const { world, object } = this;
    const seesEvents = world.canSee("Event", this.ref.namespace);
    if (!object.spec?.checksum)
      return { on: "file", since: createdAt(object), limit: PATIENCE, what: "the server to apply the file" };
    const seesWorkloads = WORKLOAD_KINDS.every(
      (kind) => !addonApplies(object, kind) || world.canSee(kind, this.workloads()[0]?.metadata.namespace),
    );
    for (const kind of SERVICE_KINDS) if (addonApplies(object, kind)) world.canSee(kind);
    const wait = rolloutWaitOf(world, this.workloads()) ?? serviceWaitOf(world, this.index, this.workloads());
    return wait ?? (seesEvents && seesWorkloads ? undefined : "hidden");
  }
}
