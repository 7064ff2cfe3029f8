import { archive } from "@/fixtures";
import { YAML_LIMITS } from "@/lib/yaml/parse";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { Readable } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { runLint } from "./lint";

const CHART =
  "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: web\nspec:\n  chart: oci://r.test/web\n";
const FAULTY = `${CHART}  version: 1.10\n`;

let folder: string;
let out: string;
let errors: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "refloat-lint-"));
  [out, errors] = ["", ""];
  vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((out += text)));
  vi.spyOn(process.stderr, "write").mockImplementation((text) => Boolean((errors += text)));
});
afterEach(() => {
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

function file(name: string, content: string | Buffer): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}
const reported = (): Record<string, unknown>[] => JSON.parse(out).problems;

test("holds a config's values to the chart in another file", async () => {
  const content = archive("web", { "values.yaml": "replicas: 1", "templates/a.yaml": "{{ .Values.replicas }}" });
  file("web.yaml", CHART.replace(/chart: .*/, `chartContent: ${content}`));
  const config = file(
    "config.yaml",
    CHART.replace("HelmChart", "HelmChartConfig").replace(/chart: .*/, "valuesContent: |\n    replicaz: 2"),
  );
  expect(await runLint([folder], { json: true })).toBe(0);
  expect(reported()).toContainEqual(
    expect.objectContaining({ file: config, line: 7, column: 5, code: "values-ignored" }),
  );
});

test("prints like a compiler", async () => {
  const path = file("web.yaml", FAULTY);
  expect(await runLint([path], {})).toBe(1);
  expect(out.split("\n")).toEqual([
    `${path}:7:12: error field-invalid: version must be text, but this is a number.`,
    "  7 |   version: 1.10",
    "    |            ^^^^",
    "  Put it in quotes.",
    "",
    "1 error and 0 warnings in 1 file.",
    "",
  ]);
});

test("a warning alone exits with 0", async () => {
  expect(await runLint([file("traefik.yaml", CHART)], { json: true })).toBe(0);
  expect(Object.keys(reported()[0] ?? {}).join()).toBe("file,line,column,severity,code,message,suggestion");
});

test("reads UTF-16", async () => {
  await runLint([file("web.yaml", Buffer.from(`\uFEFF${FAULTY}`.replaceAll("\n", "\r\n"), "utf16le"))], { json: true });
  expect(reported()).toMatchObject([
    { severity: "warning", message: expect.stringContaining("UTF-16") },
    { line: 7, column: 12 },
  ]);
});

test.each([
  ["web.yaml", Buffer.from(`${CHART}# café\n`, "latin1"), [{ severity: "warning", line: 7, column: 6 }]],
  ["server/manifests/web.yaml", Buffer.from(`# café\n${CHART}`, "latin1"), [{ severity: "error", line: 1 }]],
  ["web.yaml", Buffer.from(`# café\n---\n${CHART}`, "latin1"), []],
  ["web.yaml", Buffer.from(`# café \uFFFD\n${CHART}`), []],
  ["registries.yaml", Buffer.from("\uFEFFmirrors: {}\r\n", "utf16le"), []],
])("judges the encoding of %s (%#)", async (name, bytes, expected) => {
  await runLint([file(name, bytes)], { json: true });
  expect(reported()).toMatchObject(expected);
});

test("reads standard input", async () => {
  vi.spyOn(process, "stdin", "get").mockReturnValue(
    Readable.from([Buffer.from(FAULTY)]) as typeof process.stdin & { fd: 0 },
  );
  await runLint(["-"], { json: true });
  expect(reported()).toMatchObject([{ file: "<stdin>", line: 7 }]);
});

test("scans a folder as a server does", async () => {
  for (const name of [".hidden.yaml", ".git/a.yaml", "notes.txt", "old.yaml", "old.yaml.skip"]) file(name, FAULTY);
  const scanned = [file("a.YML", FAULTY), file("sub/b.yaml", FAULTY)];
  symlinkSync(folder, join(folder, "sub/loop"));
  await runLint([folder], { json: true });
  expect(reported().map((problem) => problem.file)).toEqual(scanned);
});

const codes = (): string[] =>
  reported().map(({ file, severity, code }) => `${basename(String(file))} ${severity} ${code}`);

test("passes over a repository's other files, and a server's rules on names", async () => {
  file("site.yml", "- hosts: all\n");
  file("node_modules/a/a.yaml", FAULTY);
  file("data.json", `[${"1,".repeat(YAML_LIMITS.length / 2)}1]`);
  file("base/kustomization.yaml", "patches: [path: patches/version.yaml]\n");
  file("base/patches/version.yaml", CHART.replace(/chart: .*/, "version: v2"));
  file("manifests/My_Web.yaml", CHART);
  expect(await runLint([folder], {})).toBe(0);
  expect(out).toBe("No problems in 1 file. Passed over 4 files not meant for a server.\n");
});

test.each([
  ["server/manifests", undefined],
  ["manifests", "server"],
] as const)("holds %s to a server's rules when treated as %s", async (name, treatAs) => {
  file(`${name}/My_Web.yaml`, CHART);
  file(`${name}/site.yml`, "- hosts: all\n");
  expect(await runLint([folder], { json: true, treatAs })).toBe(1);
  expect(codes()).toEqual(["My_Web.yaml error file-name-invalid", "site.yml error manifest-unparsable"]);
});

test("treats named files as a repository's, as the pre-commit hook does", async () => {
  const paths = [file("My_Web.yaml", FAULTY), file("site.yml", "- hosts: all\n")];
  expect(await runLint(paths, { json: true, treatAs: "repository" })).toBe(1);
  expect(codes()).toEqual(["My_Web.yaml error field-invalid"]);
});

test.each([
  ["deploy.sh", "export WEB_VERSION=1\n", "info"],
  [".github/workflows/a.yml", "run: sed s/WEB_VERSION/1/ web.yaml\n", "info"],
  ["vars.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n  WEB_VERSION: v1\n", "info"],
  ["deploy.sh", "export OTHER_WEB_VERSION=1\n", "error"],
  ["web.yaml.bak", `${CHART}  version: \${WEB_VERSION}\n`, "error"],
])("a placeholder beside %s, case %#", async (name, text, severity) => {
  file(name, text);
  file("web.yaml", `${CHART}  version: \${WEB_VERSION}\n  bootsrap: true\n`);
  await runLint([folder], { json: true });
  expect(codes()).toEqual([`web.yaml ${severity} placeholder-left`, "web.yaml error field-unknown"]);
});

test("prints SARIF", async () => {
  vi.spyOn(process, "cwd").mockReturnValue(folder);
  expect(await runLint([file("my charts/web.yaml", FAULTY), join(folder, "absent.yaml")], { sarif: true })).toBe(2);
  expect(JSON.parse(out).runs).toMatchObject([
    {
      tool: { driver: { rules: [{ id: "field-invalid", defaultConfiguration: { level: "error" } }] } },
      invocations: [{ executionSuccessful: false, toolExecutionNotifications: [{ level: "error" }] }],
      results: [
        {
          ruleId: "field-invalid",
          message: { text: "version must be text, but this is a number. Put it in quotes." },
          locations: [
            {
              physicalLocation: {
                artifactLocation: { uri: "my%20charts/web.yaml" },
                region: { startLine: 7, startColumn: 12, endColumn: 16 },
              },
            },
          ],
        },
      ],
    },
  ]);
});

test("goes on past what it cannot read", async () => {
  const paths = [
    join(folder, "absent.yaml"),
    file("huge.yaml", Buffer.alloc(YAML_LIMITS.length + 1)),
    file("a.yaml", FAULTY),
  ];
  expect(await runLint(paths, { json: true })).toBe(2);
  expect(reported()).toHaveLength(1);
  expect(errors).toMatch(/absent\.yaml\. There is no such file[^]*huge\.yaml\. It is over the limit of 8 MiB/);
});

test("an empty folder is not a pass", async () => expect(await runLint([folder], {})).toBe(2));

test("shows no password, no terminal escape and no endless line", async () => {
  const text = `${CHART}  repo: https://me:hunter2@r.test # \x1b[2J\n  password: hunter2\n  jobImage: ${"A".repeat(5000)}\n`;
  // The escape is a fault that hides the others.
  expect(await runLint([file("a.yaml", text), file("b.yaml", text.replace("\x1b", ""))], {})).toBe(1);
  expect(out).not.toMatch(/hunter2|\x1b|A{200}/);
});

test.each([
  ["registries.yaml", "configs:\n  r.test:\n    auth: bob:Hunter2pw\n"],
  ["registries.yaml", "configs:\n  r.test:\n    auth:\n      pasword: Hunter2pw\n"],
  ["registries.yaml", '{"configs": {"r.test": {"auth": {"pasword": "Hunter2pw"}}}}'],
  ["web.yaml", `${CHART}  valuesContent: |\n    a:\n      licenseKey: Hunter2pw : x\n`],
  ["web.yaml", `${CHART}  set:\n    db.conn: Hunter2pw\n    db.conn: Hunter2pw\n`],
])("quotes no secret from a faulty line of %s: %j", async (name, text) => {
  await runLint([file(name, text)], {});
  expect(out).toMatch(/\| .*\*{8}/);
  expect(out).not.toContain("Hunter2pw");
});

test.each(["repo: oci://r.test:5000/charts", "bootsrap: true", "repoCA: ${CA}"])("quotes %s whole", async (line) => {
  await runLint([file("web.yaml", `${CHART}  ${line}\n`)], {});
  expect(out).toContain(`|   ${line}\n`);
});

test("asks the cluster only about objects with no other error", async () => {
  const dryRun = vi.fn().mockResolvedValue("a webhook said no");
  const path = file("web.yaml", `${FAULTY}---\n${CHART.replace("web", "other")}`);
  expect(await runLint([path], { json: true, cluster: { schemas: {}, dryRun } })).toBe(1);
  expect(dryRun.mock.calls).toMatchObject([[{ metadata: { name: "other", namespace: "default" } }]]);
  expect(reported()).toMatchObject([{ code: "field-invalid" }, { code: "manifest-rejected", line: 12 }]);
});

test("a dry run that cannot be made exits with 2", async () => {
  const cluster = { schemas: {}, dryRun: vi.fn().mockRejectedValue(new Error("No answer.")) };
  expect(await runLint([file("web.yaml", CHART)], { cluster })).toBe(2);
});
