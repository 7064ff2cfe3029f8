import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import {
  type Scene,
  chart,
  config,
  deleted,
  failing,
  filesOf,
  installed,
  jobOf,
  logOf,
  named,
  object,
  outcomeOf,
  POD,
  podOf,
  reportsOf,
  snapshotOf,
  sourceOf,
  SYSTEM,
  traced,
  unready,
} from "@/fixtures";
import { asClusterInfo, asSupportBundleKit, asTroubleshoot, filesFrom, zipOf } from "@/fixtures/bundles";
import { SnapshotSource } from "@/lib/cluster/snapshot/source";
import { type Files, writeTarGz } from "@/lib/helm/tar";

const folder = mkdtempSync(join(tmpdir(), "refloat-bundles-"));
afterAll(() => rmSync(folder, { recursive: true }));

let count = 0;
/** Files are written as a folder. */
function open(content: string | Buffer | Files): SnapshotSource {
  const path = join(folder, String(count++));
  for (const [name, body] of content instanceof Map ? content : [["", content]]) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), body);
  }
  return SnapshotSource.open(path);
}

const outcomesOf = async (content: string | Buffer | Files) => (await reportsOf(open(content))).map(outcomeOf);
const rootOf = (files: Files) => [...files.keys()][0].split("/")[0];
const withFiles = (files: Files, ...texts: [string, string | Buffer][]) =>
  new Map([...files, ...filesFrom(texts, `${rootOf(files)}/`)]);
const without = (files: Files, part: string) => new Map([...files].filter(([path]) => !path.includes(part)));
const web = { namespace: SYSTEM, name: "web" };
const broken = filesOf(failing('namespaces "apps" not found'));
const JOURNAL = `Jan 05 09:00:02 server-1 k3s[812]: time="2026-01-05T09:00:02Z" level=error msg="Failed to process config: failed to process /var/lib/rancher/k3s/server/manifests/a.yaml: yaml: line 2: did not find expected key"
Jan 05 09:00:01 server-1 k3s[812]: time="2026-01-05T09:00:01Z" level=info msg="Starting k3s v1.34.3+k3s1 (48ffa7b6)"
`;

describe.each([
  ["support-bundle-kit", asSupportBundleKit],
  ["Troubleshoot", asTroubleshoot],
])("a bundle from %s", (_, save) => {
  it.each<[string, (files: Files) => Buffer | Files]>([
    ["a folder", (files) => files],
    ["a zip", zipOf],
    ["a .tar.gz", writeTarGz],
    [
      "a .tar.gz in a zip",
      (files) =>
        zipOf(
          filesFrom([
            ["a.tgz", writeTarGz(files)],
            ["__MACOSX/._a.tgz", "a"],
          ]),
        ),
    ],
  ])("opens as %s, with its logs", async (_, pack) => {
    expect(await outcomesOf(pack(save(broken)))).toEqual(["namespace-missing"]);
  });

  it.each<[string, Scene, string]>([
    ["a release is unchecked", installed(), "unknown"],
    ["its workloads still tell", unready("Deployment", POD.crashing()), "workload-unready"],
    ["a Secret may exist", installed(chart({ authSecret: { name: "login" } })), "unknown"],
    ["a kind with no file has no objects", config({}), "config-orphaned"],
  ])("%s", async (_, scene, outcome) => {
    const neighbour = object("k3s.cattle.io/v1", "Addon", "other");
    const reports = await reportsOf(open(save(filesOf([scene, neighbour]))));
    expect(reports.filter(({ kind }) => kind !== "Addon").map(outcomeOf)).toEqual([outcome]);
  });

  it("counts a damaged file as not collected, and says so", async () => {
    const files = save(broken);
    const jobs = [...files.keys()].find((path) => /jobs(\.yaml|\/kube-system)/.test(path));
    const source = open(files.set(jobs, Buffer.from('{"items": [')));
    expect(source.status().hidden).toContainEqual(expect.stringMatching(/^1 file could not be read\. .*jobs/));
    expect((await reportsOf(source)).map(outcomeOf)).toEqual(["unknown"]);
  });

  it("is not picked at random from two", () => {
    const both = ["a/", "b/"].flatMap((prefix) => [...filesFrom([...save(broken)], prefix)]);
    expect(() => open(new Map(both))).toThrow("more than one saved cluster");
  });
});

