import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import {
  appliesFiles,
  type Copy,
  isAfterCluster,
  isApplied,
  isScanned,
  isStranger,
  nodeOf,
  otherDataDirOf,
} from "@/lib/diagnose/servers/copies";
import { scanFaultsOf } from "@/lib/diagnose/servers/log";
import type { World } from "@/lib/diagnose/world";
import { isPresent, once } from "@/lib/kube/collections";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { isObjectName } from "@/lib/kube/refs";
import { filesOfServer, type Server } from "@/lib/kube/server";
import { listOf } from "@/lib/kube/text";
import type { HelmChart, KubeNode, Workload } from "@/lib/kube/types";
import { baseNameOf } from "@/lib/manifest/file-name";
import { addonNameOf, isManifest } from "@/lib/site/server/scan";
import { Subject } from "./subject";
import { PATIENCE, type Wait } from "./wait";

/** One server's configuration and log, and those of its files that no Addon stands for. */
export class ServerSubject extends Subject<"Server"> {
  readonly index = "";
  override readonly hasOneCause = false;
  readonly node?: KubeNode;

  constructor(server: Server, world: World) {
    super("Server", server, world);
    this.node = nodeOf(world.view, server);
    for (const gap of this.gaps()) world.unchecked.add(gap);
  }

  /** config.yaml, its drop-ins and registries.yaml. */
  settingsFiles(): Copy[] {
    const { configFiles = [], registries } = this.object;
    return [...configFiles, registries].filter(isPresent).map((file) => ({ server: this.object, file }));
  }

  /** Manifests without an Addon. The log can name some that lie where Refloat does not look. */
  readonly copies = once((): Copy[] => {
    const { object: server, world } = this;
    const logged = scanFaultsOf(world, server).filter(({ path, isAbort }) => !isAbort && !this.canSee(path));
    const isJoined = isScanned(world.view, server);
    const hasAddon = (path: string): boolean =>
      world.view.get("Addon", { namespace: ADDON_NAMESPACE, name: addonNameOf(path) }) !== undefined;
    return [
      ...(server.manifests ?? []).filter((file) => isManifest(file) && !(isJoined && hasAddon(file.path))),
      ...logged.filter(({ path }) => !hasAddon(path)).map(({ path }) => ({ path })),
    ].map((file) => ({ server, file }));
  });

  /** Files of which the server should have made an Addon. */
  readonly unmade = once((): Copy[] => {
    const { world, object } = this;
    if (!isScanned(world.view, object) || !world.canSee("Addon", ADDON_NAMESPACE)) return [];
    const unmade = this.copies().filter(
      (copy) => isObjectName(addonNameOf(copy.file.path)) && isApplied(world.view, copy) && !copy.file.isFolderLink,
    );
    const later = unmade.filter(({ file }) => isAfterCluster(world, file));
    const names = listOf(later.map(({ file }) => baseNameOf(file.path)));
    if (names) world.unchecked.add(`${names}: newer than the cluster's data, so no Addon was looked for.`);
    return unmade.filter((copy) => !later.includes(copy));
  });

  /** Whether the listing would show a file at this path. */
  canSee(path: string): boolean {
    const { manifests, manifestsDir } = this.object;
    const isBehindLink = manifests?.some((file) => file.isFolderLink && path.startsWith(`${file.path}/`));
    return manifests !== undefined && path.startsWith(`${manifestsDir}/`) && !isBehindLink;
  }

  check(rule: Rule, earlier: readonly Finding[]): Outcome {
    return rule.server?.(this, earlier);
  }

  charts(): HelmChart[] {
    return [];
  }

  workloads(): Workload[] {
    return [];
  }

  protected findWait(): Wait | "hidden" | undefined {
    const { world, object } = this;
    if (object.isPending) return { on: "file", since: world.now, limit: Infinity, what: `${object.where} to answer` };
    const blocker = this.blocker();
    if (blocker) return ((world.firstGap = blocker), "hidden");
    const [fresh] = this.unmade().filter(({ file }) => world.isWithin(PATIENCE, file.modifiedAt ?? 0));
    const what = fresh && `the server to apply ${baseNameOf(fresh.file.path)}`;
    return what ? { on: "file", since: world.now, limit: Infinity, what } : undefined;
  }

  /** What keeps it from being called healthy. */
  private blocker(): string | undefined {
    const { object, world, node, ref } = this;
    const { failure, manifests, manifestsDir, gaps } = object;
    if (failure)
      return [failure.message, failure.cure, failure.command && `Try: ${failure.command}`].filter(isPresent).join(" ");
    if (isStranger(world.view, object))
      return `This cluster has no node ${ref.name}, so these files were not held against its Addons. Check that ${object.where} is one of its servers, and its node-name or /etc/hostname.`;
    const dataDir = otherDataDirOf(world.view, object);
    if (dataDir)
      return `It runs with the data-dir ${dataDir}, and Refloat takes no path from the cluster. Give the same data-dir in config.yaml.`;
    if (manifestsDir && !manifests && (!node || appliesFiles(node)))
      return gaps[0] ?? `${manifestsDir} does not exist.`;
    return undefined;
  }

  private gaps(): string[] {
    const { object } = this;
    if (object.failure || object.isPending) return [];
    const unread = filesOfServer(object).filter((file) => file.unread && (file.isFolderLink || isManifest(file)));
    return [
      ...object.gaps,
      ...unread.map(({ path, unread: why }) => `${path} was not checked. ${why}`),
      // A bundle says for itself what it lacks.
      ...(object.log || !object.manifestsDir ? [] : ["The service's log was not found."]),
    ];
  }
}
