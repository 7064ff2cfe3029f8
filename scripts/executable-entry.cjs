// What the executable runs first: it unpacks Refloat into a private cache, and starts the command from there.
const fs = process.getBuiltinModule("node:fs");
const os = process.getBuiltinModule("node:os");
const path = process.getBuiltinModule("node:path");
const sea = process.getBuiltinModule("node:sea");

const user = process.geteuid?.();

/** Whoever can write to the folder, or replace it, could have us run their code. */
function privateFolderIn(parent, name) {
  const folder = path.join(parent, name);
  const isOurs = ({ uid }) => user === undefined || uid === user;
  const { mode, uid } = fs.statSync(parent);
  const isOpenToAll = user !== undefined && mode & 0o002 && !(mode & 0o1000);
  if (isOpenToAll || !(uid === 0 || isOurs({ uid }))) throw new Error(`others can change ${parent}`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = fs.lstatSync(folder);
  if (!stats.isDirectory() || !isOurs(stats) || (user !== undefined && stats.mode & 0o077))
    throw new Error(`${folder} is not private`);
  return folder;
}

function inUserCache() {
  const cache = path.resolve(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"));
  // sudo may keep HOME, where root must leave nothing that its owner cannot remove.
  if (!fs.existsSync(cache) && [user ?? 0, 0].includes(fs.statSync(path.dirname(cache)).uid))
    fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
  return privateFolderIn(cache, "refloat-executable");
}

function inTemporaryFolder() {
  return privateFolderIn(os.tmpdir(), `refloat-executable-${user ?? ""}`);
}

/**
 * Each file appears whole, by a rename, and none is ever removed. So two starts need no lock, and what a cleaner or
 * a power cut has damaged is put back.
 */
function unpackInto(root, files) {
  const suffix = `.${crypto.randomUUID()}.part`;
  for (const { name, size, mode } of files) {
    const file = path.join(root, name);
    if (fs.statSync(file, { throwIfNoEntry: false })?.size === size) continue;
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    try {
      fs.writeFileSync(file + suffix, process.getBuiltinModule("node:zlib").gunzipSync(sea.getRawAsset(name)), {
        mode,
      });
      fs.renameSync(file + suffix, file);
    } finally {
      fs.rmSync(file + suffix, { force: true });
    }
  }
  return root;
}

function unpack() {
  const { id, files } = JSON.parse(sea.getAsset("index", "utf8"));
  const faults = [];
  for (const place of [inUserCache, inTemporaryFolder]) {
    try {
      return unpackInto(path.join(place(), id), files);
    } catch (error) {
      faults.push(error.message);
    }
  }
  console.error(`refloat: It has nowhere to unpack itself: ${faults.join("; ")}.`);
  console.error("Name a folder of your own in XDG_CACHE_HOME.");
  process.exit(2);
}

const root = unpack();
const tools = path.join(root, "tools");
if (fs.existsSync(tools))
  process.env.PATH = [tools, process.env.PATH ?? "/usr/bin:/bin"].filter(Boolean).join(path.delimiter);
import(process.getBuiltinModule("node:url").pathToFileURL(path.join(root, "bin", "refloat.js")).href);
