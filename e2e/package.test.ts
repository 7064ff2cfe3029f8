import { execFile, execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findPrograms } from "./sandbox";
import { type Dashboard, startDashboard } from "./support/dashboard";
import { appEntries, fillPath } from "./support/routes";

const run = promisify(execFile);
const ROOT = join(import.meta.dirname, "..");
const folder = fs.mkdtempSync(join(tmpdir(), "refloat-package-"));
const installed = join(folder, "package", "bin", "refloat.js");
const executable = join(folder, "plugins", "kubectl-refloat");
// A server's own kubeconfig is found whatever HOME says, and must be left alone.
const DEMO = fs.existsSync("/etc/rancher") ? ["--demo"] : [];
const dashboards: Dashboard[] = [];

/** All that npm does with a package that needs nothing else, in a tenth of its time. */
async function install(): Promise<void> {
  await run("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: ROOT });
  const tarball = fs.readdirSync(folder).find((name) => name.endsWith(".tgz"));
  await run("tar", ["-xzf", tarball], { cwd: folder });
}

const pack = (...flags: string[]) =>
  run(process.execPath, ["scripts/executable.js", "--out", executable, ...flags], { cwd: ROOT });

/** A stand-in for Helm, which would take seconds to pack, laid out as conda installs it. */
async function makeExecutable(): Promise<void> {
  const files = {
    "conda/bin/helm": '#!/bin/sh\necho v3.0.1\n[ "$1" != mark ] || : > "$HOME/marked"\n',
    "conda/conda-meta/kubernetes-helm-3.0.1-0.json": JSON.stringify({ extracted_package_dir: join(folder, "cached") }),
    "cached/info/licenses/license-files/example.com/module/LICENSE": "The module's terms",
  };
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  await pack("--helm", join(folder, "conda/bin/helm"));
}

beforeAll(() => Promise.all([install(), makeExecutable()]));

afterAll(async () => {
  await Promise.all(dashboards.map((dashboard) => dashboard.stop()));
  fs.rmSync(folder, { recursive: true, force: true });
});

async function serveDemo(program: string, env: Record<string, string>): Promise<Dashboard> {
  const dashboard = await startDashboard(DEMO, {
    program,
    env: { KUBECONFIG: undefined, XDG_CACHE_HOME: undefined, ...env },
  });
  dashboards.push(dashboard);
  expect(await (await dashboard.fetch("/")).text()).toContain("This is a demo, not your cluster.");
  const { subjects } = await (await dashboard.fetch("/api/subjects")).json();
  expect(subjects).toContainEqual(expect.objectContaining({ kind: "HelmChart", name: "metrics", state: "stuck" }));
  return dashboard;
}

describe("the installed package", () => {
  test("serves the demo when there is no kubeconfig, and every page with its scripts and styles", async () => {
    const dashboard = await serveDemo(installed, { HOME: folder });
    const assets = new Set<string>();
    for (const { path } of appEntries().filter(({ isPage }) => isPage)) {
      const response = await dashboard.fetch(fillPath(path, "HelmChart", "shop"));
      const named = (await response.text()).match(/\/_next\/static\/[\w/.~-]+\.(js|css)/g) ?? [];
      expect([response.status, named.length > 0], path).toEqual([200, true]);
      for (const asset of named) assets.add(asset);
    }
    for (const asset of assets) expect((await dashboard.fetch(asset, { method: "HEAD" })).status, asset).toBe(200);
  });

  test("needs no network and no script to install", () => {
    const manifest = JSON.parse(fs.readFileSync(join(folder, "package", "package.json"), "utf8"));
    expect(manifest.bin).toEqual({ refloat: "bin/refloat.js", "kubectl-refloat": "bin/refloat.js" });
    expect(Object.keys(manifest).filter((key) => /dependencies$/i.test(key))).toEqual(["devDependencies"]);
    expect(Object.keys(manifest.scripts).filter((name) => name.endsWith("install"))).toEqual([]);
  });

  test("has the other commands too", () => {
    const input = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: apps\n";
    expect(execFileSync(installed, ["lint", "-"], { input, cwd: folder }).toString()).toBe("No problems in 1 file.\n");
  });

  test("points a misspelt command to the list of them", async () => {
    await expect(run(installed, ["chek"])).rejects.toThrow("`refloat --help` lists the commands");
  });

  test("carries the licences of the command's, the pages' and Next's own packages, and none of the tools'", async () => {
    const { stdout } = await run(installed, ["licenses"]);
    for (const name of ["commander", "@codemirror/view", "react-dom", "@fontsource-variable/inter", "cookie (in next)"])
      expect(stdout).toContain(`\n${name}${name.endsWith(")") ? "\n" : " "}`);
    expect(stdout).toContain("SIL OPEN FONT LICENSE");
    expect(stdout).not.toMatch(/^(vitest|eslint) \d/m);
  });
});

describe("the executable", () => {
  const newHome = () => fs.mkdtempSync(join(folder, "home-"));
  const runAt = (HOME: string, ...args: string[]) => run(executable, args, { env: { HOME, PATH: "", TMPDIR: HOME } });
  const cacheIn = (home: string) => join(home, ".cache", "refloat-executable");
  const home = newHome();

  test("serves and checks with nothing on PATH, started twice at once, and says how to reach it over ssh", async () => {
    const [dashboard, { stdout }] = await Promise.all([
      serveDemo(executable, {
        HOME: home,
        PATH: "",
        USER: "ops",
        SUDO_USER: undefined,
        SSH_CONNECTION: "192.0.2.9 51234 192.0.2.1 22",
      }),
      runAt(home, "check", "--snapshot", join(ROOT, "demo")).catch((stuck) => stuck),
    ]);
    expect(stdout).toContain("STUCK HelmChart kube-system/metrics");
    const { port } = new URL(dashboard.origin);
    await expect.poll(dashboard.log).toContain(`ssh -N -L ${port}:127.0.0.1:${port} ops@192.0.2.1`);
    expect(fs.statSync(cacheIn(home)).mode & 0o777).toBe(0o700);
    expect(fs.readdirSync(cacheIn(home), { recursive: true }).filter((name) => name.endsWith(".part"))).toEqual([]);
  });

  test("puts back what its cache has lost, and carries Node's and Helm's licences too", async () => {
    await runAt(home, "--version");
    const [id] = fs.readdirSync(cacheIn(home));
    fs.rmSync(join(cacheIn(home), id, "bin"), { recursive: true });
    fs.truncateSync(join(cacheIn(home), id, "dist", "THIRD-PARTY-LICENSES"));
    expect((await runAt(home, "licenses")).stdout).toMatch(
      /^commander [^]*^Node\.js is licensed[^]*example\.com\/module \(in Helm v3\.0\.1\)\n\nThe module's terms$/m,
    );
  });

  test("is not made with a Helm whose licences are missing", async () => {
    const empty = newHome();
    await expect(pack("--helm", join(folder, "conda/bin/helm"), "--helm-licenses", empty)).rejects.toThrow(
      `The licences of Helm and its Go modules were not found in ${empty}`,
    );
  });

  test("passes over a cache that others can write to", async () => {
    const shared = newHome();
    fs.mkdirSync(cacheIn(shared), { recursive: true });
    fs.chmodSync(cacheIn(shared), 0o777);
    await runAt(shared, "--version");
    expect(fs.readdirSync(cacheIn(shared))).toEqual([]);
    expect(fs.readdirSync(shared)).toContain(`refloat-executable-${process.geteuid()}`);
  });

  test("puts the Helm inside it on PATH", async () => {
    // A credential plugin is the one program that is looked for with no cluster to ask.
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "helm", args: ["mark"] };
    const kubeconfig = {
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
      clusters: [{ name: "a", cluster: { server: "https://cluster.invalid" } }],
      users: [{ name: "a", user: { exec } }],
    };
    fs.writeFileSync(join(home, "kubeconfig"), JSON.stringify(kubeconfig));
    await expect(runAt(home, "check", "--kubeconfig", join(home, "kubeconfig"))).rejects.toMatchObject({ code: 2 });
    expect(fs.readdirSync(home)).toContain("marked");
  });

  test("is a plugin of kubectl's", async () => {
    const env = { HOME: home, PATH: dirname(executable) };
    const { stdout } = await run(findPrograms().kubectl, ["refloat", "check", "--help"], { env });
    expect(stdout).toMatch(/^Usage: kubectl refloat check /);
  });
});
