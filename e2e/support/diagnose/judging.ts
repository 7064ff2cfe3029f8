import { SnapshotSource } from "@/lib/cluster/snapshot/source";
import { takeSnapshot } from "@/lib/cluster/snapshot/take";
import type { Files } from "@/lib/helm/tar";
import { KINDS } from "@/lib/kube/kinds";
import { keyOf } from "@/lib/kube/refs";
import { Inspector } from "@/lib/inspect/inspector";
import { type Report, reportOf } from "@/lib/inspect/report";
import { ago, node, type Raw } from "./objects";
import type { LogFile, Scene } from "./scenes";

/** Takes a scene down the path that a real cluster takes. */

function partsOf(scene: Scene): (Raw | LogFile)[] {
  return Array.isArray(scene) ? scene.flatMap(partsOf) : [scene];
}

/** The files of a snapshot with one ready node, unless the scene replaces it. `without` names kinds not collected. */
export function filesOf(scene: Scene, without: string[] = []): Files {
  const files: Files = new Map();
  const objects = new Map<string, Raw>();
  for (const part of partsOf([node(), scene])) {
    if (!("kind" in part)) files.set(part.path, Buffer.from(part.text));
    else if (!without.includes(part.kind)) objects.set(keyOf({ ...part.metadata, kind: part.kind }), part);
  }
  const kinds = KINDS.filter((kind) => !without.includes(kind));
  files.set(
    "objects.json",
    Buffer.from(JSON.stringify({ apiVersion: "v1", kind: "List", items: [...objects.values()] })),
  );
  files.set("snapshot.json", Buffer.from(JSON.stringify({ takenAt: ago(0), kinds })));
  return files;
}

export function sourceOf(files: Files): SnapshotSource {
  return new SnapshotSource("test", (path) => files.get(path));
}

/** The masked snapshot that Refloat would take of this one. */
export function retaken(files: Files, options?: { appLogs: boolean }): Promise<Files> {
  return takeSnapshot(sourceOf(files), options);
}

export async function reportsOf(source: SnapshotSource): Promise<Report[]> {
  const inspector = new Inspector(source);
  try {
    await inspector.settled();
    return inspector.all().map((judgement) => reportOf(inspector, judgement));
  } finally {
    inspector.close();
  }
}

/** `subject` is a HelmChart's name, or `Kind/name`. */
export async function reportOn(files: Files, subject = "web"): Promise<Report> {
  const [name, kind = "HelmChart"] = subject.split("/").reverse();
  const report = (await reportsOf(sourceOf(files))).find((one) => one.kind === kind && one.name === name);
  if (!report) throw new Error(`The scene has no ${kind} ${name}.`);
  return report;
}

/** The codes that are not info, root cause first; with none, the state. */
export function outcomeOf({ state, findings }: Report): string {
  const codes = findings.filter(({ severity }) => severity !== "info").map(({ code }) => code);
  return codes.join(" ") || state;
}
