import type { Distribution } from "./nodes";
import { type FirstVersions, REMOVED_APIS, type RemovedApi } from "./version-facts";

/** A version of k3s or RKE2. */
export interface Version {
  minor: number;
  patch: number;
  /** The 2 of `+k3s2` or `+rke2r2`. */
  build: number;
  distribution?: Distribution;
}

/** An image's tag has `-` in place of `+`. */
const VERSION = /^v?1\.(\d{1,3})\.(\d{1,3})(?:-rc\.?\d+)?(?:[+-](k3s|rke2r)?(\d{1,3}))?$/;

export function parseVersion(text: string | undefined): Version | undefined {
  const [, minor, patch, name, build = 1] = VERSION.exec(text?.trim() ?? "") ?? [];
  const distribution = name === undefined ? undefined : name === "k3s" ? name : "rke2";
  return minor ? { minor: Number(minor), patch: Number(patch), build: Number(build), distribution } : undefined;
}

export function formatVersion({ minor, patch, build, distribution }: Version): string {
  return `v1.${minor}.${patch}${distribution ? `+${distribution === "k3s" ? "k3s" : "rke2r"}${build}` : ""}`;
}

export function compareVersions(a: Version, b: Version): number {
  return a.minor - b.minor || a.patch - b.patch || a.build - b.build;
}

/** Whether a version has the change that came with these. */
export function hasReached(version: Version, firstVersions: FirstVersions): boolean {
  const firsts = firstVersions.flatMap((text) => parseVersion(text) ?? []);
  const first = firsts.find(({ minor }) => minor === version.minor);
  return first ? compareVersions(version, first) >= 0 : firsts.every(({ minor }) => minor < version.minor);
}

/** Undefined if this minor release of Kubernetes still serves the kind, or never had it. */
export function removalOf(object: { apiVersion: string; kind: string }, minor: number): RemovedApi | undefined {
  return REMOVED_APIS.find(
    (api) => api.minor <= minor && api.apiVersion === object.apiVersion && (api.kinds?.includes(object.kind) ?? true),
  );
}
