import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { uniqueBy } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { sh } from "@/lib/kube/text";
import { decodeText } from "@/lib/yaml/decode";
import { parseYaml } from "@/lib/yaml/parse";
import { completeEntries } from "./kubectl-parity";

const DISTRIBUTION_KUBECONFIGS = ["/etc/rancher/k3s/k3s.yaml", "/etc/rancher/rke2/rke2.yaml"];

/** A file in a folder that we may not enter is there as far as we know, and gets its own error later. */
function mayExist(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EACCES";
  }
}

/** The files to read, as absolute paths. Empty only when the user has no kubeconfig at all. */
export function findKubeconfigs(flag?: string): string[] {
  if (flag) return [resolve(flag)];
  const named = (process.env.KUBECONFIG ?? "")
    .split(delimiter)
    .filter(Boolean)
    .map((path) => resolve(path));
  if (named.length > 0) return named.some(mayExist) ? named.filter(mayExist) : named.slice(0, 1);
  return [join(homedir(), ".kube", "config"), ...DISTRIBUTION_KUBECONFIGS].filter(mayExist).slice(0, 1);
}

/** Changes whenever one of the files is rewritten. */
export function stampOf(paths: readonly string[]): string {
  return paths
    .map((path) => {
      try {
        const { mtimeMs, size, ino } = statSync(path);
        return `${mtimeMs}:${size}:${ino}`;
      } catch {
        return "gone";
      }
    })
    .join();
}

function readKubeconfigText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EACCES") {
      throw new Failure("forbidden", `You may not read the kubeconfig ${path}.`, {
        cure: "k3s and RKE2 let only root read it. Make a copy of your own, and start Refloat with --kubeconfig ~/.kube/refloat.yaml.",
        command: sh`mkdir -p ~/.kube && sudo install -m 600 -o "$USER" ${path} ~/.kube/refloat.yaml`,
      });
    }
    throw new Failure(
      "not-found",
      `The kubeconfig ${path} ${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}.`,
      {
        cure: "Name the right file with --kubeconfig or KUBECONFIG.",
      },
    );
  }
}

function readKubeconfig(path: string): KubeConfig {
  const text = readKubeconfigText(path);
  const config = new KubeConfig();
  try {
    if (text.trim()) config.loadFromString(text);
    config.makePathsAbsolute(dirname(path));
    completeEntries(config, parseYaml(text).documents[0]?.value, dirname(path));
    return config;
  } catch {
    // The library's own message quotes the file, which holds keys.
    const { problem } = parseYaml(text);
    const reason = problem
      ? `line ${problem.line}: ${problem.message}`
      : "a cluster, user or context lacks a required field";
    throw new Failure("invalid", `The kubeconfig ${path} is not valid (${reason}).`, {
      cure: "Fix the file, or copy it again from a server.",
    });
  }
}

/** Merges as kubectl does: the first file to define a name wins. */
export function loadKubeconfig(paths: readonly string[]): KubeConfig {
  const configs = paths.map(readKubeconfig);
  const merge = <Entry extends { name: string }>(pick: (config: KubeConfig) => Entry[]): Entry[] =>
    uniqueBy(configs.flatMap(pick), ({ name }) => name);
  const merged = new KubeConfig();
  const contexts = merge((config) => config.contexts);
  merged.loadFromOptions({
    clusters: merge((config) => config.clusters),
    users: merge((config) => config.users),
    contexts,
    currentContext: configs.find((config) => config.currentContext)?.currentContext ?? contexts[0]?.name,
  });
  if (contexts.length === 0) {
    throw new Failure("invalid", `The kubeconfig ${paths.join(", ")} names no cluster.`, {
      cure: `Copy ${DISTRIBUTION_KUBECONFIGS.join(" or ")} from a server, and name it with --kubeconfig.`,
    });
  }
  return merged;
}

export interface ContextList {
  current: string;
  names: string[];
}

export function listContexts(paths: readonly string[]): ContextList {
  const config = loadKubeconfig(paths);
  return { current: config.currentContext, names: config.contexts.map(({ name }) => name) };
}
