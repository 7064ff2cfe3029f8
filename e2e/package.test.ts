import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Dashboard, startDashboard } from "./support/dashboard";
import { appEntries, fillPath } from "./support/routes";

let folder: string;
let command: string;
let dashboard: Dashboard;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "refloat-package-"));
  execFileSync("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: join(import.meta.dirname, "..") });
  const [tarball] = readdirSync(folder);
  // An empty cache and --offline show that it needs no network.
  execFileSync(
    "npm",
    ["install", "--global", "--offline", "--prefix", folder, "--cache", join(folder, "cache"), `./${tarball}`],
    { cwd: folder },
  );
  command = join(folder, "bin", "refloat");
  // A server's own kubeconfig is found whatever HOME says, and must be left alone.
  const args = existsSync("/etc/rancher") ? ["--demo"] : [];
  dashboard = await startDashboard(args, { entry: command, env: { HOME: folder, KUBECONFIG: undefined } });
});

afterAll(async () => {
  await dashboard?.stop();
  rmSync(folder, { recursive: true, force: true });
});

test("with no kubeconfig, the installed command serves the demo", async () => {
  expect(await (await dashboard.fetch("/")).text()).toContain("This is a demo, not your cluster.");
  const { subjects } = await (await dashboard.fetch("/api/subjects")).json();
  expect(subjects).toContainEqual(expect.objectContaining({ kind: "HelmChart", name: "metrics", state: "stuck" }));
});

test.each(appEntries().filter(({ isPage }) => isPage))(
  "it serves $path with its scripts and styles",
  async ({ path }) => {
    const response = await dashboard.fetch(fillPath(path, "HelmChart", "shop"));
    const assets = new Set((await response.text()).match(/\/_next\/static\/[\w/.~-]+\.(js|css)/g));
    expect([response.status, assets.size > 0]).toEqual([200, true]);
    for (const asset of assets) expect((await dashboard.fetch(asset, { method: "HEAD" })).status).toBe(200);
  },
);

test("its other commands work too", () => {
  const output = execFileSync(command, ["lint", "-"], {
    input: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: apps\n",
    cwd: folder,
  });
  expect(output.toString()).toBe("No problems in 1 file.\n");
});
