import {
  installPod,
  newestRecord,
  paths,
  releaseStatus,
  type Sandbox,
  setReleaseStatus,
  startSandbox,
  waitFor,
  waitingReason,
} from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { declarationOf } from "@/e2e/support/manifests";
import { MINUTE } from "@/lib/kube/time";
import { toYaml } from "@/lib/yaml/write";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { actionOn, chartPath, chartRef, configPath, NAMESPACE, PATIENCE, undoOf, Workshop } from "./workshop";

// The old controller never runs a chart again by itself, so a release stays in whatever state a test gives it.
let sandbox: Sandbox;
let workshop: Workshop;
let later: Workshop;

beforeAll(async () => {
  sandbox = await startSandbox({ generation: "old" });
  workshop = new Workshop(sandbox);
  later = new Workshop(sandbox, { aheadBy: 10 * MINUTE });
});

afterAll(async () => {
  workshop?.close();
  later?.close();
  await sandbox?.stop();
});

const release = (name: string) => ({ namespace: "apps", name });
const deploymentUid = (name: string): Promise<string> => workshop.uidOf(paths.deployments("apps", name));

describe.concurrent("an uninstall", () => {
  it("is listed, volumes and CRDs first, and needs the chart's name", async () => {
    await workshop.install("disks", { chart: "storage" });
    await setReleaseStatus(sandbox.api, release("disks"), "failed");
    const intent = actionOn("disks", "rerun");

    expect((await workshop.preview(intent)).outcomes).toMatchObject([
      {
        action: "reinstall",
        mayUninstall: true,
        deletes: [
          { kind: "PersistentVolumeClaim", isVital: true },
          { kind: "CustomResourceDefinition", isVital: true },
        ],
      },
    ]);
    await expect(workshop.apply(intent, { allowUninstall: ["another"] })).rejects.toThrow("This can uninstall disks");
  });

  it("is checked for again at apply, and happens as foretold once allowed", async () => {
    await workshop.install("late");
    const uid = await deploymentUid("late");
    const intent = await workshop.edit("late", { spec: { valuesContent: "message: new\n" } });
    const preview = await workshop.preview(intent);
    expect(preview.outcomes).toMatchObject([{ action: "upgrade", mayUninstall: false }]);

    await setReleaseStatus(sandbox.api, release("late"), "failed");
    await expect(workshop.apply(intent, {}, preview)).rejects.toMatchObject({ code: "refused" });
    await workshop.apply(intent, { allowUninstall: ["late"] }, preview);
    await workshop.finding(chartRef("late"), "release-reinstalled");
    expect(await deploymentUid("late")).not.toBe(uid);
  });

  it("is never allowed by --yes alone", async () => {
    await workshop.install("flagged", { chart: "rbac" });
    await setReleaseStatus(sandbox.api, release("flagged"), "failed");
    await workshop.finding(chartRef("flagged"), "helm-failed");
    const args = ["fix", "kube-system/flagged", "--kubeconfig", sandbox.kubeconfig, "--yes"];

    expect(await runRefloat(args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--allow-uninstall flagged"),
    });
    expect(await releaseStatus(sandbox.api, "flagged")).toBe("failed");
    expect(await runRefloat([...args, "--allow-uninstall", "flagged"])).toMatchObject({ code: 0 });
    expect(await releaseStatus(sandbox.api, "flagged")).toBe("deployed");
  });

  it("is what undoing a chart's creation comes to", async () => {
    const text = toYaml(declarationOf("HelmChart", "regretted", workshop.web({ chart: "rbac" })));
    const undo = undoOf(await workshop.apply({ type: "edit", text }));
    await workshop.installed("regretted");

    await expect(workshop.apply(undo)).rejects.toThrow("This can uninstall regretted");
    await workshop.apply(undo, { allowUninstall: ["regretted"] });
    await waitFor("the chart to go", async () => !(await workshop.specOf("regretted")), PATIENCE);
    expect(await newestRecord(sandbox.api, release("regretted"))).toBeUndefined();
  });

  it("is ruled out in the very write that starts the run, with the safer policy", async () => {
    await workshop.install("spared", { chart: "rbac" });
    await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), declarationOf("HelmChartConfig", "spared", {}));
    const intent = await workshop.edit("spared", { spec: { valuesContent: "message: new\n" } }, "HelmChartConfig");

    expect((await workshop.apply(intent, { saferPolicy: true })).done).toHaveLength(1);
    expect((await sandbox.api.get(configPath("spared")))?.spec).toMatchObject({ failurePolicy: "abort" });
  });
});

