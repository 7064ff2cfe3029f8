import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const NAMES = [
  "etcd",
  "kube-apiserver",
  "kube-scheduler",
  "kube-controller-manager",
  "kubectl",
  "kubeadm",
  "helm",
] as const;
const PACKAGES = ["kubernetes-server=1.34.3", "kubernetes-client=1.34", "etcd", "kubernetes-helm=4"];

export type Programs = Record<(typeof NAMES)[number], string>;

/** Finds the programs that the sandbox runs, and installs them into the user's cache when they are missing. */
export function findPrograms(): Programs {
  const { KUBEBUILDER_ASSETS, PATH = "", XDG_CACHE_HOME } = process.env;
  const path = PATH.split(delimiter).filter(Boolean);
  const prefix = join(XDG_CACHE_HOME || join(homedir(), ".cache"), "refloat", "kubernetes-1.34.3");
  const cached = join(prefix, "bin");
  const assets = KUBEBUILDER_ASSETS ? [KUBEBUILDER_ASSETS] : [];

  // An explicit folder wins for what it holds. After that, a complete folder beats a mix of unrelated versions.
  const complete = [...path, cached].filter((folder) => collect([folder]));
  const found = collect([...assets, ...complete, ...path]);
  if (found) return found;

  const installer = ["micromamba", "mamba", "conda"].map((name) => locate(name, path)).find(Boolean);
  if (installer) {
    const args = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    execFileSync(installer, [...args, ...PACKAGES], { stdio: ["ignore", 2, 2] });
  }
  const installed = collect([...assets, cached]);
  if (installed) return installed;

  const missing = NAMES.filter((name) => !locate(name, [...assets, ...path]));
  throw new Error(
    `The sandbox cannot find ${missing.join(", ")}. Install micromamba, mamba or conda and run this again, or put ` +
      "Kubernetes 1.34, etcd and Helm 4 on PATH or in the folder that KUBEBUILDER_ASSETS names.",
  );
}

function locate(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

function collect(folders: string[]): Programs | undefined {
  const entries = NAMES.map((name) => [name, locate(name, folders)]);
  return entries.every(([, file]) => file) ? (Object.fromEntries(entries) as Programs) : undefined;
}
