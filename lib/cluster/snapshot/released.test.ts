import { MAX_LOG_LINES } from "@/lib/cluster/source";
import { expect, it } from "vitest";
import { filesOf, outcomeOf, reportsOf, snapshotOf, sourceOf } from "@/fixtures";
import { toRevisions } from "@/lib/helm/revisions";
import { Releases } from "@/lib/inspect/releases";
import { INFO_FILE, logPath } from "./layout";
import { SnapshotSource } from "./source";

/** Refloat 0.1.0 saved this from the sandbox, and gave these verdicts on it. Never make it again. */
const open = () => SnapshotSource.open("fixtures/saved-by-0.1.0.tar.gz");
const VERDICTS = [
  "Addon ingress: healthy",
  "HelmChart backup: image-registry-unreachable",
  "HelmChart blog: values-ignored",
  "HelmChart ingress: healthy",
  "HelmChart wiki: version-not-found",
];
const verdictsOf = async (source: SnapshotSource) =>
  (await reportsOf(source)).map((report) => `${report.kind} ${report.name}: ${outcomeOf(report)}`).sort();

it("gives a released version's snapshot its verdicts, also when it is saved again", async () => {
  expect(await verdictsOf(open())).toEqual(VERDICTS);
  expect(await verdictsOf(sourceOf(await snapshotOf(open())))).toEqual(VERDICTS);
});

it("opens it whole", async () => {
  const source = open();
  expect(source.status()).toMatchObject({
    hidden: [],
    skipped: undefined,
    serverVersion: expect.stringMatching(/^v1/),
  });
  const revisions = toRevisions(source.state.list("Secret"), "Secret");
  const releases = await Promise.all(revisions.map((revision) => new Releases(source).read(revision)));
  expect(releases.map(({ name }) => name).sort()).toEqual(["blog", "ingress"]);
  for (const { manifest } of releases) expect(manifest).toContain("kind: Deployment");
});

it("reads a log of more lines than Refloat now saves", async () => {
  const log = { namespace: "apps", pod: "web", container: "helm", previous: false };
  const files = filesOf([])
    .set(INFO_FILE, Buffer.from('{"formatVersion":1}'))
    .set(logPath(log), Buffer.from(`first\n${"more\n".repeat(MAX_LOG_LINES)}`));
  let lines: string[] = [];
  for await (const batch of sourceOf(files).readLog(log)) lines = lines.concat(batch);
  expect([lines[0], lines.length]).toEqual(["first", MAX_LOG_LINES + 1]);
});
