import { paths, type Sandbox, startSandbox, waitFor } from "@/e2e/sandbox";
import type { DeployController } from "@/e2e/sandbox/deploy-controller";
import { runRefloat } from "@/e2e/support/cli";
import { manifestOf } from "@/e2e/support/manifests";
import { resultOf } from "@/lib/change/change";
import { fileResultNow } from "@/lib/change/files/follow";
import type { Intent } from "@/lib/change/intent";
import type { Preview } from "@/lib/change/preview";
import { checksumOf } from "@/lib/cluster/server-files/files";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { chartPath, chartRef, NAMESPACE, PATIENCE, undoOf, Workshop } from "./workshop";

const FOLDER = "/var/lib/rancher/k3s/server/manifests";
const DROP_INS = "etc/rancher/k3s/config.yaml.d";
const TOKEN = "K10f00dfeed::server:never-shown";
const CLAIM = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: apps}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`;

describe("writes to the files of two servers", () => {
  let sandbox: Sandbox;
  let servers: DeployController[];
  let workshop: Workshop;

  const textsOf = (name) => servers.map(({ dir }) => fs.readFileSync(join(dir, name), "utf8"));
  const flagsFor = (some) => [
    "--kubeconfig",
    sandbox.kubeconfig,
    ...some.flatMap(({ root }) => ["--server-files", root]),
  ];
  const scan = async () => {
    for (const server of servers) await server.scan();
  };
  const place = async (name, one, two = one) => {
    await servers[0].write(name, one);
    await servers[1].write(name, two);
  };
  /** With no source, a chart starts no Job. */
  const idle = (name, spec = {}) => manifestOf("HelmChart", name, { version: "1.0.0", ...spec });
  const fileEdit = (name, text, more = {}): Intent => {
    const checksum = checksumOf(fs.readFileSync(join(servers[0].dir, name)));
    return { type: "file", server: "server-1", path: `${FOLDER}/${name}`, text, checksum, ...more };
  };
  const changedLinesOf = ({ writes }: Preview) =>
    writes
      .filter(({ object }) => object.kind === "ServerFile")
      .map(({ object, diff }) => [
        object.namespace,
        ...diff.filter(({ type }) => /added|removed/.test(type)).map(({ text }) => text.trim()),
      ]);
  const notesOf = ({ notes }: Preview) => notes.map(({ text }) => text).join("\n");
  const scanOften = () => {
    for (const server of servers) server.scanEvery(200);
    onTestFinished(() => servers.forEach((server) => server.scanEvery(2 ** 30)));
  };

  beforeAll(async () => {
    sandbox = await startSandbox();
    servers = [sandbox.deploy, await sandbox.addServer("server-2")];
    for (const server of servers) {
      server.scanEvery(2 ** 30);
      fs.writeFileSync(join(server.root, "etc/rancher/k3s/config.yaml"), `token: ${TOKEN}\ndisable: [servicelb]\n`);
    }
    workshop = new Workshop(sandbox, { serverFiles: servers.map(({ root }) => root) });
    const shop = manifestOf(
      "HelmChart",
      "shop",
      workshop.web({ valuesContent: "message: hi\nauth:\n  password: first-secret\n" }),
    );
    await place("shop.yaml", `# ours\n${shop}`, `\uFEFF${shop}---\n# theirs, ${TOKEN}\n`.replaceAll("\n", "\r\n"));
    await place("traefik.yaml", manifestOf("HelmChart", "traefik", workshop.web({ chart: "rbac" })));
    for (const name of ["shop", "traefik"]) await workshop.installed(name);
  });

  afterAll(async () => {
    workshop?.close();
    await sandbox?.stop();
  });

  it("changes the lines meant in each copy, follows the Addon, and takes it back", async () => {
    const before = textsOf("shop.yaml");
    const intent = await workshop.edit("shop", {
      spec: { valuesContent: "message: hi\nauth:\n  password: other-secret\n" },
    });
    const preview = await workshop.preview(intent);
    const lines = ["password: ********", "password: ********(new)"];
    expect(changedLinesOf(preview)).toEqual([
      ["server-1", ...lines],
      ["server-2", ...lines],
    ]);
    expect(JSON.stringify(preview)).not.toMatch(/-secret|never-shown/);
    expect(preview.outcomes).toMatchObject([{ action: "upgrade" }]);

    const applied = await workshop.apply(intent, {}, preview);
    expect(textsOf("shop.yaml")).toEqual(before.map((text) => text.replace("first-secret", "other-secret")));
    expect((await workshop.specOf("shop"))?.valuesContent).toContain("first-secret");
    expect(workshop.auditLines.at(-1)).toContain(`${FOLDER}/shop.yaml on server-2`);
    expect((await resultOf(workshop.context, preview.fingerprint))?.files).toMatchObject([{ state: "waiting" }]);
    await scan();
    expect((await resultOf(workshop.context, preview.fingerprint))?.files).toMatchObject([{ state: "applied" }]);
    await workshop.reaches("shop", 2);

    await workshop.apply(undoOf(applied));
    expect(textsOf("shop.yaml")).toEqual(before);
    await scan();
    await workshop.reaches("shop", 3);
    await workshop.installed("shop");
  });

  it("needs the chart's name where the file drops it, also in one copy alone", async () => {
    const dropped = fileEdit("shop.yaml", "# nothing\n");
    expect((await workshop.preview(dropped)).outcomes).toMatchObject([{ action: "uninstall", mayUninstall: true }]);
    await expect(workshop.apply(dropped)).rejects.toThrow("This can uninstall shop.");

    const [original, pal] = [textsOf("shop.yaml"), idle("pal")];
    onTestFinished(() => servers.forEach(({ dir }, i) => fs.writeFileSync(join(dir, "shop.yaml"), original[i])));
    await servers[0].write("shop.yaml", `${original[0]}---\n${pal}`);
    fs.writeFileSync(join(servers[1].dir, "shop.yaml"), pal);
    const intent = await workshop.edit("pal", { spec: { version: "2.0.0" } });
    await expect(workshop.apply(intent)).rejects.toThrow(
      "When server-2 applies its copy: A Job uninstalls the release apps/shop.",
    );
  });

  it("needs the Addon's name where the file drops a volume", async () => {
    await place("data.yaml", `${idle("data")}---\n${CLAIM}`);
    const intent = fileEdit("data.yaml", idle("data"));
    await expect(workshop.apply(intent)).rejects.toThrow("no longer has PersistentVolumeClaim apps/data");
    await workshop.apply(intent, { allowUninstall: ["data"] });
    expect(textsOf("data.yaml")).toEqual([idle("data"), idle("data")]);
  });

  it("shows the live edits that the whole file sets back, and removes what only the cluster has", async () => {
    await place("pair.yaml", `${idle("left")}---\n${idle("right")}`);
    await sandbox.api.patch(chartPath("right"), { spec: { version: "9.0.0" } });
    await sandbox.api.patch(chartPath("left"), { spec: { timeout: "9m" } });
    const intent = await workshop.edit("left", { spec: { version: "2.0.0", timeout: null } });
    const { writes } = await workshop.preview(intent);
    expect(writes.flatMap(({ object, byFile }) => (byFile ? [[object.name, byFile]] : []))).toEqual([
      ["left", "meant"],
      ["right", "side-effect"],
    ]);
    await workshop.apply(intent);
    await scan();
    expect([await workshop.specOf("left"), await workshop.specOf("right")]).toMatchObject([
      { version: "2.0.0" },
      { version: "1.0.0" },
    ]);
    expect(await workshop.specOf("left")).not.toHaveProperty("timeout");
  });

  it("finds no side effect in a second edit of one key before the scan, and one in any other key", async () => {
    const text = (version, a, b) => idle("twice", { version, valuesContent: `a: ${a}\nb: ${b}\n` });
    await place("twice.yaml", text("1.0.0", 1, 1));
    await workshop.apply(fileEdit("twice.yaml", text("2.0.0", 2, 1)));
    const tellingOf = async (...now) =>
      (await workshop.preview(fileEdit("twice.yaml", text(...now)))).writes.flatMap(({ byFile }) => byFile ?? []);
    expect(await tellingOf("3.0.0", 3, 1)).toEqual(["meant"]);
    expect(await tellingOf("3.0.0", 2, 2)).toEqual(["side-effect"]);
    expect(await tellingOf("2.0.0", 3, 1)).toEqual(["side-effect"]);
    await scan();
  });

  it("names the backup when it refuses an undo", async () => {
    await place("moved.yaml", idle("moved"));
    const applied = await workshop.apply(fileEdit("moved.yaml", idle("moved", { version: "2.0.0" })));
    fs.appendFileSync(join(servers[1].dir, "moved.yaml"), "# since\n");
    await expect(workshop.preview(undoOf(applied))).rejects.toMatchObject({
      code: "conflict",
      advice: { cure: expect.stringContaining(applied.files[0].backups[0]) },
    });
    await scan();
  });

  it("sends a safer policy ahead of the file that holds both it and the change", async () => {
    const text = (version, failurePolicy) =>
      `${idle("both", { version })}---\n${manifestOf("HelmChartConfig", "both", { failurePolicy })}`;
    await place("both.yaml", text("1.0.0", "reinstall"));
    const { done } = await workshop.apply(fileEdit("both.yaml", text("2.0.0", "retry")));
    expect(done.map(({ object }) => object.kind)).toEqual(["HelmChartConfig", "ServerFile", "ServerFile"]);
  });

  it("foresees the run that a Secret of values starts, and shows none of its data", async () => {
    const secret = (text) =>
      `apiVersion: v1\nkind: Secret\nmetadata: {name: own, namespace: kube-system}\nstringData:\n  v: "a: ${text}"\n`;
    await place("reader.yaml", idle("reader", { valuesSecrets: [{ name: "own", keys: ["v"] }] }));
    await place("own.yaml", secret("hidden-one"));
    await workshop.verdict(chartRef("reader"), () => true);
    const preview = await workshop.preview(fileEdit("own.yaml", secret("hidden-two")));
    expect(preview.outcomes.map(({ chart }) => chart.name)).toEqual(["reader"]);
    expect(JSON.stringify(preview)).not.toContain("hidden-");
  });

  it("refuses a file that changed since the preview, and a server that was not given", async () => {
    await place("solo.yaml", idle("solo"));
    const intent = await workshop.edit("solo", { spec: { version: "2.0.0" } });
    const seen = await workshop.preview(intent);
    fs.appendFileSync(join(servers[1].dir, "solo.yaml"), "# since\n");
    await expect(workshop.apply(intent, {}, seen)).rejects.toMatchObject({ code: "conflict" });

    const half = new Workshop(sandbox, { serverFiles: [servers[0].root] });
    onTestFinished(() => half.close());
    await expect(half.apply(intent)).rejects.toThrow("The server server-2 is not given");
    expect(textsOf("solo.yaml").join()).not.toContain("2.0.0");
    await half.apply(intent, { allowMissingServers: true });
    expect(textsOf("solo.yaml")).toEqual([idle("solo", { version: "2.0.0" }), `${idle("solo")}# since\n`]);
  });

  it("tells of a second file that defines the object, and of a later copy that does not parse", async () => {
    await place("twin-a.yaml", idle("twin"));
    await place("twin-b.yaml", idle("twin"));
    const intent = await workshop.edit("twin", { spec: { version: "2.0.0" } });
    expect(notesOf(await workshop.preview(intent))).toMatch(/twin-[ab]\.yaml defines .*twin too/);

    for (const name of ["twin-a.yaml", "twin-b.yaml"]) fs.appendFileSync(join(servers[1].dir, name), "open: [");
    const preview = await workshop.preview(intent);
    for (const name of ["twin-a.yaml", "twin-b.yaml"]) fs.rmSync(join(servers[1].dir, name));
    expect([changedLinesOf(preview), notesOf(preview)]).toEqual([
      [],
      expect.stringContaining("on server-2 is not valid"),
    ]);
  });

  it("does not blame the service for a file that was written again before the scan", async () => {
    await place("busy.yaml", idle("busy"));
    const { files } = await workshop.apply(fileEdit("busy.yaml", idle("busy", { version: "2.0.0" })));
    await workshop.apply(fileEdit("busy.yaml", idle("busy", { version: "3.0.0" })));
    await workshop.inspector.source.servers.refresh();
    const overdue = { ...files[0], awaited: { ...files[0].awaited, since: 0 } };
    expect((await fileResultNow(workshop.context, overdue)).text).toContain("was changed again");
    await scan();
  });

  it("is led nowhere by an Addon's path or a link, and edits no packaged or Rancher's file", async () => {
    const far = join(servers[0].root, "etc/far.yaml");
    fs.writeFileSync(far, idle("far"));
    await place("far.yaml", idle("far"));
    await sandbox.api.patch(paths.addons(NAMESPACE, "far"), { spec: { source: "/etc/far.yaml" } });
    const intent = await workshop.edit("far", { spec: { version: "2.0.0" } });
    const { writes } = await workshop.preview(intent);
    expect(writes.map(({ object }) => object.name)).toEqual(["far", `${FOLDER}/far.yaml`, `${FOLDER}/far.yaml`]);

    fs.rmSync(join(servers[0].dir, "far.yaml"));
    fs.symlinkSync("../../../../../../etc/far.yaml", join(servers[0].dir, "far.yaml"));
    const linked = await workshop.preview(intent);
    expect([changedLinesOf(linked), notesOf(linked)]).toEqual([
      [],
      expect.stringContaining("far.yaml on server-1 is a link"),
    ]);
    await place("rancher/addons.yaml", idle("ranched"));
    for (const [name, reason] of [
      ["far.yaml", "is a link"],
      ["traefik.yaml", "k3s writes"],
      ["rancher/addons.yaml", "Rancher writes"],
    ])
      await expect(workshop.preview(fileEdit(name, ""))).rejects.toThrow(reason);
    for (const path of ["/etc/far.yaml", `${FOLDER}/../../../../../../etc/far.yaml`])
      await expect(workshop.preview(fileEdit("far.yaml", "", { path }))).rejects.toThrow("has no manifest");

    const ranched = await workshop.preview(await workshop.edit("ranched", { spec: { version: "2.0.0" } }));
    const packaged = await workshop.preview(await workshop.edit("traefik", { spec: { valuesContent: "a: 1\n" } }));
    expect([ranched, packaged].map((one) => one.writes.map(({ object }) => object.kind))).toEqual([
      ["HelmChart"],
      ["HelmChartConfig"],
    ]);
  });

  it("saves a new object as a file, whose undo says that the object stays", async () => {
    const text = `# why\n${manifestOf("HelmChartConfig", "later", { valuesContent: "a: 1\n" })}`;
    const applied = await workshop.apply({ type: "edit", text, asFile: true });
    expect(textsOf("later-config.yaml")).toEqual([text, text]);
    await scan();
    expect(notesOf(await workshop.preview(undoOf(applied)))).toContain("removes none of its objects");
    await workshop.apply(undoOf(applied));
    await scan();
    expect(servers.map(({ dir }) => fs.existsSync(join(dir, "later-config.yaml")))).toEqual([false, false]);
    expect(await workshop.specOf("later", "HelmChartConfig")).toMatchObject({ valuesContent: "a: 1\n" });
  });

  it("takes an object out of its file when it keeps the release", async () => {
    await place("kept.yaml", `${idle("gone")}---\n${idle("stays")}`);
    await workshop.apply({ type: "chart", chart: chartRef("gone"), action: "keep-release" });
    expect(textsOf("kept.yaml")[1]).toBe(`---\n${idle("stays")}`);
    expect(await workshop.specOf("gone")).toBeUndefined();
  });

  it("puts the cluster's job image in a drop-in, unless a later one would replace it", async () => {
    const intent: Intent = { type: "cluster-job-image", image: "mirror.example.test/klipper-helm:v1" };
    const applied = await workshop.apply(intent);
    expect(applied.files).toMatchObject([{ state: "restart", command: "sudo systemctl restart k3s" }]);
    expect(fs.readFileSync(join(servers[1].root, DROP_INS, "90-job-image.yaml"), "utf8")).toBe(
      `helm-job-image: ${intent.image}\n`,
    );
    await workshop.apply(undoOf(applied));
    fs.writeFileSync(join(servers[1].root, DROP_INS, "99-last.yaml"), "helm-job-image: other\n");
    await expect(workshop.preview(intent)).rejects.toThrow("99-last.yaml on server-2 is read later");
  });

  it("lets --force stand for a missing server in an adoption too", async () => {
    await sandbox.api.create("/api/v1/namespaces/apps/configmaps", { metadata: { name: "loose" } });
    const words = ["adopt", "--release", "apps/shop", "apps/cm/loose", "--no-rehearsal", "--json", "--force"];
    const { code, stdout } = await runRefloat([...words, ...flagsFor([servers[0]])]);
    expect([code, JSON.parse(stdout).preview.missingServers]).toEqual([0, [expect.stringContaining("server-2")]]);
  });

  it("rehearses what the file will start, and sets the safer policy in the same file, from the command", async () => {
    await scan();
    const apply = (value, ...flags) =>
      runRefloat(["apply", "-", "--yes", ...flags], { stdin: textsOf("shop.yaml")[0].replace("message: hi", value) });
    const refused = await apply(
      "component: other",
      ...flagsFor([servers[0]]),
      "--force",
      "--helm",
      sandbox.programs.helm,
    );
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("This can uninstall shop.") });

    scanOften();
    const { code, stdout } = await apply("message: ho", ...flagsFor(servers), "--safer-policy");
    expect(stdout).toContain(`Change ${FOLDER}/shop.yaml on server-2`);
    expect([code, stdout]).toEqual([0, expect.stringContaining("The server has applied shop.yaml.")]);
    for (const text of textsOf("shop.yaml")) expect(text).toMatch(/message: ho[^]*failurePolicy: retry/);
    expect(await workshop.specOf("shop")).toMatchObject({ failurePolicy: "retry" });
  });

  it("forks a packaged chart, and puts the fork in force only once that is gone", async () => {
    const [fork, placing]: Intent[] = [
      { type: "fork", name: "traefik" },
      { type: "place-fork", fileName: "traefik-fork.yaml" },
    ];
    await expect(workshop.apply(fork)).rejects.toThrow("This can uninstall traefik.");
    const { done } = await workshop.apply(fork, { allowUninstall: ["traefik"] });
    const [waiting, dropIn] = [`${FOLDER}/traefik-fork.yaml.waiting`, `/${DROP_INS}/90-traefik-fork.yaml`];
    expect(done.map(({ object }) => object.name)).toEqual([waiting, waiting, dropIn, dropIn]);
    await expect(workshop.preview(placing)).rejects.toThrow("not disabled yet on server-1 and server-2");

    for (const server of servers) await server.restart();
    await waitFor("the packaged chart to go", async () => !(await workshop.specOf("traefik")), PATIENCE);
    await waitFor("Refloat to see the restarts", () => workshop.preview(placing).catch(() => undefined), PATIENCE);
    await workshop.apply(placing);
    await scan();
    await workshop.installed("traefik");
    expect(fs.readdirSync(servers[1].dir).filter((name) => name.startsWith("traefik"))).toEqual(["traefik-fork.yaml"]);
  });

  it("does not take a server whose folder has gone for one that lacks the file", async () => {
    await place("lone.yaml", idle("lone"));
    const intent = await workshop.edit("lone", { spec: { version: "2.0.0" } });
    fs.renameSync(servers[1].dir, `${servers[1].dir}-away`);
    await expect(workshop.apply(intent)).rejects.toThrow("The server server-2");
  });
});
