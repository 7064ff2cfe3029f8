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

/** `helm` is Helm 4, and `helm3` what older job images hold. */
export type Programs = Record<(typeof NAMES)[number] | "helm3", string>;

function pathFolders(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(Boolean);
}

function cacheFolder(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "refloat", name);
}

function install(prefix: string, packages: string[]): void {
  const installer = ["micromamba", "mamba", "conda"].map((name) => locate(name, pathFolders())).find(Boolean);
  const args = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  if (installer) execFileSync(installer, [...args, ...packages], { stdio: ["ignore", 2, 2] });
}

function notFound(missing: string[]): Error {
  return new Error(
    `The sandbox cannot find ${missing.join(", ")}. Install micromamba, mamba or conda and run this again, or put ` +
      "Kubernetes 1.34, etcd, Helm 4 and Helm 3 (as helm3) on PATH or in the folder that KUBEBUILDER_ASSETS names.",
  );
}

/** Finds the programs that the sandbox runs, and installs them into the user's cache when they are missing. */
export function findPrograms(): Programs {
  const { KUBEBUILDER_ASSETS } = process.env;
  const assets = KUBEBUILDER_ASSETS ? [KUBEBUILDER_ASSETS] : [];
  return { ...findKubernetes(assets), helm3: findHelm3(assets) };
}

function findKubernetes(assets: string[]): Omit<Programs, "helm3"> {
  const [path, prefix] = [pathFolders(), cacheFolder("kubernetes-1.34.3")];
  const cached = join(prefix, "bin");
  // An explicit folder wins for what it holds. After that, a complete folder beats a mix of unrelated versions.
  const complete = [...path, cached].filter((folder) => collect([folder]));
  const found = collect([...assets, ...complete, ...path]);
  if (found) return found;
  install(prefix, PACKAGES);
  const installed = collect([...assets, cached]);
  if (!installed) throw notFound(NAMES.filter((name) => !locate(name, [...assets, ...path])));
  return installed;
}

function findHelm3(assets: string[]): string {
  const prefix = cacheFolder("helm-3");
  const find = (): string | undefined =>
    locate("helm3", [...assets, ...pathFolders()]) ?? locate("helm", [join(prefix, "bin")]);
  if (!find()) install(prefix, ["kubernetes-helm=3.19"]);
  const found = find();
  if (!found) throw notFound(["helm3"]);
  return found;
}

function provideOpenSsh(): string | undefined {
  const prefix = cacheFolder("openssh");
  const isThere = (): boolean => ["bin/sshd", "lib/libnss_wrapper.so"].every((file) => existsSync(join(prefix, file)));
  if (!isThere()) install(prefix, ["openssh=10", "nss_wrapper"]);
  return isThere() ? prefix : undefined;
}

/** The folder of an OpenSSH, and of the library that gives its server a list of users other than the machine's. */
export function findOpenSsh(): string {
  const prefix = provideOpenSsh();
  if (!prefix) throw new Error("The tests over ssh need micromamba, mamba or conda, to install OpenSSH with.");
  return prefix;
}

/** The test runners' global setup. Left to the workers, one would install over the programs that another runs. */
export default function installPrograms(): void {
  findPrograms();
  provideOpenSsh();
}

function locate(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

function collect(folders: string[]): Omit<Programs, "helm3"> | undefined {
  const entries = NAMES.map((name) => [name, locate(name, folders)]);
  return entries.every(([, file]) => file) ? (Object.fromEntries(entries) as Programs) : undefined;
}