describe.concurrent("a wedged release", () => {
  it.each([
    ["pending-install", 1],
    ["pending-upgrade", 2],
    ["pending-rollback", 2],
    ["uninstalling", 1],
    ["superseded", 1],
  ])("is freed from %s, with a backup, and keeps its workloads", async (status, revision) => {
    await workshop.install(status);
    const uid = await deploymentUid(status);
    if (revision === 2) {
      // A Helm that is cut off leaves the revision before it deployed.
      await sandbox.helm(["rollback", status, "1", "--namespace=apps"]);
      // Otherwise Refloat could still be judging the rollback's own pending record.
      const record = { namespace: "apps", name: `sh.helm.release.v1.${status}.v2` };
      const isSeen = () => later.inspector.source.state.get("Secret", record)?.metadata.labels.status === "deployed";
      await waitFor("Refloat to see the rollback", isSeen);
      await setReleaseStatus(sandbox.api, { ...release(status), revision: 1 }, "deployed");
    }
    await setReleaseStatus(sandbox.api, release(status), status);
    const wedged = await newestRecord(sandbox.api, release(status));

    const { done, failure } = await later.apply(await later.fix(chartRef(status), "release-wedged"));
    expect(failure).toBeUndefined();
    await workshop.reaches(status, 2);
    await workshop.healthy(status);
    expect(await deploymentUid(status)).toBe(uid);
    expect((await sandbox.api.get(paths.secrets("apps", done[0]?.object.name)))?.data).toEqual(wedged?.data);
  });
});

describe.concurrent("on a controller with no retry and no createNamespace", () => {
  it.each([
    { name: "upgrade", code: "immutable-field", valuesContent: "component: worker\n", program: "helm" as const },
    { name: "install", code: "resource-invalid", valuesContent: "service: {port: 70000}", program: "kubectl" as const },
  ])(
    "gives a command that really ends an abort after a failed $name",
    async ({ name, code, valuesContent, program }) => {
      if (name === "upgrade") {
        await workshop.install(name, { failurePolicy: "abort" });
        await sandbox.api.patch(chartPath(name), { spec: { valuesContent } });
      } else await sandbox.addChart(name, workshop.web({ failurePolicy: "abort", valuesContent }));
      const intent = await workshop.fix(
        chartRef(name),
        code,
        name === "install" ? { key: "service.port", value: "80" } : {},
      );
      const uid = await deploymentUid(name);
      const [outcome] = (await workshop.preview(intent)).outcomes;
      expect(outcome).toMatchObject({ action: "blocked", mayUninstall: false });

      const podUid = async (): Promise<string | undefined> => (await installPod(sandbox.api, name))?.metadata.uid;
      const oldPod = await podUid();
      await workshop.apply(intent);
      await waitFor("a new pod", async () => ((await podUid()) ?? oldPod) !== oldPod);
      const [first, ...args] = outcome?.wayOut?.command?.replaceAll("'", "").split(" ") ?? [];
      expect(first).toBe(program);
      expect(await sandbox[program](args)).toMatchObject({ code: 0 });
      await workshop.healthy(name);
      expect(await deploymentUid(name)).toBe(uid);
    },
  );

  it("creates the missing namespace itself", async () => {
    await sandbox.addChart("homeless", workshop.web({ chart: "rbac", targetNamespace: "absent" }));
    const { fixes } = await workshop.finding(chartRef("homeless"), "namespace-missing");
    expect(fixes.map(({ id }) => id)).toEqual(["create-namespace"]);
    await workshop.apply(await workshop.fix(chartRef("homeless"), "namespace-missing"));
    await workshop.healthy("homeless");
  });

  it("edits a chart that stores an empty field as null", async () => {
    await sandbox.api.create(
      paths.helmCharts(NAMESPACE),
      declarationOf("HelmChart", "nulled", { valuesContent: null }),
    );
    await workshop.apply(await workshop.edit("nulled", { spec: { timeout: "9m" } }));
    expect(await workshop.specOf("nulled")).toMatchObject({ timeout: "9m" });
  });

  it("refuses a field that this cluster lacks, in the editor and in lint", async () => {
    const text = toYaml(declarationOf("HelmChart", "modern", workshop.web({ createNamespace: true })));
    await expect(workshop.preview({ type: "edit", text })).rejects.toThrow("createNamespace");
    expect(await runRefloat(["lint", "-"], { stdin: text })).toMatchObject({ code: 0 });
    expect(await runRefloat(["lint", "--kubeconfig", sandbox.kubeconfig, "-"], { stdin: text })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("field-unknown"),
    });
  });
});