describe("support-bundle-kit", () => {
  it("gives back the strings that it rewrote", async () => {
    const text = fc
      .array(fc.constantFrom('"', '""', "a: ", '{"b":null,', "\n", "\\", "x"), { minLength: 1 })
      .map((parts) => parts.join(""));
    await fc.assert(
      fc.asyncProperty(text, async (valuesContent) => {
        const sent = chart({ valuesContent, version: "", set: { a: "" } });
        const { spec } = await open(zipOf(asSupportBundleKit(filesOf(sent)))).get("HelmChart", web);
        expect(spec).toEqual({ ...sent.spec, version: undefined });
      }),
      { seed: 3, numRuns: 25 },
    );
  });

  it("does not take Harvester's Addon for k3s's", async () => {
    const addon = object("harvesterhci.io/v1beta1", "Addon", "harvester-system/pcidevices", {
      spec: { enabled: true },
    });
    expect(await outcomesOf(asSupportBundleKit(filesOf(addon)))).toEqual([]);
  });

  it("concludes nothing from a list that it failed to get", async () => {
    const files = without(asSupportBundleKit(broken), "jobs.yaml");
    const error = "Failed to get /apis/batch/v1/namespaces/kube-system/jobs: forbidden\n";
    expect(await outcomesOf(files)).toEqual(["controller-absent"]);
    expect(await outcomesOf(withFiles(files, ["bundleGenerationError.log", error]))).toEqual(["unknown"]);
  });

  it("knows only the namespaces that it took", () => {
    const { state } = open(
      asSupportBundleKit(filesOf([chart(), named("shop", {}, { metadata: { namespace: "apps" } })]), [SYSTEM]),
    );
    expect([state.gapOf("Deployment", SYSTEM), state.gapOf("Deployment", "apps")]).toEqual([
      undefined,
      expect.any(String),
    ]);
  });

  it("reads a server's log and masked configuration from its node's zip", () => {
    const node = filesFrom(
      [
        ["logs/k3s-service.log", JOURNAL],
        ["configs/etc/rancher/k3s/config.yaml", "disable: [traefik]\nagent-token: hunter2hunter2\n"],
        ["configs/etc/rancher/k3s/config.yaml.d/50-a.yaml", "disable+: [servicelb]\n"],
      ],
      "server-1/",
    );
    const [server] = open(zipOf(withFiles(asSupportBundleKit(broken), ["nodes/server-1.zip", zipOf(node)]))).state.list(
      "Server",
    );
    expect(server.log.map(({ level }) => level)).toEqual(["info", "error"]);
    expect(server.config).toContainEqual(expect.objectContaining({ key: "disable", values: ["traefik", "servicelb"] }));
    expect(JSON.stringify(server)).not.toContain("hunter2");
  });

  it("holds a node's zip to the same limits", () => {
    const node = Buffer.from(
      zipOf(filesFrom([["aa/b", "text"]]))
        .toString("latin1")
        .replaceAll("aa/b", "../b"),
      "latin1",
    );
    const bundle = zipOf(withFiles(asSupportBundleKit(broken), ["nodes/server-1.zip", node]));
    expect(() => open(bundle)).toThrow(/server-1\.zip in .* leaves the archive/);
  });
});

describe("Troubleshoot", () => {
  it("takes what it hid for a mask", async () => {
    const valuesContent = "ip: ***HIDDEN***\nips:\n- ***HIDDEN***:53\nmore: [***HIDDEN***, a]\n";
    const files = asTroubleshoot(filesOf(failing('namespaces "apps" not found', chart({ valuesContent }))));
    expect(await outcomesOf(files)).toEqual(["namespace-missing"]);
    expect((await open(files).get("HelmChart", web)).spec.valuesContent).not.toContain("HIDDEN");
  });

  it("concludes nothing from a kind that it failed to list", async () => {
    const errors = '{"helmcharts.helm.cattle.io": "forbidden"}';
    const path = "cluster-resources/custom-resources/custom-resources-errors.json";
    expect(await outcomesOf(withFiles(asTroubleshoot(filesOf(config({}))), [path, errors]))).toEqual(["unknown"]);
  });

  it("does not take the namespaces that it was given for all there are", async () => {
    const source = open(asTroubleshoot(filesOf([chart(), object("v1", "Namespace", `/${SYSTEM}`)])));
    await expect(source.get("Namespace", { namespace: "", name: "apps" })).rejects.toThrow("does not hold");
  });

  it("finds a server's journal by its host", () => {
    const files = withFiles(asTroubleshoot(broken), ["host-collectors/journald/any.txt", JOURNAL]);
    expect(open(files).state.list("Server")).toMatchObject([{ metadata: { name: "server-1" }, log: { length: 2 } }]);
  });
});

