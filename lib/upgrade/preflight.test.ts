import {
  addon,
  annotated,
  archive,
  chart,
  config,
  filesOf,
  inline,
  installed,
  named,
  node,
  object,
  ofAddon,
  ofRelease,
  record,
  type Scene,
  sourceOf,
  startedWith,
  workload,
} from "@/fixtures";
import { toBase64 } from "@/lib/helm/record";
import { Inspector } from "@/lib/inspect/inspector";
import type { JsonMap } from "@/lib/kube/types";
import { describe, expect, test } from "vitest";
import type { Preflight } from "./finding";
import { preflightAsMarkdown } from "./markdown";
import { preflightOf, type PreflightRequest } from "./preflight";

/** The last release with Helm 3, one with Helm 4, and one whose packaged charts retry and force. */
const [HELM_3, HELM_4, REPAIRING] = ["v1.35.5", "v1.35.6", "v1.35.7"];

async function check(scene: Scene, to?: string, more: Partial<PreflightRequest> = {}): Promise<Preflight> {
  const inspector = new Inspector(sourceOf(filesOf(scene)));
  try {
    await inspector.settled();
    return await preflightOf(inspector, { to, chartsCure: "Give them.", helm: "/no/helm", ...more });
  } finally {
    inspector.close();
  }
}

function linesOf({ subjects }: Preflight): string[] {
  return subjects.flatMap(({ findings }) =>
    findings.map(({ severity, code, summary }) => `${severity} ${code}: ${summary}`),
  );
}

const runs = (kubeletVersion: string): JsonMap => ({ status: { nodeInfo: { kubeletVersion } } });
const rke2 = (args = "server", version = "v1.35.7+rke2r1"): Scene =>
  node("server-1", [], annotated({ "rke2.io/node-args": JSON.stringify(args.split(" ")) }), runs(version));
const packaged = (name: string, body: JsonMap = {}, spec: JsonMap = {}): Scene =>
  installed(named(name, { ...inline(archive(name)), ...spec }, ofAddon(name)), { body });
const values = (name: string, valuesContent: string, more: JsonMap = {}): Scene =>
  config({ valuesContent, ...more }, name);
const plan = (spec: JsonMap, more: JsonMap = {}): Scene =>
  object("upgrade.cattle.io/v1", "Plan", "upgrades/servers", { spec }, more);

const CLAIM = { manifest: "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}" };
const scaled = (name: string): Scene =>
  workload("Deployment", name, true, ofRelease(name), {
    metadata: {
      managedFields: [{ manager: "kubectl", operation: "Update", fieldsV1: { "f:spec": { "f:replicas": {} } } }],
    },
  });
const serverSide = (name: string): JsonMap => ({
  manifest: `apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ${name}}\nspec: {replicas: 2}`,
  apply_method: "ssa",
});
const cronJob = (apiVersion: string): JsonMap => ({
  manifest: "# Source: web/templates/job.yaml\napiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: web}",
  chart: { templates: [{ name: "templates/job.yaml", data: toBase64(`apiVersion: ${apiVersion}\n`) }] },
});
const needs = (kubeVersion: string): JsonMap => ({ chart: { metadata: { kubeVersion } } });
const PINNED = chart({ version: "1.0.0" });

