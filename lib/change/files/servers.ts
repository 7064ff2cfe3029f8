import type { Draft } from "@/lib/change/draft";
import type { FileEntry, ServerFiles } from "@/lib/cluster/server-files/files";
import type { Reading } from "@/lib/cluster/server-files/read";
import { isPresent } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { flagOf, isServer } from "@/lib/kube/nodes";
import { isObjectName } from "@/lib/kube/refs";
import { baseNameOf, isScannedName } from "@/lib/manifest/file-name";
import { safeFailureOf } from "@/lib/redact/text";
import { addonNameOf, isPackagedFile, relativePathOf } from "@/lib/site/server/scan";

/** The servers that a plan may write to, as they are at this moment. */

export interface OpenServer {
  name: string;
  files: ServerFiles;
  reading: Reading;
  /** All under the manifests folder, and among the drop-ins. */
  entries: FileEntry[];
}

export interface OpenServers {
  open: OpenServer[];
  /** A sentence for each server of the cluster that is not among them. */
  missing: string[];
}

export function dropInsDirOf({ configPath }: Reading): string {
  return `${configPath}.d`;
}

async function openServers(draft: Draft): Promise<OpenServers | undefined> {
  const { servers, client, state } = (await draft.context.inspector()).source;
  // A change that is planned on a snapshot is made elsewhere.
  if (!servers || !client) return undefined;
  await servers.ready();
  const nodes = state.list("Node").filter(isServer);
  const reasons = new Map<string, string>();
  const opened = await Promise.all(
    servers.given.map(async ({ name, files, reading, failure }): Promise<OpenServer | undefined> => {
      if (!reading) return void reasons.set(name, failure?.message ?? "");
      if (nodes.length > 0 && !nodes.some(({ metadata }) => metadata.name === name)) {
        const text = `${files.address.label} is ${name}, which is not a server of this cluster. Nothing is written there.`;
        return void draft.notes.push({ text, isWarning: true });
      }
      try {
        const entries = await files.read([reading.manifestsDir, dropInsDirOf(reading)]);
        // A missing folder reads as an empty one, which would pass for a server that lacks the file.
        if (entries.some(({ path }) => path === reading.manifestsDir)) return { name, files, reading, entries };
        reasons.set(name, `${reading.manifestsDir} is not there.`);
      } catch (error) {
        reasons.set(name, safeFailureOf(error).message);
      }
    }),
  );
  const open = opened.filter(isPresent);
  // A server that only runs etcd applies no file.
  const missing = nodes
    .filter((node) => flagOf(node, "disable-apiserver") !== "true")
    .map(({ metadata }) => metadata.name)
    .filter((name) => !open.some((server) => server.name === name))
    .map((name) =>
      reasons.has(name)
        ? `The server ${name} cannot be read. ${reasons.get(name)}`
        : `The server ${name} is not given with --server-files, or cannot be reached.`,
    );
  if (nodes.length === 0) missing.push("The cluster's Nodes cannot be listed, so it may have other servers.");
  return { open, missing };
}

/** Undefined without `--server-files`. */
export function serversOf(draft: Draft): Promise<OpenServers | undefined> {
  return draft.once("servers", () => openServers(draft));
}

export async function requireServers(draft: Draft): Promise<[OpenServer, ...OpenServer[]]> {
  const servers = await serversOf(draft);
  if (!servers)
    throw new Failure("refused", "Refloat has no server's files to write to.", {
      cure: "Start it on a live cluster, with --server-files.",
    });
  const [first, ...others] = servers.open;
  if (!first) throw new Failure("unavailable", `No server's files can be read now. ${servers.missing.join(" ")}`);
  draft.missingServers = servers.missing;
  return [first, ...others];
}

export function entryAt({ entries }: OpenServer, path: string): FileEntry | undefined {
  return entries.find((entry) => entry.path === path);
}

/** The Addon under which the server applies a file at this path, if it does. */
export function addonAt({ reading, entries }: OpenServer, path: string): string | undefined {
  const [name, addon] = [baseNameOf(path), addonNameOf(path)];
  const isRead = path.startsWith(`${reading.manifestsDir}/`) && isScannedName(name) && isObjectName(addon);
  return isRead && !entries.some((entry) => baseNameOf(entry.path) === `${name}.skip`) ? addon : undefined;
}

/** Who would overwrite an edit of this file. RKE2 ships more charts with each release, all named and packed alike. */
export function keeperOf(reading: Reading, { path, bytes }: FileEntry): string | undefined {
  const below = relativePathOf(path);
  if (below.startsWith("rancher/")) return "Rancher";
  const isPacked = below.startsWith("rke2-") && bytes && Buffer.from(bytes).includes("chartContent:");
  const isPackaged = isPackagedFile(reading, path) || (reading.distribution === "rke2" && isPacked);
  return isPackaged ? { k3s: "k3s", rke2: "RKE2" }[reading.distribution] : undefined;
}
