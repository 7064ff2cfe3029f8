import { BAD_PORT } from "@/e2e/model/chart";
import { archiveOf, Site } from "@/e2e/model/site";
import { DEFAULT_IMAGE } from "@/e2e/model/play";
import { paths, type Sandbox, startSandbox } from "@/e2e/sandbox";
import { ENTRY, runRefloat } from "@/e2e/support/cli";
import { editIntentOf, restoreIntentOf } from "@/e2e/support/intents";
import { resultOf } from "@/lib/change/change";
import { editableOf } from "@/lib/change/editable";
import type { Intent } from "@/lib/change/intent";
import { conflictsOf } from "@/lib/helm/conflicts";
import { isTrue } from "@/lib/kube/nodes";
import { subjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { toYaml } from "@/lib/yaml/write";
import fc from "fast-check";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { chartPath, chartRef, undoOf, Workshop } from "./workshop";

let sandbox: Sandbox;
let workshop: Workshop;

beforeAll(async () => {
  sandbox = await startSandbox();
  workshop = new Workshop(sandbox);
});

afterAll(async () => {
  workshop?.close();
  await sandbox?.stop();
});

async function siteWith(spec: object = {}, claim?: string): Promise<Site> {
  const site = new Site(workshop.context.client, "loss");
  await site.create(paths.namespaces, { metadata: { name: site.name } });
  if (claim) await site.addClaim(claim);
  await site.addChart(archiveOf(DEFAULT_IMAGE), spec);
  if (!claim) await reaches(site, 1);
  return site;
}

const reaches = (site: Site, version: number, status = "deployed") =>
  site.until(`revision ${version} to be ${status}`, async () => {
    const [job, revisions] = [await site.job(), await site.revisions()];
    const isThere = revisions.some((one) => one.version === version && one.info.status === status);
    return isThere && (status !== "deployed" || (job && isTrue(job, "Complete")));
  });
const act = (site: Site, action): Intent => ({ type: "chart", chart: site.ref, action });
const kubectl = async (site: Site, command: string) =>
  expect(await sandbox.kubectl([...command.split(" "), "--namespace", site.name])).toMatchObject({ code: 0 });
const refloat = (...args: string[]) => runRefloat([...args, "--kubeconfig", sandbox.kubeconfig]);
const subjectOf = (site: Site) => subjectRef("HelmChart", site.ref);

describe.concurrent("a field that someone has set by hand", () => {
  it.each([
    ["scale deployment/app --replicas=3", ".spec.replicas", "3, where the chart has 1"],
    ["set image deployment/app main=other:1", '.spec.template.spec.containers[name="main"].image', '"other:1"'],
  ])("after kubectl %s is a foreseen loss, which forcing avoids", async (command, field, values) => {
    const site = await siteWith();
    const uids = await site.uids();
    await kubectl(site, command);
    const held = [{ object: { kind: "Deployment", name: "app" }, field, values: expect.stringContaining(values) }];

    for (const intent of [act(site, "rerun"), { type: "job-image", charts: [site.ref], registry: "mirror.test" }]) {
      const [outcome] = (await workshop.preview(intent)).outcomes;
      expect(outcome).toMatchObject({ mayUninstall: true, conflicts: held, canForceConflicts: true });
      expect(outcome.deletes[0]).toMatchObject({ kind: "PersistentVolumeClaim", isVital: true });
      const advice = { cure: expect.stringMatching(/^To keep.*--force-conflicts/) };
      await expect(workshop.apply(intent)).rejects.toMatchObject({ code: "refused", advice });
    }
    const forced = await workshop.preview(act(site, "rerun"), { forceConflicts: true });
    expect(forced.outcomes).toMatchObject([{ action: "upgrade", mayUninstall: false, overwrites: held }]);
    await workshop.apply(act(site, "rerun"), { forceConflicts: true }, forced);
    await reaches(site, 2);
    expect((await site.chart()).spec).toMatchObject({ forceConflicts: true, failurePolicy: "retry" });
    expect(await site.uids()).toEqual(uids);
  });

  it("is no conflict after a restart, or where the chart does not set it", async () => {
    const site = await siteWith();
    await kubectl(site, "rollout restart deployment/app");
    await kubectl(site, "set env deployment/app DEBUG=1");
    const { outcomes } = await workshop.preview(act(site, "rerun"));
    expect(outcomes).toMatchObject([{ action: "upgrade", mayUninstall: false, isSaferPolicyAdvised: true }]);
    await workshop.apply(act(site, "rerun"));
    await reaches(site, 2);
  });

  it("is no conflict in a release that Helm 3 installed", async () => {
    const release = { namespace: "apps", name: "elder" };
    const install = ["install", "elder", sandbox.charts.path("web"), "--namespace=apps"];
    expect(await sandbox.helm3(install)).toMatchObject({ code: 0 });
    await workshop.install("elder");
    const uid = await workshop.uidOf(paths.deployments("apps", "elder"));
    await sandbox.kubectl(["scale", "deployment/elder", "--replicas=2", "--namespace=apps"]);
    const intent = await workshop.edit(release.name, { spec: { valuesContent: "message: new\n" } });
    expect((await workshop.preview(intent)).outcomes).toMatchObject([{ action: "upgrade", mayUninstall: false }]);
    await workshop.apply(intent);
    await workshop.reaches("elder", 3);
    expect(await workshop.uidOf(paths.deployments("apps", "elder"))).toBe(uid);
  });

  it("ends in the loss that was foretold once the name is typed, and the result tells of it", async () => {
    const site = await siteWith();
    const { claim } = await site.uids();
    await kubectl(site, "scale deployment/app --replicas=3");
    const preview = await workshop.preview(act(site, "rerun"));
    await workshop.apply(act(site, "rerun"), { allowUninstall: [site.name] }, preview);
    await site.until("a new claim", async () => ((await site.uids()).claim ?? claim) !== claim);
    await reaches(site, 1);
    expect((await resultOf(workshop.context, preview.fingerprint)).losses).toMatchObject([
      { text: expect.stringMatching(/was uninstalled.*PersistentVolumeClaim \S+\/data/) },
    ]);
  });
});

describe.concurrent("an adoption", () => {
  const adopt = (site: Site, ...flags: string[]) =>
    refloat("adopt", "--release", `${site.name}/${site.name}`, `${site.name}/pvc/data`, "--yes", "--rerun", ...flags);

  it("keeps a claim that does not fit the chart, since the safer policy goes with it", async () => {
    const site = await siteWith({}, "2Gi");
    const { claim } = await site.uids();
    await workshop.finding(subjectOf(site), "ownership-conflict");

    const declined = await adopt(site, "--no-safer-policy");
    expect(declined).toMatchObject({ code: 1, stderr: expect.stringContaining(`--allow-uninstall ${site.name}`) });
    expect(await adopt(site)).toMatchObject({ code: 0, stdout: expect.stringContaining("failurePolicy: retry") });
    await reaches(site, 2, "failed");
    expect((await site.uids()).claim).toBe(claim);
  });

  it("tells the loss first where the user took the risk", async () => {
    const site = await siteWith({}, "2Gi");
    await workshop.finding(subjectOf(site), "ownership-conflict");
    const { stdout } = await adopt(site, "--no-safer-policy", "--allow-uninstall", site.name);
    expect(stdout).toMatch(/Deleted, with any data: PersistentVolumeClaim \S+\/data\.\n[^]*Written: Persistent/);
    expect(stdout).not.toContain("Done:");
  });

  it("is not said to be undone once Helm has run", async () => {
    const site = await siteWith({ failurePolicy: "abort" }, "1Gi");
    await workshop.finding(subjectOf(site), "ownership-conflict");
    const applied = await workshop.apply({ type: "adopt", release: site.ref, objects: `${site.name}/pvc/data` });
    await reaches(site, 1);
    const [{ durability }] = (await workshop.preview(undoOf(applied))).writes;
    expect(durability.fields).toMatchObject([{ fate: "reverts", by: expect.stringContaining(site.name) }]);
    expect(durability.lastingWay.text).toContain("stays in the release");
  });
});

describe.concurrent("a Helm that is running", () => {
  async function upgrading(): Promise<Site> {
    const site = await siteWith();
    await site.patch(site.paths.chart, { spec: { valuesContent: "slow: 8" } });
    await reaches(site, 2, "pending-upgrade");
    return site;
  }

  it.each(["unmanage", "keep-release"])("is waited for by %s", async (action) => {
    const site = await upgrading();
    const preview = await workshop.preview(act(site, action));
    expect(preview.outcomes).toMatchObject([{ running: { isAwaited: true } }]);
    expect((await workshop.apply(act(site, action), {}, preview)).failure).toBeUndefined();
    expect((await site.revisions())[0]).toMatchObject({ version: 2, info: { status: "deployed" } });
  });

  it("is cut off only when the user says so", async () => {
    const site = await upgrading();
    const preview = await workshop.preview(act(site, "unmanage"), { interrupt: true });
    expect(preview.outcomes[0].running).toEqual({ isAwaited: false, text: expect.stringContaining("unfinished") });
    await workshop.apply(act(site, "unmanage"), { interrupt: true }, preview);
    await site.until("the Job to go", async () => !(await site.job()));
    expect((await site.revisions())[0].info.status).toBe("pending-upgrade");
  });

  it.each([false, true])("never gets a second Helm beside it (interrupt: %s)", async (interrupt) => {
    const site = await upgrading();
    let most = 0;
    const applied = workshop.apply(act(site, "rerun"), { interrupt });
    await site.until("the next revision", async () => {
      most = Math.max(most, await site.helmsRunning());
      return (await site.revisions())[0].version === 3;
    });
    expect([most, (await applied).failure]).toEqual([1, undefined]);
  });

  it("outdates a preview that was made before someone else started it", async () => {
    const site = await siteWith();
    const preview = await workshop.preview(act(site, "rerun"));
    await site.patch(site.paths.chart, { spec: { valuesContent: "slow: 4" } });
    await reaches(site, 2, "pending-upgrade");
    await expect(workshop.apply(act(site, "rerun"), {}, preview)).rejects.toMatchObject({ code: "conflict" });
  });
});

it.runIf(process.platform === "linux")("a password that is typed at the prompt may start with @", async () => {
  await sandbox.addChart("prompted", workshop.web({ chart: "rbac", repo: sandbox.charts.privateUrl }));
  await workshop.finding(chartRef("prompted"), "repo-unauthorized");
  const command = sh`${process.execPath} ${ENTRY} fix kube-system/prompted --answer username=a --yes --wait 0 --kubeconfig ${sandbox.kubeconfig}`;
  // `script` gives it a terminal.
  const child = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"]);
  child.stdout.on("data", (chunk) => String(chunk).includes("Password or token") && child.stdin.write("@typed\r"));
  expect(await once(child, "close")).toEqual([0, null]);
  const secret = await sandbox.api.get(paths.secrets("kube-system", "prompted-repo-login"));
  expect(atob(secret.data.password)).toBe("@typed");
});

it("finds the conflicts that the API server finds, in objects edited at random", async () => {
  const { client } = workshop.context;
  const container = (name: string) =>
    fc.record(
      {
        name: fc.constant(name),
        image: fc.constantFrom("a:1", "a:2"),
        args: fc.constantFrom(["x"], ["x", "y"]),
        ports: fc.subarray([
          { containerPort: 80, name: "web" },
          { containerPort: 53, protocol: "UDP" },
        ]),
        env: fc.uniqueArray(fc.record({ name: fc.constantFrom("A", "B"), value: fc.constantFrom("1", "2") }), {
          selector: ({ name }) => name,
        }),
        resources: fc.constantFrom({}, { limits: { cpu: "500m" } }, { limits: { cpu: 0.5 } }, { limits: { cpu: "1" } }),
        securityContext: fc.constantFrom({}, { runAsUser: 1 }, { runAsUser: 2 }),
      },
      { requiredKeys: ["name", "image"] },
    );
  const version = fc.record(
    {
      replicas: fc.constantFrom(0, 1, null),
      labels: fc.constantFrom({}, { tier: "a" }, { tier: "b" }),
      nodeSelector: fc.constantFrom({ disk: "a" }, { disk: "b" }, { disk: "a", zone: "z" }),
      containers: fc
        .tuple(container("one"), container("two"))
        .chain((both) => fc.shuffledSubarray(both, { minLength: 1 })),
    },
    { requiredKeys: ["containers"] },
  );
  let found = 0;
  for (const [i, versions] of fc.sample(fc.tuple(version, version, version), { seed: 11, numRuns: 80 }).entries()) {
    const name = `random-${i}`;
    const [installed, byHand, next] = versions.map(({ replicas, labels, nodeSelector, containers }) => {
      const template = { metadata: { labels: { app: name } }, spec: { nodeSelector, containers } };
      const spec = { paused: true, replicas, selector: { matchLabels: { app: name } }, template };
      return JSON.parse(
        JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name, labels }, spec }),
      );
    });
    const path = paths.deployments("default", name);
    const asHelm = (body, dryRun?: string) =>
      client.json({
        method: "PATCH",
        path,
        body,
        contentType: "application/apply-patch+yaml",
        query: { fieldManager: "helm", dryRun },
      });
    await asHelm(installed);
    const live = await sandbox.api.as("kubectl-edit").patch(path, byHand);
    const refusal = await asHelm(next, "All").then(
      () => "",
      ({ message }) => message,
    );
    const fields = [...refusal.matchAll(/(?:: |- )(\.(?:spec|metadata)\S*)/g)].map(([, field]) => field);
    expect(
      conflictsOf(next, live)
        .map(({ field }) => field)
        .toSorted(),
      refusal,
    ).toEqual(fields.toSorted());
    found += fields.length;
  }
  expect(found).toBeGreaterThan(30);
});

