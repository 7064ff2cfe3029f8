import { Failure, failureInfoOf } from "@/lib/kube/failure";
import { type Distribution, DISTRIBUTIONS, serviceOf } from "@/lib/kube/nodes";
import { type Setting, valueOf } from "@/lib/kube/server";
import { baseNameOf } from "@/lib/manifest/file-name";
import { configPathOf, isDropInName, mergeConfig } from "@/lib/site/server/config";
import { parseConfigFiles } from "@/lib/site/server/describe";
import { decodeText } from "@/lib/yaml/decode";
import { posix } from "node:path";
import type { FileEntry, ServerFiles } from "./files";

/** Finds a server's files from its own configuration. No path comes from an object of the cluster. */

/** One server's files as they are, with their secrets. */
export interface Reading {
  distribution: Distribution;
  hostname?: string;
  configPath: string;
  /** In the order in which they merge. */
  configFiles: FileEntry[];
  ignoredDropIns: string[];
  /** Of the files that parse. */
  config: Setting[];
  registriesPath: string;
  registries?: FileEntry;
  manifestsDir: string;
  manifestsChangedAt?: number;
  /** All under the folder, in the server's order. Absent if it does not exist or could not be listed. */
  manifests?: FileEntry[];
  log?: string;
  /** What could not be read, as sentences. */
  gaps: string[];
}

const HOSTNAME = "/etc/hostname";

const byPath = (a: FileEntry, b: FileEntry): number => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path));
const registriesPathOf = (distribution: Distribution): string => `/etc/rancher/${distribution}/registries.yaml`;

function configure(distribution: Distribution, entries: FileEntry[]): Reading {
  const configPath = configPathOf(distribution);
  const dropIns = entries
    .filter(({ path, type }) => posix.dirname(path) === `${configPath}.d` && type !== "folder")
    .sort(byPath);
  const configFiles = [
    // The server takes a link to nothing for no file, but only here.
    ...entries.filter(({ path, link }) => path === configPath && link?.leadsTo !== "none"),
    ...dropIns.filter(({ path }) => isDropInName(path)),
  ];
  const config = mergeConfig(parseConfigFiles(configFiles.map(({ path, bytes }) => ({ path, bytes }))));
  const dataDir = valueOf(config, "data-dir") ?? valueOf(config, "d") ?? `/var/lib/rancher/${distribution}`;
  const hostname = entries.find(({ path }) => path === HOSTNAME)?.bytes;
  const registriesPath = valueOf(config, "private-registry") ?? registriesPathOf(distribution);
  return {
    distribution,
    hostname: hostname && /^\s*([\w.-]+)\s*$/m.exec(decodeText(hostname))?.[1],
    configPath,
    configFiles,
    ignoredDropIns: dropIns.map(({ path }) => path).filter((path) => !isDropInName(baseNameOf(path))),
    config,
    registriesPath,
    registries: entries.find(({ path }) => path === registriesPath),
    // A service starts in the root folder.
    manifestsDir: posix.resolve("/", dataDir, "server/manifests"),
    gaps: [],
  };
}

/** A part that cannot be read leaves a gap, and the rest still counts. */
async function attempt<Result>(reading: Reading, read: Promise<Result>): Promise<Result | undefined> {
  try {
    return await read;
  } catch (error) {
    const { code, message, cure } = failureInfoOf(error);
    if (code === "unreachable") throw error;
    reading.gaps.push([message, cure].join(" ").trim());
    return undefined;
  }
}

async function addManifests(files: ServerFiles, reading: Reading, signal?: AbortSignal): Promise<void> {
  const { manifestsDir, registriesPath, registries, distribution } = reading;
  const isMoved = !registries && registriesPath !== registriesPathOf(distribution);
  const more = isMoved && /^\/.*\.(ya?ml|json)$/i.test(registriesPath) ? [registriesPath] : [];
  if (isMoved && more.length === 0) reading.gaps.push("private-registry names no YAML file, so it was not read.");
  const entries = (await attempt(reading, files.read([manifestsDir, ...more], signal))) ?? [];
  reading.registries ??= entries.find(({ path }) => path === more[0]);
  const folder = entries.find(({ path, type }) => path === manifestsDir && type === "folder");
  if (!folder) return;
  reading.manifestsChangedAt = folder.modifiedAt;
  reading.manifests = entries.filter(({ path }) => path.startsWith(`${manifestsDir}/`)).sort(byPath);
}

async function addLog(files: ServerFiles, reading: Reading, signal?: AbortSignal): Promise<void> {
  const { distribution, config } = reading;
  const service = serviceOf(distribution);
  const own = [valueOf(config, "log") ?? ""].filter((path) => path.startsWith("/"));
  // With `log` set, the journal holds next to nothing.
  const units = own.length > 0 ? [] : [distribution === "k3s" ? "k3s*" : service];
  const places = { units, files: [...own, `/var/log/${service}.log`, "/var/log/syslog", "/var/log/messages"] };
  reading.log = (await attempt(reading, files.readLog(places, signal)))?.text;
}

/** `expected` settles it for a machine that has traces of both distributions. Rejects if there is nothing to read. */
export async function readServer(files: ServerFiles, expected?: Distribution, signal?: AbortSignal): Promise<Reading> {
  const places = DISTRIBUTIONS.flatMap((one) => [configPathOf(one), `${configPathOf(one)}.d`, registriesPathOf(one)]);
  const entries = await files.read([HOSTNAME, ...places], signal);
  const isConfigured = ({ configFiles, registries }: Reading): boolean => configFiles.length > 0 || Boolean(registries);
  const rankOf = (one: Reading): number => 2 * Number(one.distribution === expected) + Number(isConfigured(one));
  const candidates = DISTRIBUTIONS.map((one) => configure(one, entries)).sort((a, b) => rankOf(b) - rankOf(a));
  for (const reading of candidates) {
    await addManifests(files, reading, signal);
    if (!reading.manifests && reading.gaps.length === 0 && !isConfigured(reading)) continue;
    await addLog(files, reading, signal);
    return reading;
  }
  throw new Failure("not-found", `${files.address.label} holds no files of k3s or RKE2.`, {
    cure:
      files.address.form === "folder"
        ? "The folder stands for a server's root, so it must hold etc/rancher or var/lib/rancher."
        : "Name one of the cluster's servers.",
  });
}
