import type { Evidence } from "@/lib/diagnose/finding";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import type { World } from "@/lib/diagnose/world";
import { groupBy } from "@/lib/kube/collections";
import { disabledComponentsOf, flagOf, isServer } from "@/lib/kube/nodes";
import { type Server, type ServerFile, valueOf, valuesOf } from "@/lib/kube/server";
import type { ClusterView } from "@/lib/kube/state";
import { truncate } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import { baseNameOf } from "@/lib/manifest/file-name";
import { disabledNamesOf } from "@/lib/site/server/config";
import { addonNameOf, disableNamesOfFile, isManifest, skipFileOf } from "@/lib/site/server/scan";

/** Joins the servers' files with the cluster. */

/** One file on one server. */
export interface Copy {
  server: Server;
  file: ServerFile;
}

const MAX_QUOTE = 240;

export function nodeOf(view: ClusterView, { metadata }: Server): KubeNode | undefined {
  return view.get("Node", { namespace: "", name: metadata.name });
}

/** Its files may be another cluster's. A server without an agent has no Node. */
export function isStranger(view: ClusterView, server: Server): boolean {
  return view.list("Node").length > 0 && !nodeOf(view, server) && valueOf(server.config, "disable-agent") !== "true";
}

/** Agents and etcd-only servers apply no files. */
export function appliesFiles(node: KubeNode): boolean {
  return isServer(node) && flagOf(node, "disable-apiserver") !== "true";
}

/** The `data-dir` that the server runs with, if the folder that was read is not under it. */
export function otherDataDirOf(view: ClusterView, server: Server): string | undefined {
  const node = nodeOf(view, server);
  const running = node && (flagOf(node, "data-dir") ?? flagOf(node, "d"))?.replace(/\/+$/, "");
  return running && server.manifestsDir && !server.manifestsDir.endsWith(`${running}/server/manifests`)
    ? running
    : undefined;
}

/** Whether the folder that was listed is one that this cluster's deploy controller scans. */
export function isScanned(view: ClusterView, server: Server): boolean {
  const node = nodeOf(view, server);
  const applies = node ? appliesFiles(node) : !isStranger(view, server);
  return server.manifests !== undefined && applies && !otherDataDirOf(view, server);
}

const byAddon = new WeakMap<Server, Map<string, ServerFile[]>>();

/** The files of which the server would make an Addon of this name. */
export function filesOfAddon(server: Server, name: string): ServerFile[] {
  if (!byAddon.has(server))
    byAddon.set(
      server,
      groupBy((server.manifests ?? []).filter(isManifest), ({ path }) => addonNameOf(path)),
    );
  return byAddon.get(server)?.get(name) ?? [];
}

export function copiesOfAddon(view: ClusterView, name: string): Copy[] {
  return view
    .list("Server")
    .filter((server) => isScanned(view, server))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
    .flatMap((server) => filesOfAddon(server, name).map((file) => ({ server, file })));
}

/** The name in `disable`, on disk or in force, by which the server deletes this file. */
export function disablingNameOf(view: ClusterView, { server, file }: Copy): string | undefined {
  const node = nodeOf(view, server);
  const names = [
    ...disabledNamesOf(valuesOf(server.config, "disable")),
    ...(node ? disabledComponentsOf(node) : []),
    ...(server.distribution === "rke2" ? ["coredns"] : []),
  ];
  return disableNamesOfFile(file.path).find((name) => names.includes(name));
}

export function isApplied(view: ClusterView, copy: Copy): boolean {
  return !skipFileOf(copy.server, copy.file) && !disablingNameOf(view, copy);
}

/** A folder beside a snapshot may have been copied later. The cluster can know nothing of such a file. */
export function isAfterCluster({ now }: World, { modifiedAt = 0 }: Pick<ServerFile, "modifiedAt">): boolean {
  return modifiedAt > now + PATIENCE;
}

export function describeCopy({ server, file }: Copy): string {
  return `${baseNameOf(file.path)} on ${server.metadata.name}`;
}

/** Quotes the line, if there is one, above the `note`. */
export function fileEvidence({ server, file }: Copy, note: string, line?: number): Evidence {
  const quoted = line === undefined ? undefined : file.text?.split("\n")[line - 1]?.trim();
  return {
    source: `${file.path} on ${server.metadata.name}${line ? `, line ${line}` : ""}`,
    text: [quoted && truncate(quoted, MAX_QUOTE), note].filter(Boolean).join("\n"),
    file: { server: server.metadata.name, path: file.path, line },
  };
}