describe("a cluster-info dump", () => {
  const helmWith = (args: string[], env: Record<string, string>) => ({
    spec: { containers: [{ name: "helm", args, env: Object.entries(env).map(([name, value]) => ({ name, value })) }] },
  });
  const pod = podOf(
    jobOf(chart()),
    POD.crashing(),
    helmWith(["install", "--create-namespace", "--set-string", "hosts=a\\,b"], {
      REPO: "https://charts.example.test",
      CHART: "web/nginx",
      VERSION: "1.2.3",
      FAILURE_POLICY: "abort",
    }),
  );
  // A line of a log may look like JSON, and the last one need not end.
  const log = `{\n${traced('Error: INSTALLATION FAILED: namespaces "apps" not found').trimEnd()}`;
  const text = asClusterInfo(filesOf([pod, logOf(pod, log)]));

  it("is not taken for the log that it holds, however small it is", () => {
    expect(open(asClusterInfo(filesOf(failing("boom")))).state.list("HelmChart")).toHaveLength(1);
  });

  it.each<[string, string | Buffer]>([
    ["as it is", text],
    ["with kube-system twice", asClusterInfo(filesOf([pod, logOf(pod, log)]), [SYSTEM, SYSTEM])],
    ["from an old kubectl", `${text}Cluster info dumped to standard output\n`],
    ["from PowerShell", Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["gzipped", gzipSync(text)],
    ["zipped", zipOf(filesFrom([["dump.txt", text]]))],
  ])("opens %s", async (_, content) => {
    expect(await outcomesOf(content)).toEqual(["namespace-missing"]);
  });

  it("infers the chart from its pod", () => {
    expect(open(text).state.get("HelmChart", web).spec).toEqual({
      repo: "https://charts.example.test",
      chart: "nginx",
      version: "1.2.3",
      createNamespace: true,
      failurePolicy: "abort",
      set: { hosts: "a,b" },
    });
  });

  it.each([
    [["own.example.test/job:1", "rancher/job:1", "rancher/job:2"], "own.example.test/job:1"],
    [["rancher/job:1", "rancher/job:2", "rancher/job:2"], undefined],
    [["own.example.test/job:1", "rancher/job:1"], undefined],
  ])("takes an image for a chart's own only if most have another: %s", (images, jobImage) => {
    const pods = images.map((image, i) =>
      podOf(jobOf(chart({}, named(i === 0 ? "web" : `other-${i}`))), POD.done(), {
        spec: { containers: [{ name: "helm", image }] },
      }),
    );
    expect(open(asClusterInfo(filesOf(pods))).state.get("HelmChart", web).spec.jobImage).toBe(jobImage);
  });

  it("offers no fix for it", async () => {
    const fixesOf = async (source: SnapshotSource) => (await reportsOf(source))[0].findings[0].fixes.length;
    expect(await fixesOf(open(text))).toBe(0);
    expect(await fixesOf(sourceOf(broken))).toBeGreaterThan(0);
  });

  it("says so, and gives nobody the guess to edit, also once it is saved as a snapshot", async () => {
    for (const source of [open(text), sourceOf(await snapshotOf(open(text)))]) {
      await expect(source.get("HelmChart", web)).rejects.toThrow("is inferred from the pod helm-install-web-x1");
      expect((await reportsOf(source))[0].unchecked).toContainEqual(expect.stringContaining("is inferred"));
    }
  });

  it.each([
    ["an inline chart names none", podOf(jobOf(chart()), POD.done(), helmWith(["install"], {})), ["unknown"]],
    ["a chart that was deleted is gone", podOf(jobOf(chart({}, deleted(9))), POD.done(), helmWith(["delete"], {})), []],
    [
      "one whose uninstall fails is not",
      podOf(jobOf(chart({}, deleted(9))), POD.crashing(), helmWith(["delete"], {})),
      ["helm-failed delete-stuck"],
    ],
  ])("%s", async (_, one, outcomes) => {
    expect(await outcomesOf(asClusterInfo(filesOf(one)))).toEqual(outcomes);
  });
});

it.each<[string, string | Buffer]>([
  [
    "Rancher's log collector",
    writeTarGz(
      filesFrom(
        [
          ["k3s/kubectl/helmcharts", "NAME  JOB"],
          ["versions", ""],
        ],
        "./a-2026/",
      ),
    ),
  ],
  [
    "a Helm chart",
    writeTarGz(
      filesFrom([
        ["web/Chart.yaml", "name: web"],
        ["web/values.yaml", ""],
      ]),
    ),
  ],
  [
    "It holds a/ and b.txt",
    zipOf(
      filesFrom([
        ["a/a", "a"],
        ["b.txt", "b"],
      ]),
    ),
  ],
  ["a table from kubectl get", "NAMESPACE     NAME\nkube-system   web\n"],
  ["from kubectl describe", "Name:         web\nNamespace:    kube-system\n"],
  ["a log", JOURNAL],
  ["a binary file", Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1")],
  ["It may be no dump at all", "Notes: see: below\n"],
  ["packed with xz", Buffer.from("\xFD7zXZ\0\0", "latin1")],
])("says of something else: %s", (message, content) => {
  expect(() => open(content)).toThrow(message);
});
