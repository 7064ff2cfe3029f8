import { type ControlPlane, type KubeObject, paths, startControlPlane, waitFor } from "@/e2e/sandbox";
import { pack } from "@/e2e/sandbox/charts/pack";
import { TROUBLED_CHARTS } from "@/e2e/sandbox/charts/troubled";
import { type RunResult, runRefloat } from "@/e2e/support/cli";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";

// A plain Kubernetes cluster, with no HelmChart CRD.
let plane: ControlPlane;
/** A chart with a ConfigMap and a ClusterRole, both named after the release. */
let chart: string;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: false, crds: false });
  await plane.api.create(paths.namespaces, { metadata: { name: "apps" } });
  const rbac = TROUBLED_CHARTS.find(({ name }) => name === "rbac");
  if (rbac) chart = pack(rbac, plane.dir).path;
});

afterAll(() => plane?.stop());

const RELEASE_NAME = "meta.helm.sh/release-name";
const mapPath = (name: string): string => paths.configMaps("apps", name);
const rolePath = (name: string): string => `${paths.rbac}/clusterroles/${name}`;
const metadataAt = async (path: string): Promise<KubeObject["metadata"] | undefined> =>
  (await plane.api.get(path))?.metadata;
const releaseAt = async (path: string): Promise<string | undefined> =>
  (await metadataAt(path))?.annotations?.[RELEASE_NAME];
const addMap = (name: string, metadata: object = {}, message = "hello"): Promise<KubeObject> =>
  plane.api
    .as("kubectl-create")
    .create(paths.configMaps("apps"), { metadata: { name, ...metadata }, data: { message } });
const install = (name: string, ...flags: string[]): Promise<RunResult> =>
  plane.helm(["upgrade", "--install", name, chart, "--namespace=apps", ...flags]);

function adopt(release: string, args: string[], stdin?: string): Promise<RunResult> {
  return runRefloat(["adopt", "--release", `apps/${release}`, ...args], {
    stdin,
    env: { KUBECONFIG: plane.kubeconfig },
  });
}

