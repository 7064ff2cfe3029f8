import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { ControlPlane } from "../control-plane";
import { createRecorder } from "../support/events";
import { NODE_NAME, paths, sha256 } from "../support/objects";
import { report } from "../support/report";
import type { Addon, AnyObject, Distribution } from "../types";
import { disabledBy, isDisabled } from "./disable";
import { applySet, gvkOf } from "./object-set";
import { parseManifest } from "./parse";

/** Each method resolves after the pass that follows it. A broken file shows in Events; it does not reject. */
export interface DeployController {
  /** Stands for the server's root, as `--server-files` takes it. */
  root: string;
  /** The manifests folder. It is also scanned every 15 seconds. */
  dir: string;
  write(name: string, text: string): Promise<void>;
  /** Removes only the file: as on a real server, its Addon and objects stay. */
  remove(name: string): Promise<void>;
  scan(): Promise<void>;
  scanEvery(milliseconds: number): void;
  /** Reads `disable` from the configuration. Applies every file again, changed or not, and keeps doing so until a pass has no error. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

const GVKS = "addon.k3s.cattle.io/gvks";
const SCAN_INTERVAL_MS = 15_000;

export function startDeployController(
  plane: ControlPlane,
  distribution: Distribution,
  node = NODE_NAME,
): DeployController {
  const api = plane.api.as(`deploy@${node}`);
  const record = createRecorder(api, "deploy", node);
  const root = join(plane.dir, node);
  const [dir, configDir] = [
    join(root, `var/lib/rancher/${distribution}/server/manifests`),
    join(root, `etc/rancher/${distribution}`),
  ];
  for (const folder of [dir, configDir]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(root, "etc/hostname"), `${node}\n`);
  /** Files that applied, by their time of change. They are left alone even when their Addon is deleted. */
  const settled = new Map<string, number>();
  let disabled: string[] = [];
  let forced = false;
  let passes = Promise.resolve();

  async function applyFile(file: string, content: Buffer): Promise<boolean> {
    const [name = ""] = basename(file).split(".");
    const source = `/var/lib/rancher/${distribution}/server/manifests/${file}`;
    const checksum = sha256(content);
    const path = paths.addons("kube-system", name);
    const blank = { apiVersion: "k3s.cattle.io/v1", kind: "Addon", metadata: { name }, spec: { source } };
    const addon = (await api.get<Addon>(path)) ?? (await api.create<Addon>(paths.addons("kube-system"), blank));
    if (!forced && addon.spec?.checksum === checksum) return true;

    let objects: AnyObject[];
    try {
      objects = parseManifest(content.toString());
    } catch (error) {
      const message = `Parse manifest at "${source}" failed: ${(error as Error).message}`;
      await record(addon, "Warning", "ParseManifestFailed", message);
      return false;
    }

    await record(addon, "Normal", "ApplyingManifest", `Applying manifest at "${source}"`);
    const earlierGvks = addon.metadata.annotations?.[GVKS]?.split(";").filter(Boolean) ?? [];
    const errors = await applySet(api, addon, objects, earlierGvks);
    if (errors.length > 0) {
      const message = `Applying manifest at "${source}" failed: ${errors.join(", ")}`;
      await record(addon, "Warning", "ApplyManifestFailed", message);
      return false;
    }
    await record(addon, "Normal", "AppliedManifest", `Applied manifest at "${source}"`);
    const annotations = { [GVKS]: [...new Set(objects.map(gvkOf))].join(";") };
    await api.patch(path, { metadata: { annotations }, spec: { source, checksum } });
    return true;
  }

  /** Its objects go, then the file, then the Addon. */
  async function disableFile(file: string): Promise<void> {
    const path = paths.addons("kube-system", basename(file).split(".")[0]);
    const addon = await api.get<Addon>(path);
    if (addon) await applySet(api, addon, [], addon.metadata.annotations?.[GVKS]?.split(";").filter(Boolean) ?? []);
    rmSync(join(dir, file));
    if (addon) await api.delete(path);
  }

  async function restart(): Promise<void> {
    const added = disabledBy(configDir).filter((name) => !disabled.includes(name));
    disabled = [...disabled, ...added];
    if (added.length > 0) {
      const [path, key] = [`${paths.nodes}/${node}`, `${distribution}.io/node-args`];
      const args = JSON.parse((await api.get(path))?.metadata.annotations?.[key] ?? "[]") as string[];
      const annotations = { [key]: JSON.stringify([...args, ...added.flatMap((name) => ["--disable", name])]) };
      await api.patch(path, { metadata: { annotations } });
    }
    return scan(true);
  }

  async function pass(force: boolean): Promise<void> {
    forced ||= force;
    let clean = true;
    for (const [file, changedAt, content] of readManifests(dir)) {
      if (isDisabled(file, disabled)) {
        await disableFile(file);
        continue;
      }
      if (!forced && settled.get(file) === changedAt) continue;
      // An error here, such as a name that no Addon can have, leaves no trace in the cluster.
      const applied = await applyFile(file, content).catch((error: unknown) => report(`manifest ${file}`, error));
      if (applied) settled.set(file, changedAt);
      else clean = false;
    }
    if (clean) forced = false;
  }

  const scan = (force = false): Promise<void> =>
    (passes = passes.then(() => pass(force)).catch((error: unknown) => report("manifests", error)));
  let timer: NodeJS.Timeout | undefined;
  let isScanning = false;
  function scanEvery(milliseconds: number): void {
    clearInterval(timer);
    timer = setInterval(() => {
      if (isScanning) return;
      isScanning = true;
      void scan().then(() => (isScanning = false));
    }, milliseconds).unref();
  }
  scanEvery(SCAN_INTERVAL_MS);

  return {
    root,
    dir,
    write(name, text) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), text);
      settled.delete(name);
      return scan();
    },
    remove(name) {
      rmSync(join(dir, name));
      return scan();
    },
    scan: () => scan(),
    scanEvery,
    restart,
    stop() {
      clearInterval(timer);
      return passes;
    },
  };
}

function readManifests(dir: string): [file: string, changedAt: number, content: Buffer][] {
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  const names = new Set(files.map((file) => basename(file)));
  return files
    .filter((file) => /^[^.].*\.(ya?ml|json)$/i.test(basename(file)) && !names.has(`${basename(file)}.skip`))
    .map((file) => [file, statSync(join(dir, file)).mtimeMs, readFileSync(join(dir, file))]);
}