describe("from the cluster alone", () => {
  test.each<[string, Scene, string, string[]]>([
    ["a sound cluster", [installed(PINNED), packaged("traefik"), values("traefik", "a: 1")], REPAIRING, []],
    ["a skipped minor", [], "v1.36.3", ["error version-skipped: From v1.34.3+k3s1 to v1.36.3+k3s1 skips v1.35"]],
    [
      "a server that lags",
      node("server-2", [], runs("v1.33.5+k3s1")),
      REPAIRING,
      ["error version-skipped: From v1.33.5"],
    ],
    ["an older patch", [], "v1.34.2", ["error version-downgrade"]],
    [
      "a failed release",
      [installed(), record(2, "failed")],
      REPAIRING,
      ["error helm-failed: The release is failed, and the upgrade's run will uninstall"],
    ],
    [
      "a failed release that the new file retries",
      [packaged("traefik"), record(2, "failed", { name: "traefik" })],
      REPAIRING,
      ["warning helm-failed"],
    ],
    [
      "the same under abort",
      [installed(chart({ failurePolicy: "abort" })), record(2, "failed")],
      REPAIRING,
      ["error helm-failed: The release is failed, and the upgrade's run will stop"],
    ],
    ["a pending release", [installed(), record(2, "pending-upgrade")], REPAIRING, ["warning release-wedged"]],
    [
      "a scaled Deployment",
      [installed(chart(), { body: serverSide("web") }), scaled("web")],
      REPAIRING,
      [
        "error upgrade-would-conflict: kubectl has set .spec.replicas, so the upgrade's run will fail on the conflict, and the try after it will uninstall",
      ],
    ],
    [
      "the same in a packaged chart",
      [packaged("traefik", serverSide("traefik")), scaled("traefik")],
      HELM_4,
      ["error upgrade-would-conflict"],
    ],
    [
      "the same where the new file forces",
      [packaged("traefik", serverSide("traefik")), scaled("traefik")],
      REPAIRING,
      ["warning upgrade-would-conflict: kubectl has set .spec.replicas, and the upgrade will put"],
    ],
    [
      "a pinned job image",
      installed(chart({ jobImage: "rancher/klipper-helm:v0.9.8" })),
      HELM_3,
      ["warning job-image-pinned: jobImage holds the job image at v0.9.8, while"],
    ],
    [
      "one that is pinned for all",
      startedWith("server-1", "server --helm-job-image r.test/klipper-helm:v0.9.8"),
      REPAIRING,
      ["warning job-image-pinned: The servers' helm-job-image holds the job image at v0.9.8, with which"],
    ],
    [
      "a pinned tag",
      [packaged("traefik"), values("traefik", "image: {tag: 2.11.2, repository: 'r.test:5000/traefik'}")],
      REPAIRING,
      ["warning image-tag-pinned: Your values fix image.tag, so"],
    ],
    [
      "other tags",
      [packaged("traefik"), values("traefik", "metrics: {tag: eu}\nimage: {registry: 'r.test:5000', tag: ''}")],
      REPAIRING,
      [],
    ],
    ["a tag in the user's own chart", [installed(), values("web", "image: {tag: v1}")], REPAIRING, []],
    [
      "a ceiling",
      installed(PINNED, { body: needs(">=1.25.0-0, <1.35-0") }),
      REPAIRING,
      ["error kube-version-incompatible"],
    ],
    ["a ceiling that is not reached", installed(PINNED, { body: needs("<= 1.35") }), REPAIRING, []],
    ["a ceiling of a chart that is replaced", packaged("traefik", needs("<1.35")), REPAIRING, []],
    [
      "a removed API",
      installed(chart(), { body: cronJob("batch/v1beta1") }),
      REPAIRING,
      ["error api-removed: The release holds batch/v1beta1 CronJob"],
    ],
    [
      "one that the chart chooses",
      installed(chart(), { body: cronJob('{{ include "api" . }}') }),
      REPAIRING,
      ["warning api-removed"],
    ],
    [
      "one in a file",
      addon(
        "site",
        [],
        annotated({
          "addon.k3s.cattle.io/gvks": "/v1, Kind=Secret;flowcontrol.apiserver.k8s.io/v1beta3, Kind=FlowSchema",
        }),
      ),
      REPAIRING,
      ["error api-removed: site.yaml holds flowcontrol.apiserver.k8s.io/v1beta3 FlowSchema, which"],
    ],
    [
      "a config that will undo abort",
      [installed(chart({ failurePolicy: "abort" })), values("web", "")],
      REPAIRING,
      ["warning failure-policy-overridden"],
    ],
    [
      "RKE2 with no ingress",
      rke2("server --disable rke2-ingress-nginx"),
      "v1.36.3",
      ["warning default-changed: The upgrade installs Traefik"],
    ],
    ["the same, on purpose", rke2("server --ingress-controller none"), "v1.36.3", []],
    ["RKE2 with ingress-nginx", [rke2(), packaged("rke2-ingress-nginx")], "v1.36.3", []],
    [
      "the same, a release later",
      [rke2("server", "v1.36.3+rke2r1"), packaged("rke2-ingress-nginx")],
      "v1.37.0",
      ["warning default-changed: ingress-nginx is retired"],
    ],
  ])("%s", async (_, scene, to, starts) => {
    expect(linesOf(await check(scene, to)).map((line, i) => line.slice(0, starts[i]?.length))).toEqual(starts);
  });

  test("one change protects the charts that the new release does not", async () => {
    const scene = [
      installed(chart(), { body: CLAIM }),
      packaged("rke2-coredns", CLAIM),
      [packaged("rke2-cilium", CLAIM), values("rke2-cilium", "")],
    ];
    const protectedFor = async (to: string): Promise<unknown> => (await check(scene, to)).protection?.intent;
    expect(await protectedFor(REPAIRING)).toMatchObject({ charts: [{ name: "rke2-cilium" }, { name: "web" }] });
    expect(await protectedFor(HELM_4)).toMatchObject({ charts: { length: 3 } });
  });

  test("what is not known is said", async () => {
    const { unchecked } = await check([installed(), packaged("traefik"), values("traefik", "a: 1")], "v1.35.9");
    expect(unchecked.slice(0, 3)).toEqual([
      expect.stringContaining("v1.35.9+k3s1 is newer than Refloat knows"),
      expect.stringMatching(/your values for traefik .* Give them\. .*k3s-charts/),
      expect.stringContaining("No one version is named for web"),
    ]);
  });
});

