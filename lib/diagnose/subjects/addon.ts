import { compareEvents, eventsAbout } from "@/lib/diagnose/evidence";
import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import { appliesFiles, copiesOfAddon, type Copy, isAfterCluster, isScanned } from "@/lib/diagnose/servers/copies";
import type { World } from "@/lib/diagnose/world";
import { groupBy, once } from "@/lib/kube/collections";
import { WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import type { Server } from "@/lib/kube/server";
import { INDEX } from "@/lib/kube/state";
import { createdAt, eventTime } from "@/lib/kube/time";
import type { Addon, HelmChart, KubeEvent, KubeNode, Workload } from "@/lib/kube/types";
import { skipFileOf } from "@/lib/site/server/scan";
import { SERVICE_KINDS, serviceWaitOf } from "./services";
import { Subject } from "./subject";
import { PATIENCE, type Wait } from "./wait";
import { rolloutWaitOf } from "./workloads";

/** Whether the Addon's file, as last applied, held an object of this kind. */
export function addonApplies(addon: Addon, kind: string): boolean {
  return (annotationOf(addon, MARKS.addonKinds) ?? "").split(";").some((gvk) => gvk.endsWith(`Kind=${kind}`));
}

/** Two servers applied a file at once. The loser then finds the winner's checksum, and says no more. */
export function isLostRace(error: string): boolean {
  return /already exists|the object has been modified/.test(error);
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
      .filter((event) => event.type === "Warning" && eventTime(event) >= appliedAt && !this.isOver(event))
      .sort(compareEvents)
      .at(-1);
  });

  /** Its files on the servers that were given. The path in its own spec is never opened. */
  readonly copies = once((): Copy[] => copiesOfAddon(this.world.view, this.ref.name));

  /** Whether every server's manifests folder was listed. */
  seesEveryServer(): boolean {
    const { view } = this.world;
    const listed = view.list("Server").filter((server) => isScanned(view, server));
    const isListed = (node: KubeNode): boolean => listed.some(({ metadata }) => metadata.name === node.metadata.name);
    return listed.length > 0 && !view.gapOf("Node") && view.list("Node").filter(appliesFiles).every(isListed);
  }

  isFileGone(): boolean {
    // It may lie behind a linked folder, or in a data folder that only the command line names.
    const wouldShow = ({ manifests = [], manifestsDir }: Server): boolean =>
      this.path.startsWith(`${manifestsDir}/`) &&
      !manifests.some(
        ({ path, isFolderLink }) => path === this.path || (isFolderLink && this.path.startsWith(`${path}/`)),
      );
    const servers = this.world.view.list("Server").filter(({ manifests }) => manifests);
    return this.copies().length === 0 && this.seesEveryServer() && servers.every(wouldShow);
  }

  /** No server will try the file again. A folder that is newer than a snapshot does not change the snapshot's verdict. */
  isGivenUp(): boolean {
    const { world } = this;
    const isSkipped = ({ server, file }: Copy): boolean => skipFileOf(server, file) !== undefined;
    const isNewer = ({ manifestsChangedAt }: Server): boolean =>
      isAfterCluster(world, { modifiedAt: manifestsChangedAt });
    const hasStopped =
      this.copies().length > 0 ? this.copies().every(isSkipped) && this.seesEveryServer() : this.isFileGone();
    return hasStopped && !world.view.list("Server").some(isNewer);
  }

  /** No Event tells that a failing file was removed or skipped, or got its last good content back. */
  private isOver({ reason, source, message = "" }: KubeEvent): boolean {
    const own = this.copies().filter(({ server }) => server.metadata.name === source?.host);
    const isGood = ({ file }: Copy): boolean => Boolean(file.checksum) && file.checksum === this.object.spec?.checksum;
    return (
      this.isGivenUp() ||
      ((reason === "ParseManifestFailed" || isLostRace(message)) && own.length > 0 && own.every(isGood))
    );
  }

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
    if (!object.spec?.checksum && !this.isGivenUp())
      return { on: "file", since: createdAt(object), limit: PATIENCE, what: "the server to apply the file" };
    const seesWorkloads = WORKLOAD_KINDS.every(
      (kind) => !addonApplies(object, kind) || world.canSee(kind, this.workloads()[0]?.metadata.namespace),
    );
    for (const kind of SERVICE_KINDS) if (addonApplies(object, kind)) world.canSee(kind);
    const wait = rolloutWaitOf(world, this.workloads()) ?? serviceWaitOf(world, this.index, this.workloads());
    return wait ?? (seesEvents && seesWorkloads ? undefined : "hidden");
  }
}
