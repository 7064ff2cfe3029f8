import { isServer } from "@/lib/kube/nodes";
import { type Server, type ServerFile, valueOf } from "@/lib/kube/server";
import { formatBytes } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import { type Contents, describeConfig, describeLog, describeManifest, type RawFile } from "@/lib/site/server/describe";
import { disableNamesOfFile, isManifest } from "@/lib/site/server/scan";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { FileEntry } from "./files";
import type { Reading } from "./read";
import { MAX_FILE_BYTES } from "./script";

/** From a reading to the masked evidence that rules see. */

const UNREAD = {
  "too-large": `It is larger than ${formatBytes(MAX_FILE_BYTES)}.`,
  link: "It is a link to another place, which Refloat does not follow.",
};

function rawFileOf({ path, type, link, mode, modifiedAt, checksum, bytes, unread }: FileEntry): RawFile {
  const isDangling = link?.leadsTo === "none" || undefined;
  const why = unread ? UNREAD[unread] : type === "other" || type === "folder" ? "It is not a plain file." : undefined;
  const isFolderLink = link?.leadsTo === "folder" || undefined;
  return { path, link: link?.target, isDangling, isFolderLink, mode, modifiedAt, checksum, bytes, unread: why };
}

/** `known` holds what earlier calls worked out for this server, and is brought up to date. */
export async function evidenceOf(reading: Reading, known: Map<string, Contents>): Promise<Partial<Server>> {
  const { distribution, manifestsDir, manifestsChangedAt, ignoredDropIns, gaps, log } = reading;
  const files = reading.manifests?.filter(({ type }) => type !== "folder").map(rawFileOf);
  const { secrets, ...configuration } = describeConfig(
    reading.configFiles.map(rawFileOf),
    reading.registries && rawFileOf(reading.registries),
    { distribution, ownNames: files?.flatMap(({ path }) => disableNamesOfFile(path)) },
  );
  const earlier = new Map(known);
  const manifests: ServerFile[] = [];
  known.clear();
  for (const raw of files ?? []) {
    const { bytes, ...file } = raw;
    const key = [file.path, file.checksum, ...secrets].join("\0");
    if (bytes && isManifest(file))
      known.set(key, earlier.get(key) ?? (await nextTurn(describeManifest(raw, distribution, secrets))));
    manifests.push({ ...file, ...known.get(key) });
  }
  return {
    distribution,
    gaps,
    manifestsDir,
    manifestsChangedAt,
    manifests: files && manifests,
    ...configuration,
    ignoredDropIns,
    log: log === undefined ? undefined : describeLog(log, secrets),
  };
}

/** The node that the server's `node-name` or host name names. `host` is the name by which it was reached. */
export function nodeNameOf(
  { config, hostname }: Reading,
  nodes: readonly KubeNode[],
  host?: string,
): string | undefined {
  const names = nodes.map(({ metadata }) => metadata.name);
  const given = (valueOf(config, "node-name") ?? hostname)?.toLowerCase();
  if (!given) {
    const servers = nodes.filter(isServer);
    return names.find((name) => name === host) ?? (servers.length === 1 ? servers[0]?.metadata.name : undefined);
  }
  if (names.includes(given)) return given;
  // `with-node-id` adds a suffix, and a host name may or may not have its domain.
  const stemOf = (name: string): string =>
    (valueOf(config, "with-node-id") === "true" ? name.replace(/-[\da-f]{8}$/, "") : name).replace(
      /(?<=[a-z].*)\..*/,
      "",
    );
  const [only, another] = names.filter((name) => stemOf(name) === stemOf(given));
  const areBothQualified = only?.includes(".") && given.includes(".") && !only.startsWith(given);
  return only && !another && !areBothQualified ? only : given;
}