describe.concurrent("a chart's own actions", () => {
  it("runs it again, stops managing it, and deletes it, and the release outlives all three", async () => {
    await workshop.install("handed");
    const uid = await deploymentUid("handed");

    expect((await workshop.apply(actionOn("handed", "rerun"))).undo).toBeUndefined();
    await workshop.reaches("handed", 2);
    await workshop.installed("handed");
    await workshop.apply(actionOn("handed", "unmanage"));
    await expect(workshop.preview(actionOn("handed", "rerun"))).rejects.toThrow("passes over handed");
    expect((await workshop.apply(actionOn("handed", "keep-release"))).failure).toBeUndefined();

    expect(await workshop.specOf("handed")).toBeUndefined();
    expect(await sandbox.api.get(paths.jobs(NAMESPACE, "helm-delete-handed"))).toBeUndefined();
    expect(await deploymentUid("handed")).toBe(uid);
  });

  it("says that Helm keeps the old values when the last one is removed, as it does", async () => {
    await workshop.install("sticky", { chart: "rbac", valuesContent: "message: old\n" });
    const intent = await workshop.edit("sticky", { spec: { valuesContent: null } });
    expect((await workshop.preview(intent)).outcomes[0]?.summary).toContain("Helm then keeps");

    await workshop.apply(intent);
    await workshop.reaches("sticky", 2);
    expect((await sandbox.api.get(paths.configMaps("apps", "sticky")))?.data).toEqual({ message: "old" });
  });

  it("does not say so of values that Helm never got", async () => {
    await workshop.install("unsent", { chart: "rbac" });
    const spec = { valuesContent: "message: new\n", jobImage: "rancher/klipper-helm:missing" };
    await sandbox.api.patch(paths.helmCharts(NAMESPACE, "unsent"), { spec });
    await waitFor("the pull to fail", async () => (await waitingReason(sandbox.api, "unsent")) === "ImagePullBackOff");
    const intent = await workshop.edit("unsent", { spec: { valuesContent: null, jobImage: null } });
    expect((await workshop.preview(intent)).outcomes[0]?.summary).toBe(
      "A Job upgrades the release apps/unsent from revision 1.",
    );
  });

  it("does not leave a Job trying on for a chart that is gone", async () => {
    await sandbox.addChart("trying", workshop.web({ jobImage: "rancher/klipper-helm:missing" }));
    await waitFor("the pull to fail", async () => (await waitingReason(sandbox.api, "trying")) === "ImagePullBackOff");
    expect((await workshop.preview(actionOn("trying", "unmanage"))).notes).toMatchObject([
      { command: "kubectl delete job helm-install-trying -n kube-system", isWarning: true },
    ]);

    await workshop.apply(actionOn("trying", "keep-release"));
    expect(await workshop.specOf("trying")).toBeUndefined();
    // An open Job stays until its pod has gone.
    await waitFor("the Job to go", async () => !(await sandbox.api.get(paths.jobs(NAMESPACE, "helm-install-trying"))));
  });
});
