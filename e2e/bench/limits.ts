import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { startDashboard } from "@/e2e/support/dashboard";
import { filesOf } from "@/fixtures/judging";
import { failing } from "@/fixtures/scenes";
import { INFO_FILE, SNAPSHOT_LIMITS } from "@/lib/cluster/snapshot/layout";
import { TAR_END, tarEntryOf, writeTarGz } from "@/lib/helm/tar";
import { writeYaml } from "@/lib/yaml/values";
import { costOfRefloat, drain, peakMegabytes, stallDuring } from "./cost";
import { type Row, targetTable } from "./table";

/** Measures input that is just within a limit, or past it. It needs no cluster. */

const MIB = 2 ** 20;
const ERROR = 'namespaces "apps" not found';
const SCENE = filesOf(failing(ERROR));

function repeatedTo(bytes: number, make: (index: number) => string): string {
  return Array.from({ length: Math.floor(bytes / make(1e6).length) }, (_, index) => make(1e6 + index)).join("");
}

/** As `kubectl get -o yaml` writes it: the stuck chart among many pods. */
function yamlDump(bytes: number): string {
  const { items } = JSON.parse(String(SCENE.get("objects.json"))) as { items: object[] };
  const env = Array.from({ length: 30 }, (_, index) => ({ name: `SETTING_${index}`, value: `value-${index}` }));
  const containers = [{ name: "app", image: "registry.example.test/app:1", env }];
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "pod-NUMBER", namespace: "apps" },
    spec: { containers },
  };
  const podText = writeYaml([pod]);
  const pods = repeatedTo(bytes, (index) => podText.replace("NUMBER", String(index)));
  return `apiVersion: v1\nitems:\n${writeYaml(items)}${pods}kind: List\n`;
}

function withLogStart(start: string): Buffer {
  const longer = (path: string, body: Buffer): Buffer =>
    path.endsWith(".log") ? Buffer.from(start + String(body)) : body;
  const files = new Map([...SCENE].map(([path, body]) => [path, longer(path, body)]));
  // In this format, no limit on lines holds.
  return writeTarGz(files.set(INFO_FILE, Buffer.from('{"formatVersion":1}')));
}

/** Each log is within its own limit. A gzip may be made of several, which saves compressing it all. */
function oversizeArchive(): Buffer {
  const [log, gzipOf] = [Buffer.alloc(8 * MIB, "a line\n"), (blocks: Buffer[]) => gzipSync(Buffer.concat(blocks))];
  const packedLog = gzipOf([log]);
  const logs = Array.from({ length: SNAPSHOT_LIMITS.unpackedBytes / log.length + 8 }, (_, index) => [
    gzipOf(tarEntryOf(`logs/apps/pod-${index}/app.log`, log).slice(0, 1)),
    packedLog,
  ]);
  const scene = gzipOf([...SCENE].flatMap(([path, body]) => tarEntryOf(path, body)));
  return Buffer.concat([scene, ...logs.flat(), gzipOf([TAR_END])]);
}

async function lintRows(): Promise<Row[]> {
  const configMap = (index: number): string =>
    `---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-${index}\ndata:\n  one: a\n  two: b\n`;
  const chart =
    "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: web\nspec:\n  chart: web\n  verison: 1\n";
  const body = { text: chart + repeatedTo(8 * MIB - chart.length, configMap) };
  const dashboard = await startDashboard(["--demo"]);
  try {
    await drain(dashboard, "/api/editor/lint", { text: chart });
    const stall = await stallDuring(dashboard, async () => {
      if (!(await drain(dashboard, "/api/editor/lint", body)).includes("verison"))
        throw new Error("The typo was missed.");
    });
    return [
      ["Linting 8 MiB in the editor: longest stall, ms", stall, 100],
      ["… server's peak memory, MB", peakMegabytes(dashboard), 1024],
    ];
  } finally {
    await dashboard.stop();
  }
}

export async function benchLimits(): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "refloat-limits-"));
  const rowsOf = async (label: string, name: string, content: string | Buffer, expected: string): Promise<Row[]> => {
    const path = join(folder, name);
    writeFileSync(path, content);
    const { stdout, stderr, cpuSeconds, megabytes } = await costOfRefloat("check", "--json", "--snapshot", path);
    if (!(stdout + stderr).includes(expected)) throw new Error(`${label}: "${expected}" is not in ${stdout}${stderr}`);
    return [
      [`${label}: peak memory, MB`, megabytes, 1024],
      ["… CPU time, s", cpuSeconds],
    ];
  };
  const word = `password: "${"a".repeat(12e6)}"\n`;
  try {
    return targetTable("At the limits", [
      ...(await rowsOf("A YAML dump of 60 MiB", "dump.yaml", yamlDump(60 * MIB), "helm-failed")),
      ...(await rowsOf(
        "A log of 15 MiB of newlines",
        "a.tgz",
        withLogStart("\n".repeat(15 * MIB)),
        "namespace-missing",
      )),
      ...(await rowsOf("A log with a word of 12 MB", "b.tgz", withLogStart(word), "namespace-missing")),
      ...(await rowsOf("Refusing an archive over 1 GiB", "c.tgz", oversizeArchive(), "limit")),
      ...(await lintRows()),
    ]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
