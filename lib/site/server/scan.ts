import { isPackagedPath } from "@/lib/kube/packaged";
import type { Server, ServerFile } from "@/lib/kube/server";
import { baseNameOf, isScannedName } from "@/lib/manifest/file-name";

/** What a server's deploy controller makes of the files in its manifests folder. */

export function addonNameOf(path: string): string {
  return baseNameOf(path).split(".")[0] ?? "";
}

/** The path under the manifests folder. */
export function relativePathOf(path: string): string {
  return path.replace(/^.*?\/server\/manifests\//, "");
}

/** The names by which `disable` matches a file: its own without the ending, and each folder above it. */
export function disableNamesOfFile(path: string): string[] {
  const parts = relativePathOf(path).split("/");
  const file = parts.pop() ?? "";
  return [file.replace(/\.[^.]*$/, ""), ...parts.map((_, i) => parts.slice(0, i + 1).join("/"))];
}

/** It has a name that the server reads, unless that is skipped or disabled. */
export function isManifest({ path, isDangling }: ServerFile): boolean {
  return !isDangling && isScannedName(baseNameOf(path));
}

/** A `.skip` file counts for its name in every folder. */
export function skipFileOf({ manifests = [] }: Server, { path }: ServerFile): ServerFile | undefined {
  const ending = `/${baseNameOf(path)}.skip`;
  return manifests.find((file) => file.path.endsWith(ending));
}

export function isPackagedFile({ distribution = "k3s" }: Pick<Server, "distribution">, path: string): boolean {
  return isPackagedPath(relativePathOf(path), distribution);
}
