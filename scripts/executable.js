// Makes one file that runs Refloat with no Node installed: a copy of this Node, with the built package inside.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { program } from "commander";
import { LICENSES_FILE, noticesUnder, sectionsOf } from "./licenses.js";
import { ROOT } from "./stamp.js";

const EXE = process.platform === "win32" ? ".exe" : "";
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

// npm runs a script in the package's folder, wherever it was called.
const typed = (path) => resolve(process.env.INIT_CWD ?? ".", path);
const { out, helm, helmLicenses, nodeLicense } = program
  .name("npm run executable --")
  .option("--out <file>", "where to write it", typed, typed(`refloat${EXE}`))
  .option("--helm <file>", "a Helm for this platform, to put inside", typed)
  .option(
    "--helm-licenses <folder>",
    "the licences of that Helm and its Go modules, if conda did not install it",
    typed,
  )
  .option("--node-license <file>", "Node's LICENSE, if it does not lie beside this Node", typed)
  .parse()
  .opts();

function nodeNotice() {
  const places = ["LICENSE", "../LICENSE", "../share/doc/nodejs/LICENSE", "../share/licenses/nodejs/LICENSE"];
  const file = (nodeLicense ? [nodeLicense] : places.map((place) => join(dirname(process.execPath), place))).find(
    fs.existsSync,
  );
  if (!file)
    program.error("Node's licence was not found, and the executable must carry it. Name it with --node-license.");
  return [`Node.js ${process.version}`, fs.readFileSync(file, "utf8")];
}

function helmVersion() {
  try {
    return execFileSync(helm, ["version", "--short"], { encoding: "utf8", stdio: "pipe" }).trim();
  } catch (error) {
    program.error(`${helm} is no Helm that runs here: ${error.message.split("\n")[0]}`);
  }
}

/** conda-forge's package of Helm has the licence of each Go module. It stays in conda's cache, which the record names. */
function licensesFromConda() {
  const records = join(fs.realpathSync(helm), "..", "..", "conda-meta");
  const name = fs.existsSync(records) && fs.readdirSync(records).find((one) => /^kubernetes-helm-\d/.test(one));
  const cached = name && JSON.parse(fs.readFileSync(join(records, name), "utf8")).extracted_package_dir;
  return cached && join(cached, "info", "licenses");
}

function helmNotices() {
  const name = `Helm ${helmVersion()}`;
  const folder = helmLicenses ?? licensesFromConda();
  const isFolder = folder && fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  const notices = isFolder ? noticesUnder(folder, name) : [];
  if (notices.length === 0)
    program.error(
      `The licences of Helm and its Go modules were not found${folder ? ` in ${folder}` : ""}, and the executable must carry them. ` +
        "Take conda-forge's kubernetes-helm, or name their folder with --helm-licenses. See docs/executable.md.",
    );
  return notices;
}

/** What the npm package holds, by path. */
function packageFiles() {
  const { files } = JSON.parse(fs.readFileSync(join(ROOT, "package.json"), "utf8"));
  const names = files
    .flatMap((folder) => fs.readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(ROOT, join(entry.parentPath, entry.name)).replaceAll("\\", "/"));
  return new Map(["package.json", "LICENSE", ...names.sort()].map((name) => [name, fs.readFileSync(join(ROOT, name))]));
}

function blobOf(contents, work) {
  const hash = createHash("sha256");
  const assets = { index: join(work, "index") };
  const files = [...contents].map(([name, bytes], i) => {
    hash.update(`${name}\0${bytes.length}\0`).update(bytes);
    assets[name] = join(work, String(i));
    fs.writeFileSync(assets[name], gzipSync(bytes));
    return { name, size: bytes.length, mode: name.startsWith("tools/") ? 0o700 : 0o600 };
  });
  fs.writeFileSync(assets.index, JSON.stringify({ id: hash.digest("hex").slice(0, 16), files }));
  // Relative, since Node records this path.
  const main = "scripts/executable-entry.cjs";
  const [config, output] = [join(work, "config.json"), join(work, "blob")];
  fs.writeFileSync(config, JSON.stringify({ main, output, assets, disableExperimentalSEAWarning: true }));
  execFileSync(process.execPath, ["--experimental-sea-config", config], { cwd: ROOT, stdio: "pipe" });
  return fs.readFileSync(output);
}

if (process.config.variables.node_shared)
  program.error("This Node is only a launcher for a shared library. Run this with a Node from nodejs.org.");
if (fs.statSync(out, { throwIfNoEntry: false })?.isDirectory())
  program.error(`${out} is a folder. --out names a file.`);

const contents = packageFiles();
const notices = [nodeNotice(), ...(helm ? helmNotices() : [])];
contents.set(LICENSES_FILE, Buffer.from(contents.get(LICENSES_FILE) + sectionsOf(notices)));
if (helm) contents.set(`tools/helm${EXE}`, fs.readFileSync(helm));

// postject warns about each of Node's unnamed sections. It throws where it fails.
console.warn = () => undefined;
const { inject } = await import("postject");
const work = fs.mkdtempSync(join(tmpdir(), "refloat-executable-build-"));
// It replaces an earlier one only once it is whole, and also while that one runs.
const draft = `${out}.${process.pid}.part`;
const sign = (...flags) => process.platform === "darwin" && execFileSync("codesign", [...flags, draft]);
try {
  fs.mkdirSync(dirname(out), { recursive: true });
  fs.copyFileSync(process.execPath, draft);
  fs.chmodSync(draft, 0o755);
  sign("--remove-signature");
  await inject(draft, "NODE_SEA_BLOB", blobOf(contents, work), { sentinelFuse: FUSE, machoSegmentName: "NODE_SEA" });
  sign("--sign", "-");
  fs.renameSync(draft, out);
} finally {
  for (const path of [work, draft]) fs.rmSync(path, { recursive: true, force: true });
}
console.log(
  `Wrote ${out} (${Math.round(fs.statSync(out).size / 2 ** 20)} MiB), for ${process.platform} on ${process.arch}.`,
);
