import { type ControlPlane, paths } from "@/e2e/sandbox";
import { run } from "@/e2e/sandbox/support/processes";
import { runRefloat } from "@/e2e/support/cli";
import { startDashboard } from "@/e2e/support/dashboard";
import { editableOf } from "@/lib/change/editable";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import { toYaml } from "@/lib/yaml/write";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { APP } from "./charts";
import { Rig } from "./rig";

let plane: ControlPlane;
let rig: Rig;

beforeAll(async () => {
  ({ plane } = rig = await Rig.start());
  return () => rig.stop();
});

const liveOf = (name) => plane.api.get(paths.helmCharts("kube-system", name));
const fileOf = async (name, spec) => toYaml(applyMergePatch(editableOf(await liveOf(name)), { spec }));
const write = (args, stdin = "") =>
  runRefloat([...args, "--kubeconfig", plane.kubeconfig, "--helm", rig.helmOf(4), "--wait", "0"], { stdin });

async function installed(name, spec = {}) {
  const chart = await rig.add(name, APP, 4, spec);
  expect(await chart.run("install")).toBe("");
  return chart;
}

describe("apply and rerun", () => {
  test("a file as Windows saves it is previewed, and written with --yes; what it leaves out of metadata stays", async () => {
    await installed("plain");
    const file = `\uFEFF---\n${await fileOf("plain", { values: { replicas: 2 }, failurePolicy: null })}`.replaceAll(
      "\n",
      "\r\n",
    );
    await plane.api.patch(paths.helmCharts("kube-system", "plain"), { metadata: { labels: { team: "web" } } });
    const preview = await write(["apply", "-"], file);
    expect(preview).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Change Deployment plain\/app\n(.*\n)*.*\+ +replicas: 2/),
    });
    expect(preview.stdout).not.toMatch(/^ +- +failurePolicy/m);
    expect((await liveOf("plain")).spec.values).toBeUndefined();
    const { code, stdout } = await write(["apply", "-", "--yes", "--json"], file);
    expect([code, JSON.parse(stdout).preview.outcomes[0].rehearsal]).toMatchObject([
      0,
      {
        status: "passes",
        changes: [{ action: "change", kind: "Deployment", namespace: "plain", name: "app" }],
        failures: [],
        unchecked: [],
      },
    ]);
    expect(await liveOf("plain")).toMatchObject({
      metadata: { labels: { team: "web" } },
      spec: { values: { replicas: 2 } },
    });
    expect(await write(["apply", "-", "--yes"], file)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Nothing to change"),
    });
  });

  test("a harmless failure is shown at its line, and needs --force", async () => {
    await installed("harmless");
    const file = await fileOf("harmless", { valuesContent: 'replicas: 1\ngreeting: ""\n' });
    const line = file.split("\n").findIndex((text) => text.includes("greeting")) + 1;
    const refused = await write(["apply", "-", "--yes"], file);
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`<stdin>:${line}:5: error template-error`),
    });
    expect((await liveOf("harmless")).spec.valuesContent).toBeUndefined();
    expect((await write(["apply", "-", "--yes", "--force"], file)).code).toBe(0);
    expect((await write(["rerun", "harmless", "--yes"])).code).toBe(1);
    expect((await write(["rerun", "harmless", "--yes", "--no-rehearsal"])).code).toBe(0);
  });

  test("a failure that ends in an uninstall, and a vital deletion, need the name, which --force is not", async () => {
    await installed("risky");
    const [invalid, bare] = [
      await fileOf("risky", { values: { port: 70_000 } }),
      await fileOf("risky", { values: { claim: false } }),
    ];
    for (const file of [invalid, bare]) {
      const { code, stdout, stderr } = await write(["apply", "-", "--yes", "--force"], file);
      expect([code, stdout, stderr]).toEqual([
        1,
        expect.stringContaining("PersistentVolumeClaim"),
        expect.stringContaining("--allow-uninstall risky"),
      ]);
    }
    expect((await liveOf("risky")).spec.values).toBeUndefined();
    expect((await write(["apply", "-", "--force", "--safer-policy"], invalid)).code).toBe(0);
    expect((await write(["apply", "-", "--safer-policy"], bare)).code).toBe(1);
    expect((await write(["apply", "-", "--yes", "--allow-uninstall", "risky"], bare)).code).toBe(0);
  });

  test("values that agree with a hand edit are no conflict", async () => {
    await installed("agreed");
    await plane.kubectl(["scale", "deployment/app", "--replicas=3", "--namespace=agreed"]);
    expect((await write(["rerun", "agreed", "--force"])).code).toBe(1);
    const { code, stdout } = await write(["apply", "-"], await fileOf("agreed", { values: { replicas: 3 } }));
    expect([code, stdout]).toEqual([0, expect.stringContaining("This changes nothing in the cluster.")]);
  });

  test("the adoption that a rehearsal gives settles every conflict", async () => {
    const chart = await rig.add("taken", APP, 4, { values: { claim: false } });
    await plane.kubectl(["create", "configmap", "app", "--namespace=taken", "--from-literal=greeting=hello"]);
    const service = {
      metadata: { name: "app", labels: { "app.kubernetes.io/managed-by": "kubectl" } },
      spec: { ports: [{ port: 80 }] },
    };
    await plane.api.create(`${paths.namespaces}/taken/services`, service);
    const { adoption } = await chart.rehearse();
    expect(adoption.command).toBe("refloat adopt --release taken/taken taken/ConfigMap/app taken/Service/app");
    const args = [
      ...adoption.command.split(" ").slice(1),
      "--rerun",
      "--yes",
      "--json",
      "--kubeconfig",
      plane.kubeconfig,
    ];
    const { stdout } = await runRefloat([...args, "--helm", rig.helmOf(4)]);
    expect(JSON.parse(stdout).preview.outcomes[0].rehearsal).toMatchObject({ status: "passes", adopted: [{}, {}] });
    expect(await chart.run("install")).toBe("");
  });

  test("a file with a slip, or with several objects, is refused with the cause", async () => {
    const file =
      "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: slip\nspec:\n  chart: oci://registry.example.test/a\n";
    expect(await write(["apply", "-"], `${file}  verison: "1"\n`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("<stdin>:7:3: error field-unknown"),
    });
    expect(await write(["apply", "-"], `${file}---\n${file.replace("slip", "other")}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("holds 2 objects"),
    });
    expect(await write(["apply", "-"], file)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Not rehearsed.*\n.*--chart.*--fetch-charts/),
    });
  });
});

test("a client that knows nothing of rehearsals goes on past a harmless failure, and not past a loss", async () => {
  const chart = await installed("old-client");
  const dashboard = await startDashboard(["--kubeconfig", plane.kubeconfig, "--helm", rig.helmOf(4)]);
  const statusOf = async (spec) => {
    const body = await chart.request(spec);
    const { fingerprint } = await (await dashboard.fetch("/api/preview", { body })).json();
    return (await dashboard.fetch("/api/apply", { body: { ...body, fingerprint } })).status;
  };
  try {
    expect([await statusOf({ values: { port: 70_000 } }), await statusOf({ values: { greeting: "" } })]).toEqual([
      403, 200,
    ]);
    expect((await dashboard.fetch("/api/editor/chart", { body: { spec: {} } })).status).toBe(403);
  } finally {
    await dashboard.stop();
  }
  expect(await runRefloat(["serve", "--in-cluster", "--fetch-charts"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot be used with"),
  });
});

describe("with a snapshot", () => {
  test("apply gives a script that makes the change, and shows no secret", async () => {
    await installed("carried", { set: { password: "Pl4nted-before" } });
    const [snapshot, script, file] = ["snapshot", "carry.sh", "carried.yaml"].map((name) => join(plane.dir, name));
    await runRefloat(["snapshot", snapshot, "--kubeconfig", plane.kubeconfig]);
    const config = { apiVersion: "helm.cattle.io/v1", kind: "HelmChartConfig", metadata: { name: "carried" } };
    writeFileSync(
      file,
      toYaml({ ...config, spec: { valuesContent: "replicas: 2\ntoken: Pl4nted-after\nEOF: a `b` $(c) $d\n" } }),
    );
    const { code, stdout, stderr } = await runRefloat(["apply", file, "--snapshot", snapshot, "--out", script]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/A Job upgrades.*Not rehearsed.*kubectl create/s)]);
    expect(stdout + stderr).not.toContain("Pl4nted");
    expect(statSync(script).mode & 0o077).toBe(0);
    const env = {
      KUBECONFIG: plane.kubeconfig,
      HOME: plane.dir,
      PATH: `${dirname(plane.programs.kubectl)}:${process.env.PATH}`,
    };
    expect((await run("sh", [script], { env })).code).toBe(0);
    const made = await plane.api.get(paths.helmChartConfigs("kube-system", "carried"));
    expect(made.spec.valuesContent).toBe("replicas: 2\ntoken: Pl4nted-after\nEOF: a `b` $(c) $d\n");
    expect((await runRefloat(["apply", file, "--snapshot", snapshot, "--yes"])).code).toBe(1);
    expect((await runRefloat(["apply", file, "--snapshot", snapshot, "--out", file])).code).toBe(1);
    expect(readFileSync(file, "utf8")).toContain("kind: HelmChartConfig");
  });

  test("fix gives the manifest to carry back, and logs and values read it too", async () => {
    const demo = (...args) =>
      runRefloat([...args, "--snapshot", "demo", "--json"]).then(({ stdout }) => JSON.parse(stdout));
    const { preview, carryBack } = await demo("fix", "wiki", "--answer", "version=1.1.0");
    expect(preview.outcomes).toMatchObject([{ action: "install", rehearsal: { status: "skipped" } }]);
    expect(carryBack.manifest).toMatch(/kind: HelmChart\n.*version: 1\.1\.0/s);
    expect(carryBack.script).toContain(
      "kubectl patch helmcharts.helm.cattle.io/wiki --namespace=kube-system --type=merge",
    );
    expect((await demo("logs", "wiki")).lines.join("\n")).toContain("Error: ");
    expect((await demo("logs", "wiki", "--previous")).previous).toBe(true);
    expect((await demo("values", "blog")).rows).toContainEqual(expect.objectContaining({ isDefault: false }));
  });
});
