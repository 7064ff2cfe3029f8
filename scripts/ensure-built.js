// Installs and builds whatever is missing or outdated, so that one command works on a fresh clone.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, sourceStamp, STAMP_FILE } from "./stamp.js";

// Standard output belongs to the command that follows, and to `npm pack --json`.
const options = { cwd: ROOT, stdio: ["ignore", 2, 2] };

function isInstalled([name, version]) {
  const manifest = join(ROOT, "node_modules", name, "package.json");
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === version;
}

const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
if (!Object.entries(devDependencies).every(isInstalled)) {
  console.error("Installing dependencies...");
  // These flags also hold during `npm install -g` from a git URL, which otherwise skips what the build needs.
  const args = [
    "ci",
    "--global=false",
    "--prefix",
    ".",
    "--include=dev",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--dry-run=false",
  ];
  execFileSync("npm", args, { ...options, shell: process.platform === "win32" });
}

const isCurrent = existsSync(STAMP_FILE) && readFileSync(STAMP_FILE, "utf8") === sourceStamp();
if (!isCurrent || process.argv.includes("--force")) {
  console.error("Building Refloat. This takes a minute or two...");
  execFileSync(process.execPath, ["scripts/build.js"], options);
}
