import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
export const STAMP_FILE = join(ROOT, "dist", "stamp");

const SOURCES = [
  "app",
  "components",
  "lib",
  "proxy.ts",
  "instrumentation.ts",
  "next.config.js",
  "package.json",
  "scripts/build.js",
  "scripts/licenses.js",
];

function filesIn(path) {
  return statSync(path).isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => filesIn(join(path, name)))
    : [path];
}

/** A hash of all that goes into dist/. */
export function sourceStamp() {
  const hash = createHash("sha256");
  const files = SOURCES.flatMap((path) => filesIn(join(ROOT, path))).filter((file) => !file.endsWith(".test.ts"));
  for (const file of files) hash.update(file.slice(ROOT.length)).update(readFileSync(file));
  return hash.digest("hex");
}