describe("the target", () => {
  test.each<[Scene, string]>([
    [plan({ version: "v1.35.7+k3s1", channel: "https://example.test/stable" }), "v1.35.7+k3s1"],
    [plan({ channel: "https://example.test/stable" }, { status: { latestVersion: "v1.35.6-k3s2" } }), "v1.35.6+k3s2"],
    [plan({ version: "v1.35.7+k3s1", upgrade: { image: "rancher/k3s-upgrade:v1.35.1-k3s1" } }), "v1.35.1+k3s1"],
  ])("is a Plan's by default: %#", async (scene, to) => expect((await check(scene)).to).toBe(to));

  test("a minor release stands for its newest patch", async () =>
    expect((await check([], "1.35")).to).toBe("v1.35.7+k3s1"));

  test.each<[Scene, string | undefined, string]>([
    [plan({ version: "1.2.3", upgrade: { image: "os-upgrade" } }), undefined, "no system-upgrade-controller Plan"],
    [[], "latest", '"latest" is not a version'],
    [[], "v1.35.7+rke2r1", "this cluster runs k3s"],
  ])("is refused: %#", (scene, to, message) => expect(check(scene, to)).rejects.toThrow(message));

  test("must be that of the charts", async () => {
    const charts = { charts: new Map(), images: [], version: { minor: 35, patch: 6, build: 1 } };
    await expect(check([], REPAIRING, { charts })).rejects.toThrow("The charts are those of v1.35.6");
  });
});

test("with no Helm, the templates still show a key that has moved, and no secret", async () => {
  const next = archive("traefik", { "templates/all.yaml": "{{ .Values.web.auth.password }}" });
  const charts = { charts: new Map([["traefik", { archive: Buffer.from(next, "base64") }]]), images: [] };
  const old = { chart: { templates: [{ name: "templates/all.yaml", data: toBase64("{{ .Values.web.password }}") }] } };
  const result = await check(
    [packaged("traefik", old), values("traefik", "web: {password: hunter2-of-mine}")],
    REPAIRING,
    { charts },
  );
  expect(linesOf(result)).toEqual([
    "warning values-ignored: traefik 1.0.0 ignores your web.password; it reads web.auth.password",
  ]);
  expect(result).toMatchObject({
    isIncomplete: true,
    unchecked: expect.arrayContaining([expect.stringContaining("No chart was rendered")]),
  });
  expect(JSON.stringify(result)).not.toContain("hunter2");
});

test("in Markdown, the cluster's text stays text", async () => {
  const result = await check(installed(PINNED, { body: needs("<1.30 || <1.31") }), REPAIRING);
  const markdown = preflightAsMarkdown("<b>prod</b>", result);
  expect(markdown).toContain("# Upgrade of \\<b\\>prod\\</b\\> from v1.34.3+k3s1 to v1.35.7+k3s1\n\n1 blocker.");
  expect(markdown).toContain(
    "- [ ] **HelmChart kube-system/web**, before the upgrade: web 1.0.0 needs Kubernetes \\<1.30 \\|\\| \\<1.31",
  );
});
