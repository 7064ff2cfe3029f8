import type { KubeClient } from "@/lib/cluster/client";
import type { Inspector } from "@/lib/inspect/inspector";
import { asJson, leavesOf } from "@/lib/kube/json";
import type { ApiResource } from "@/lib/kube/kinds";
import { labelOf, MARKS } from "@/lib/kube/marks";
import { createMergePatch } from "@/lib/kube/merge-patch";
import { FILE_KIND, type NamespacedName, type ObjectRef, type SubjectRef } from "@/lib/kube/refs";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import type { ObjectEdit } from "./files/edit-object";
import type { OpenServer } from "./files/servers";
import type { RehearsalSettings } from "./rehearsal/forecast-run";

/** What planning, previewing and applying need. */
export interface ChangeContext {
  client: KubeClient;
  /** For people: the context's name. */
  cluster: string;
  /** Opened on first use: an adoption needs none, and works on any cluster. */
  inspector(): Promise<Inspector>;
  /** Signs fingerprints and seals undo data. */
  secret: string;
  /** Receives one line for each write. */
  audit(line: string): void;
  /** Stops an apply before its next write. Its reason is a Failure. */
  signal?: AbortSignal;
  rehearsal?: RehearsalSettings;
}

/**
 * In the order of writing, so that a plan is safe to cut off after any step. `protect` keeps a run from doing harm,
 * a `prerequisite` is what the run needs, a `trigger` starts it, and `clean-up` removes what is no longer used.
 */
export const PHASES = ["protect", "prerequisite", "trigger", "clean-up"] as const;
export type Phase = (typeof PHASES)[number];

/** One file on one server. No `before` is a new file, and no `after` removes it. */
export interface FileChange {
  server: OpenServer;
  path: string;
  before?: Uint8Array;
  after?: Uint8Array;
  phase?: Phase;
  /** The Addon under which the server applies it. */
  addon?: string;
  /** The chart whose turn it is part of, where each has its own. */
  chart?: NamespacedName;
}

/** On a write that a server makes, when it applies a file. */
export interface ByFile {
  addon: string;
  /** What goes into the file for it. None where it only follows from the file's text. */
  edits: ObjectEdit[];
  /** `after`, as far as the edits account for it. */
  foreseen?: KubeObject;
  /** The file does to the object what nobody asked for, such as setting back an earlier live edit. */
  isSideEffect?: boolean;
  /** The file cannot do all of it, or not soon enough, so Refloat sends it too. */
  isAlsoSent?: boolean;
}

/** One request, or one file. No `before` is a create, and no `after` a delete. Objects are whole and unmasked. */
export interface Write {
  resource: ApiResource;
  ref: ObjectRef;
  before?: KubeObject;
  after?: KubeObject;
  /** First wait until this Job has no pod left. */
  afterPodsOf?: NamespacedName;
  /** Only where the kind of write does not tell. */
  phase?: Phase;
  /** The write takes this release's marks off the object, but the release's manifest still lists it. */
  staysIn?: NamespacedName;
  /** An owner that is no reason to refuse: the release that an adoption names. */
  expectedOwner?: NamespacedName;
  /** It writes this file, and no object. */
  file?: FileChange;
  byFile?: ByFile;
  /** It brings the object in line with its file, which needs no change. */
  isAsFiled?: boolean;
}

export interface Note extends Step {
  /** `redirected`: the values go to the HelmChartConfig, and the user may choose otherwise. */
  id?: "redirected";
  isWarning?: boolean;
}

export interface Plan {
  title: string;
  writes: Write[];
  notes: Note[];
  /** The subject on which the outcome shows. */
  subject?: SubjectRef;
  /** A chart that the plan could break on the way, and that `subject` depends on. */
  watchFirst?: SubjectRef;
  /** No write could take it back. */
  isFinal?: boolean;
  /** Each chart's run must end before the next chart is written to. */
  isOneAtATime?: boolean;
}

/** Changing it makes the controller look at a chart whose Job it would not miss. */
export const RERUN_MARK = "refloat.io/rerun";

export type Operation = "create" | "patch" | "delete";

export function fileWriteOf(file: FileChange, phase: Phase): Write {
  const resource = { apiVersion: "", kind: FILE_KIND, plural: "", namespaced: true };
  return { resource, ref: { kind: FILE_KIND, namespace: file.server.name, name: file.path }, file, phase };
}

/** Whether Refloat makes the write itself. */
export function isSent({ byFile }: Write): boolean {
  return !byFile || Boolean(byFile.isAlsoSent);
}

export function operationOf(write: Write): Operation {
  const { before, after } = write.file ?? write;
  if (!before) return "create";
  return after ? "patch" : "delete";
}

export function patchOf({ before, after }: Write): JsonMap {
  return createMergePatch(asJson(before ?? {}), asJson(after ?? {}));
}

/** Deleting a chart's Job is how it is run again. */
export function isJobRemoval(write: Write): boolean {
  return write.ref.kind === "Job" && !write.after && !write.byFile;
}

/** It only asks for another run, and so leaves nothing to review or to take back. */
export function isRerun(write: Write): boolean {
  if (operationOf(write) !== "patch") return isJobRemoval(write);
  const changes = leavesOf(patchOf(write));
  return changes.length > 0 && changes.every(({ path }) => path.at(-1) === RERUN_MARK);
}

/** The chart that this write can set running. */
export function chartOfWrite(write: Write): NamespacedName | undefined {
  const { resource, ref, before, file } = write;
  if (file) return file.chart;
  const isDeclaration = resource.apiVersion.startsWith("helm.cattle.io/");
  const name = isDeclaration ? ref.name : isJobRemoval(write) && before && labelOf(before, MARKS.chart);
  return name ? { namespace: ref.namespace, name } : undefined;
}

export function concernsChart(write: Write, { namespace, name }: NamespacedName): boolean {
  const chart = chartOfWrite(write);
  return chart?.namespace === namespace && chart.name === name;
}
