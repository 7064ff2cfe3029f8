import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Files, writeTarGz } from "@/lib/helm/tar";
import { Failure } from "@/lib/kube/failure";

/** Checked before collecting too, so that a wrong path fails at once. */
export function assertFreePath(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !(stats.isDirectory() && readdirSync(path).length === 0)) {
    throw new Failure("invalid", `${path} exists already, and Refloat will not overwrite it.`);
  }
}

/** Saves as a .tar.gz if the path says so, and else as a folder. */
export function saveSnapshotFiles(files: Files, path: string): void {
  assertFreePath(path);
  const entries = /\.(tar\.gz|tgz)$/i.test(path)
    ? [[path, writeTarGz(files, new Date())] as const]
    : [...files].map(([name, body]) => [join(path, name), body] as const);
  for (const [file, body] of entries) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, body, { flag: "wx" });
  }
}
