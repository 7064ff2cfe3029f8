import { Failure } from "@/lib/kube/failure";
import { baseNameOf, isScannedName } from "@/lib/manifest/file-name";
import type { Place } from "@/lib/manifest/lint";
import { patchFilesOf } from "@/lib/manifest/purpose";
import { type ConfigFile, isDropInName } from "@/lib/site/server/config";
import { parseConfigFiles, type RawFile } from "@/lib/site/server/describe";
import { decodeText } from "@/lib/yaml/decode";
import { parseYaml, YAML_LIMITS } from "@/lib/yaml/parse";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { readInput, STDIN } from "./input";

export interface LintTarget {
  path: string;
  /** Absent for a file that was named, and that is not known to be a server's. */
  place?: Place;
  /** The folder in which to look for what fills in its placeholders. */
  root: string;
}

export type OnFailure = (path: string, error: unknown) => void;

const SERVER_FOLDER = /[/\\]server[/\\]manifests[/\\]/;
/** Other people's files. */
const NEVER_WALKED = ["node_modules", ".git", ".terraform", ".venv"];

/** The files to check, once each, in the order in which a server would read them. */
export async function targetsOf(
  paths: string[],
  treatAs: Place | undefined,
  onFailure: OnFailure,
): Promise<LintTarget[]> {
  const targets = new Map<string, LintTarget>();
  const add = (path: string, root: string, place?: Place): void =>
    void targets.set(path, { path, root, place: SERVER_FOLDER.test(resolve(path)) ? "server" : (treatAs ?? place) });
  for (const path of paths) {
    if (path === STDIN || !(await isFolder(path))) {
      add(path, ".");
      continue;
    }
    const isRead = (name: string, beside: string[]): boolean =>
      !name.startsWith(".") && !beside.includes(`${name}.skip`);
    const files = (await walk(path, isRead, onFailure)).filter((file) => isScannedName(baseNameOf(file)));
    if (files.length === 0) onFailure(path, new Failure("not-found", "It holds no .yaml, .yml or .json file."));
    for (const file of files) add(file, path, "repository");
  }
  return [...targets.values()];
}

/** False also for a path that cannot be read: reading it then says why. */
async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

export async function walk(
  folder: string,
  isWanted: (name: string, beside: string[]) => boolean,
  onFailure: OnFailure,
  visited = new Set<string>(),
): Promise<string[]> {
  const files: string[] = [];
  try {
    // A link can lead back up.
    const real = await realpath(folder);
    if (visited.has(real)) return [];
    visited.add(real);
    const names = (await readdir(folder)).sort();
    for (const name of names.filter((one) => !NEVER_WALKED.includes(one) && isWanted(one, names))) {
      const path = join(folder, name);
      files.push(...((await isFolder(path)) ? await walk(path, isWanted, onFailure, visited) : [path]));
    }
  } catch (error) {
    onFailure(folder, error);
  }
  return files;
}

/** Gives a test of whether a kustomization in the file's folder, or in one above it, applies it as a patch. */
export function patchTest(): (target: LintTarget) => Promise<boolean> {
  const known = new Map<string, Promise<string[]>>();
  const read = async (folder: string): Promise<string[]> => {
    const files = ["kustomization.yaml", "kustomization.yml"].map((name) => join(folder, name));
    const bytes = await Promise.any(files.map((file) => readInput(file, YAML_LIMITS.length))).catch(() => undefined);
    const patches = bytes ? patchFilesOf(parseYaml(decodeText(bytes)).documents[0]?.value) : [];
    return patches.map((patch) => resolve(folder, patch));
  };
  return async ({ path, root }) => {
    const file = resolve(path);
    for (let folder = dirname(file); ; folder = dirname(folder)) {
      if (!known.has(folder)) known.set(folder, read(folder));
      if ((await known.get(folder))?.includes(file)) return true;
      if (folder === resolve(root) || folder === dirname(folder)) return false;
    }
  };
}

/** For a drop-in, the config.yaml and the other drop-ins that a server reads before it. */
export async function configFilesBefore(path: string): Promise<ConfigFile[]> {
  const folder = dirname(resolve(path));
  if (basename(folder) !== "config.yaml.d") return [];
  const names = (await readdir(folder)).filter((name) => isDropInName(name) && name < basename(path)).sort();
  const paths = [folder.slice(0, -".d".length), ...names.map((name) => join(folder, name))];
  const read = async (one: string): Promise<RawFile> => ({
    path: one,
    bytes: await readInput(one, YAML_LIMITS.length).catch(() => undefined),
  });
  return parseConfigFiles(await Promise.all(paths.map(read)));
}