describe.concurrent("what a write leaves", () => {
  it("is told where a delete leaves the release uninstalling", async () => {
    await workshop.install("clinging", { chart: "clinging" });
    await sandbox.api.patch(chartPath("clinging"), { spec: { jobImage: "rancher/klipper-helm:missing" } });
    await sandbox.api.delete(chartPath("clinging"));
    await workshop.finding(chartRef("clinging"), "delete-stuck");
    const answer = "jobImage=rancher/klipper-helm:v0.13.3";
    const flags = ["--fix", "remove-release", "--answer", answer, "--yes", "--allow-uninstall", "clinging"];
    const { code, stdout } = await refloat("fix", "kube-system/clinging", ...flags);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/apps\/clinging has begun and not finished[^]*Written:/)]);
  });

  it("is an installed release after helm uninstall --keep-history", async () => {
    await workshop.install("historic", { chart: "rbac" });
    await sandbox.helm(["uninstall", "historic", "--namespace=apps", "--keep-history"]);
    const intent = await workshop.fix(chartRef("historic"), "release-wedged");
    const rerun = await workshop.preview({ type: "chart", chart: chartRef("historic"), action: "rerun" });
    expect(rerun.outcomes).toMatchObject([{ action: "blocked", summary: expect.stringContaining("uninstalled") }]);
    expect((await workshop.preview(intent)).outcomes).toMatchObject([{ action: "install" }]);
    await workshop.apply(intent);
    await workshop.healthy("historic");
  });

  it("is a sound release after the undo of an edit that keeps failing", async () => {
    const site = await siteWith();
    const uids = await site.uids();
    const edit = editIntentOf(await site.chart(), { spec: { valuesContent: `port: ${BAD_PORT}` } });
    const undo = undoOf(await workshop.apply(edit, { saferPolicy: "advised" }));
    await reaches(site, 3, "failed");
    expect((await workshop.preview(undo)).outcomes).toMatchObject([{ action: "reinstall", mayUninstall: true }]);

    await workshop.apply(undo, { saferPolicy: "advised" });
    await site.until("the release to recover", async () => (await site.revisions())[0].info.status === "deployed");
    expect([(await site.chart()).spec.failurePolicy, await site.uids()]).toEqual(["retry", uids]);
  });

  it("is the chart's defaults after restoring a revision that had no values", async () => {
    const site = await siteWith({ failurePolicy: "retry" });
    await site.patch(site.paths.chart, { spec: { valuesContent: "message: other" } });
    await reaches(site, 2);
    await workshop.apply(await restoreIntentOf(workshop.context, subjectOf(site), 1));
    await reaches(site, 3);
    expect(await site.get(site.paths.settings)).toMatchObject({ data: { message: "default" } });
    expect(toYaml(editableOf(await site.chart()))).not.toContain("other");
  });
});

it("names the reused values that Helm will drop, and none that it is given again", async () => {
  const site = await siteWith({ valuesContent: "message: old\nextra: { kept: 1, lost: 2 }" });
  await site.patch(site.paths.chart, { spec: { valuesContent: null } });
  await reaches(site, 2);
  const editOf = async (valuesContent) => editIntentOf(await site.chart(), { spec: { valuesContent } });

  const all = await workshop.preview(await editOf("message: new\nextra: { kept: 1, lost: 2 }"));
  expect(all.outcomes[0].summary).toMatch(/from revision 2\.$/);
  const some = await editOf("message: new\nextra: { kept: 1 }");
  expect((await workshop.preview(some)).outcomes[0].summary).toMatch(/drops these: extra\.lost\.$/);
  const secret = editIntentOf(await site.chart(), { spec: { valuesSecrets: [{ name: "more", keys: ["values"] }] } });
  expect((await workshop.preview(secret)).outcomes[0].summary).toContain("unless valuesSecrets sets them");

  await workshop.apply(some);
  await reaches(site, 3);
  expect((await site.revisions())[0].config).toEqual({ message: "new", extra: { kept: 1 } });
});