describe.concurrent("refloat adopt", () => {
  it("lets a real helm install take objects that it refused, as they are", async () => {
    await addMap("shop", { labels: { team: "a" } });
    await plane.kubectl(["create", "clusterrole", "shop", "--verb=get", "--resource=configmaps"]);
    const both = (): Promise<unknown[]> => Promise.all([mapPath("shop"), rolePath("shop")].map(metadataAt));
    const entries = ["apps/ConfigMap/shop", "/ClusterRole/shop"];
    const before = await both();
    expect((await install("shop")).stderr).toContain("cannot be imported");

    for (const flags of [[], ["--yes", "--dry-run"]]) {
      expect(await adopt("shop", [...entries, ...flags])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(
          /Change ConfigMap apps\/shop[^]*Change ClusterRole shop[^]*uninstalling shop deletes/,
        ),
      });
    }
    expect(await both()).toEqual(before);
    expect((await install("shop")).stderr).toContain("cannot be imported");

    expect(await adopt("shop", [...entries, "--yes"])).toMatchObject({ code: 0 });
    const adopted = await both();
    const { labels, annotations } = (await metadataAt(mapPath("shop"))) ?? {};
    expect(labels).toEqual({ team: "a", "app.kubernetes.io/managed-by": "Helm" });
    expect(annotations).toEqual({ [RELEASE_NAME]: "shop", "meta.helm.sh/release-namespace": "apps" });

    expect(await adopt("shop", [...entries, "--yes"])).toMatchObject({ code: 0, stderr: "Nothing to change.\n" });
    expect(await both()).toEqual(adopted);
    expect(await install("shop")).toMatchObject({ code: 0 });
    expect(await both()).toMatchObject(before.map((metadata) => ({ uid: (metadata as { uid: string }).uid })));
  });

  it("warns of the field conflict that Helm 4 then meets, and names the way out", async () => {
    await addMap("differs", {}, "another message");
    const { stdout } = await adopt("differs", ["apps/cm/differs", "--yes"]);
    expect(stdout).toMatch(/set by kubectl-create[^]*--force-conflicts/);
    expect((await install("differs")).stderr).toContain('conflict with "kubectl-create"');
    expect(await install("differs", "--force-conflicts")).toMatchObject({ code: 0 });
  });

  it("takes helm template's output, and passes over what does not exist yet", async () => {
    await addMap("piped");
    await addMap("piped-extra");
    const { stdout: rendered } = await plane.helm(["template", "piped", chart, "--namespace=apps"]);
    expect(await adopt("piped", ["apps/cm/piped-extra", "-", "--yes"], rendered)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /Passed over 1 object[^]*Done: ConfigMap apps\/piped-extra\nDone: ConfigMap apps\/piped\n/,
      ),
    });
    expect(await install("piped")).toMatchObject({ code: 0 });
  });

  it("warns of a kind that the cluster lacks, and names the line of a nameless object", async () => {
    const unknown = "apiVersion: v1\nkind: ConfgMap\nmetadata: { name: a }\n";
    expect(await adopt("odd", ["-"], unknown)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("no kind ConfgMap"),
    });
    expect(await adopt("odd", ["-"], `${unknown}---\nkind: Service\n`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Line 5"),
    });
  });

  it("knows kinds as kubectl does, from arguments, a file and standard input", async () => {
    for (const name of ["k1", "k2", "k3", "k4"]) await addMap(name);
    for (const name of ["k5", "k6"]) await plane.api.create(`${paths.rbac}/clusterroles`, { metadata: { name } });
    const file = join(plane.dir, "entries.txt");
    writeFileSync(file, "\uFEFF# from a wiki\r\napps/configmaps/k2\r\n\r\n- apps/cm/k3 # short\r\napps/cm/k2\r\n");
    const args = ["apps/CONFIGMAP/k1", "clusterroles.rbac.authorization.k8s.io/k5", "--file", file, "-", "--json"];
    const { stdout } = await adopt("kinds", args, "apps/configmap/k4\nClusterRole.v1.rbac.authorization.k8s.io/k6\n");

    const { preview } = JSON.parse(stdout) as { preview: { writes: { object: { name: string } }[] } };
    expect(preview.writes.map(({ object }) => object.name)).toEqual(["k1", "k5", "k2", "k3", "k4", "k6"]);
  });

  it("checks every entry before it writes any, and names each fault", async () => {
    await addMap("sound");
    const { code, stderr } = await adopt("sound", ["apps/cm/sound", "apps/cm/absent", "apps/confgmap/a", "cm/b", "-y"]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/apps\/absent does not exist[^]*Did you mean ConfigMap[^]*lives in a namespace/);
    expect(await releaseAt(mapPath("sound"))).toBeUndefined();
  });

  it("writes none of them if the user may not write one", async () => {
    await Promise.all([addMap("allowed"), addMap("denied")]);
    const rules = [
      { apiGroups: [""], resources: ["configmaps"], verbs: ["get"] },
      { apiGroups: [""], resources: ["configmaps"], verbs: ["patch"], resourceNames: ["allowed"] },
    ];
    const { kubeconfig } = await plane.createUser("limited", [{ namespace: "apps", rules }]);
    expect(
      await adopt("limited", ["apps/cm/allowed", "apps/cm/denied", "-y", "--kubeconfig", kubeconfig]),
    ).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("cannot patch"),
    });
    expect(await releaseAt(mapPath("allowed"))).toBeUndefined();
  });

  it("says which were done when a write fails, and finishes the rest next time", async () => {
    await Promise.all([addMap("first"), addMap("second", { labels: { frozen: "yes" } }), addMap("third")]);
    // It lets a dry run through and refuses the real write.
    const admission = "/apis/admissionregistration.k8s.io/v1";
    const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["configmaps"] };
    await plane.api.create(`${admission}/validatingadmissionpolicies`, {
      metadata: { name: "freeze" },
      spec: {
        matchConstraints: { resourceRules: [rule], objectSelector: { matchLabels: { frozen: "yes" } } },
        validations: [{ expression: "request.dryRun || !has(object.metadata.annotations)", message: "frozen" }],
      },
    });
    await plane.api.create(`${admission}/validatingadmissionpolicybindings`, {
      metadata: { name: "freeze" },
      spec: { policyName: "freeze", validationActions: ["Deny"] },
    });
    await addMap("probe", { labels: { frozen: "yes" } });
    const annotate = (): Promise<unknown> =>
      plane.api.patch(mapPath("probe"), { metadata: { annotations: { a: "b" } } });
    await waitFor("the policy to hold", () =>
      annotate().then(
        () => false,
        () => true,
      ),
    );
    const args = ["apps/cm/first", "apps/cm/second", "apps/cm/third", "--yes"];

    expect(await adopt("partly", args)).toMatchObject({
      code: 2,
      stdout: expect.stringContaining(
        "Done: ConfigMap apps/first\nNot done: ConfigMap apps/second\nNot done: ConfigMap apps/third",
      ),
      stderr: expect.stringContaining("frozen"),
    });
    await plane.api.patch(mapPath("second"), { metadata: { labels: null } });
    expect(await adopt("partly", args)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/1 object already in[^]*Done: ConfigMap apps\/second\nDone: ConfigMap apps\/third/),
    });
  });

  it("refuses another release's object by name, unless overridden", async () => {
    const annotations = { [RELEASE_NAME]: "theirs", "meta.helm.sh/release-namespace": "apps" };
    await addMap("contested", { annotations });
    expect(await adopt("ours", ["apps/cm/contested", "-y"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("managed by the Helm release apps/theirs"),
    });
    expect(await releaseAt(mapPath("contested"))).toBe("theirs");

    expect(await adopt("ours", ["apps/cm/contested", "-y", "--override-owner"])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/"overrodeOwner":"the Helm release apps\/theirs"[^]*put back.*theirs/),
    });
    expect(await releaseAt(mapPath("contested"))).toBe("ours");
  });

  it("explains .skip for an Addon's object, and takes off the Addon's marks only when asked", async () => {
    const mark = (key: string): string => `objectset.rio.cattle.io/${key}`;
    await addMap("packaged", {
      labels: { [mark("hash")]: "abc" },
      annotations: { [mark("owner-gvk")]: "k3s.cattle.io/v1, Kind=Addon", [mark("owner-name")]: "coredns" },
    });
    const { stdout } = await adopt("dns", ["apps/cm/packaged", "-y"]);
    expect(stdout).toMatch(/FILE\.skip.*coredns.*every server.*--detach/);
    expect((await metadataAt(mapPath("packaged")))?.labels).toHaveProperty([mark("hash")]);

    await adopt("dns", ["apps/cm/packaged", "-y", "--detach"]);
    const { labels, annotations } = (await metadataAt(mapPath("packaged"))) ?? {};
    expect(JSON.stringify([labels, annotations])).not.toContain("objectset");
    expect(annotations?.[RELEASE_NAME]).toBe("dns");
  });

  it("undoes an adoption, and leaves another release's marks alone", async () => {
    await addMap("returned");
    await addMap("foreign", { annotations: { [RELEASE_NAME]: "theirs" } });
    await adopt("returned", ["apps/cm/returned", "-y"]);
    expect(await adopt("returned", ["apps/cm/returned", "apps/cm/foreign", "-y", "--undo"])).toMatchObject({ code: 0 });

    const { labels, annotations } = (await metadataAt(mapPath("returned"))) ?? {};
    expect([labels, annotations]).toEqual([undefined, undefined]);
    expect(await releaseAt(mapPath("foreign"))).toBe("theirs");
  });

  it("never prints the data of a Secret", async () => {
    await plane.kubectl([
      "create",
      "secret",
      "generic",
      "login",
      "-n",
      "apps",
      "--save-config",
      "--from-literal=a=hunter-two",
    ]);
    const { code, stdout, stderr } = await adopt("login", ["apps/secret/login", "-y", "--json"]);
    expect(code).toBe(0);
    expect(stdout + stderr).not.toMatch(new RegExp(`hunter|${btoa("hunter")}`));
  });

  it.each([
    ["empty input", 1, ["-"], "No objects were named"],
    ["a bare name", 1, ["shop"], "is not NAMESPACE/KIND/NAME"],
    ["a release in capitals", 1, ["--release", "apps/Shop", "apps/cm/shop"], "is not a release"],
    ["a file that is not there", 2, ["--file", "absent.txt"], "Cannot read absent.txt. There is no such file"],
  ])("answers %s with exit code %i", async (_, code, args, words) => {
    expect(await adopt("shop", args)).toMatchObject({ code, stderr: expect.stringContaining(words) });
  });
});
