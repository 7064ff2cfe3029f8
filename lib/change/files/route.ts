import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import { phaseOf } from "@/lib/change/phases";
import {
  chartOfWrite,
  concernsChart,
  type FileChange,
  fileWriteOf,
  isSent,
  type Phase,
  PHASES,
  type Write,
} from "@/lib/change/plan";
import { checksumOf, type FileEntry } from "@/lib/cluster/server-files/files";
import { unreadable } from "@/lib/inspect/chart-values";
import { groupBy, isPresent, unique } from "@/lib/kube/collections";
import { isFailure } from "@/lib/kube/failure";
import { asJson, getIn, jsonEqual, leavesOf, nest } from "@/lib/kube/json";
import { ADDON_NAMESPACE, addonOf } from "@/lib/kube/marks";
import { applyMergePatch, createMergePatch } from "@/lib/kube/merge-patch";
import { distributionOf, isRancherFile } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { describeRef, keyOf, type ObjectRef, refOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { baseNameOf } from "@/lib/manifest/file-name";
import { parseYaml } from "@/lib/yaml/parse";
import { entriesFor, type ObjectEdit, withObjectEdit } from "./edit-object";
import { type Effect, effectsOf, objectsIn } from "./effects";
import { textOf, withText } from "./lines";
import { addonAt, keeperOf, type OpenServer, serversOf } from "./servers";

/**
 * Joins a plan's objects and its files. A change of an object that a file defines goes into that file, and all that a
 * server then does becomes writes that nobody sends, so that every forecast and guard sees them as it sees any other.
 */

const ROUTED_KINDS = ["HelmChart", "HelmChartConfig", "ConfigMap", "Secret"];

/** What a file would say of the object. */
function declaredPartOf(object: KubeObject): JsonMap {
  return object.kind.startsWith("HelmChart") ? editableOf(object) : { data: getIn(object, ["data"]) ?? {} };
}

function editOf({ ref, resource }: Write, from: KubeObject, to: KubeObject | undefined): ObjectEdit {
  return { ref: { ...ref, apiVersion: resource.apiVersion }, from: declaredPartOf(from), to: to && declaredPartOf(to) };
}

interface Copy {
  server: OpenServer;
  entry: FileEntry;
}

/** Each server's file that defines the object, or that cannot be read well enough to tell. None where others keep it. */
async function copiesOf(draft: Draft, object: KubeObject): Promise<Copy[]> {
  const name = addonOf(object);
  if (!name || draft.isLiveOnly || !ROUTED_KINDS.includes(object.kind) || object.metadata.deletionTimestamp) return [];
  const { servers, state } = (await draft.context.inspector()).source;
  if (!servers) return [];
  const addon = await draft.original("Addon", { namespace: ADDON_NAMESPACE, name }).catch(unreadable);
  const distribution = distributionOf(state.list("Node"), state.list("Addon"));
  if (isPackagedName(name, distribution) || (addon && isRancherFile(addon))) return [];
  const { open = [], missing = [] } = (await serversOf(draft)) ?? {};
  const ref = { ...refOf(object), apiVersion: object.apiVersion };
  const copies = open.flatMap((server) =>
    server.entries
      .filter(({ path, type, bytes }) => {
        if (type === "folder" || addonAt(server, path) !== name) return false;
        const parsed = bytes && parseYaml(textOf(bytes));
        return !parsed || parsed.problem || entriesFor(parsed, ref).length > 0;
      })
      .map((entry) => ({ server, entry })),
  );
  if (copies.some(({ server, entry }) => keeperOf(server.reading, entry))) return [];
  draft.missingServers = missing;
  return copies;
}

/** Whether a change of this object would go to its file, and so last. */
export async function goesToFile(draft: Draft, object: KubeObject): Promise<boolean> {
  const copies = await copiesOf(draft, object);
  return (
    copies.length > 0 &&
    copies.every(({ entry: { type, bytes } }) => type === "file" && bytes && objectsIn(textOf(bytes)))
  );
}

/** The file with these edits. */
function edited({ server, path, before, after = before }: FileChange, edits: ObjectEdit[]): Uint8Array | undefined {
  if (!after || edits.length === 0) return after;
  const name = `${baseNameOf(path)} on ${server.name}`;
  return withText(
    after,
    edits.reduce((text, edit) => withObjectEdit(text, edit, name), textOf(after)),
  );
}

/** Why the edit cannot go into this copy. */
function obstacleOf({ server, entry: { path, type, bytes } }: Copy): string | undefined {
  const name = `${baseNameOf(path)} on ${server.name}`;
  if (type === "link") return `${name} is a link, and Refloat writes through none.`;
  return bytes ? undefined : `${name} could not be read.`;
}

/** Another file that defines the object takes it back whenever a server applies that file. */
function rivalFilesOf(copies: Copy[], ref: ObjectEdit["ref"]): string[] {
  return copies.flatMap(({ server, entry }) =>
    server.entries
      .filter(({ path, bytes }) => {
        const text = bytes && path !== entry.path && addonAt(server, path) ? textOf(bytes) : "";
        return text.includes(ref.name) && entriesFor(parseYaml(text), ref).length > 0;
      })
      .map(({ path }) => baseNameOf(path)),
  );
}

/** Sends one write by way of its file, if it has one that can take it. */
async function claim(draft: Draft, write: Write): Promise<void> {
  const { before, after, ref } = write;
  const others = draft.writes.filter((other) => other !== write && keyOf(other.ref) === keyOf(ref));
  if (!before || write.expectedOwner || others.some((other) => other.byFile || !other.after)) return;
  const edit = editOf(write, before, after);
  const addon = addonOf(before);
  if (!addon || jsonEqual(edit.from, edit.to)) return;
  const copies = await copiesOf(draft, before);
  const fallBack = (reason: string): void =>
    draft.warn(`${reason} So this changes ${describeRef(ref)} in the cluster only.`);
  const obstacle = copies.map(obstacleOf).find(isPresent);
  if (obstacle) return fallBack(obstacle);
  const changes = copies.map(({ server, entry: { path, bytes } }) => ({ server, path, before: bytes, after: bytes }));
  try {
    // Every copy is tried, since any one may refuse. A file that says so already would not be read again.
    const isSettled = changes.map((change) => isSame(change.before, edited(change, [edit]))).every(Boolean);
    write.isAsFiled = isSettled && changes.length > 0;
    if (isSettled) return;
  } catch (error) {
    if (!isFailure(error, "invalid")) throw error;
    return fallBack(error.message);
  }
  for (const rival of unique(rivalFilesOf(copies, edit.ref)))
    draft.warn(`${rival} defines ${describeRef(ref)} too, and will undo this change. Keep it in one file only.`);
  const isNew = ({ server, path }: FileChange): boolean =>
    !draft.files.some((file) => file.server === server && file.path === path);
  draft.files.push(...changes.filter(isNew));
  // A deletion has steps of its own that must come first, and then the file must not bring the object back.
  write.byFile = { addon, edits: [edit], foreseen: after, isAlsoSent: !after };
}

function isSame(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}

/** A server applies a file's objects one by one, so a policy is sent ahead of the change that it is to protect. */
function sendPoliciesAhead(writes: Write[]): void {
  for (const write of writes) {
    const chart = write.phase === "protect" && chartOfWrite(write);
    if (chart && write.byFile && writes.some((other) => other.phase !== "protect" && concernsChart(other, chart)))
      write.byFile.isAlsoSent = true;
  }
}

/** A file goes with the last of its objects. One that was sent ahead is not the file's concern. */
function phaseFor(writes: Write[]): Phase | undefined {
  const phases = writes.filter((write) => write.phase !== "protect" || !isSent(write)).map(phaseOf);
  return PHASES.findLast((phase) => phases.includes(phase));
}

/** One write for each copy that changes. Where each chart has its own turn, so has its part of the file. */
function fileWritesOf(draft: Draft, addon: string | undefined, files: FileChange[]): Write[] {
  const all = draft.writes.filter(({ byFile }) => byFile && byFile.addon === addon);
  sendPoliciesAhead(all);
  const writes = all.filter(({ byFile }) => byFile?.edits.length);
  const turns = draft.isOneAtATime && writes.length > 0 ? writes.map((write) => [write]) : [writes];
  let current = files;
  return turns.flatMap((turn) => {
    const edits = turn.flatMap(({ byFile }) => byFile?.edits ?? []);
    const chart = draft.isOneAtATime ? (turn.map(chartOfWrite).find(isPresent) ?? files[0]?.chart) : undefined;
    const changes = current.map((file) => ({ ...file, addon, chart, after: file.after && edited(file, edits) }));
    current = changes.map((file) => ({ ...file, before: file.after }));
    const made = changes
      .filter(({ before, after }) => !isSame(before, after))
      .map((file) => fileWriteOf(file, phaseFor(turn) ?? file.phase ?? "trigger"));
    const last = turn.at(-1);
    draft.writes.splice(last ? draft.writes.indexOf(last) + 1 : draft.writes.length, 0, ...made);
    return made;
  });
}

/** A file cannot take away what it never set. */
function leftOverBy(edits: ObjectEdit[], after: KubeObject, wanted: KubeObject): JsonMap[] {
  return edits
    .flatMap(({ from, to = {} }) => leavesOf(createMergePatch(from, to)))
    .filter(
      ({ path, value }) => value === null && getIn(after, path) !== undefined && getIn(wanted, path) === undefined,
    )
    .map(({ path }) => nest(path, null) ?? {});
}

function addEffect(draft: Draft, addon: string, { isSideEffect, ...effect }: Effect): void {
  const own = draft.writes.findLast(({ ref, byFile }) => byFile && keyOf(ref) === keyOf(effect.ref));
  if (!own?.byFile) {
    if (!jsonEqual(effect.before, effect.after))
      draft.writes.push({ ...effect, byFile: { addon, edits: [], foreseen: effect.after, isSideEffect } });
    return;
  }
  const { after: wanted, byFile } = own;
  if (!wanted || !effect.after) return;
  const removals = leftOverBy(byFile.edits, effect.after, wanted);
  own.after = removals.reduce(applyMergePatch, asJson(effect.after)) as never;
  own.byFile = { ...byFile, foreseen: own.after, isSideEffect, isAlsoSent: byFile.isAlsoSent || removals.length > 0 };
}

/** The controller runs a chart again when a Secret of its values changes. */
async function addReadersOf(draft: Draft, { namespace, name }: ObjectRef): Promise<void> {
  const { state } = (await draft.context.inspector()).source;
  const readers = [...state.list("HelmChart"), ...state.list("HelmChartConfig")].filter(
    ({ metadata, spec }) =>
      metadata.namespace === namespace && spec?.valuesSecrets?.some((one) => one.name === name && !one.ignoreUpdates),
  );
  for (const { metadata } of readers) {
    draft.unblocked.push({ namespace, name: metadata.name });
    draft.warn(
      `Not checked: ${metadata.name} takes values from the Secret ${name}, and is rehearsed with the old ones.`,
    );
  }
}

/** Each server applies its own copy, and the last to do so wins. The plan follows one, and names the others that differ. */
async function addEffects(draft: Draft, addon: string, made: Write[]): Promise<void> {
  const copies = [
    ...groupBy(
      made.flatMap(({ file }) => file ?? []),
      ({ server }) => server,
    ).values(),
  ].flatMap((steps) => {
    const [{ server, path, before = new Uint8Array() }, after] = [steps[0], steps.at(-1)?.after];
    return after
      ? { server: server.name, path, was: checksumOf(before), before: textOf(before), after: textOf(after) }
      : [];
  });
  const live = await draft.original("Addon", { namespace: ADDON_NAMESPACE, name: addon }).catch(unreadable);
  const lead =
    copies.find(({ server }) => server === draft.leadServer) ??
    copies.find(({ was }) => was === live?.spec?.checksum) ??
    copies[0];
  if (!lead) return;
  const others = copies.filter(
    ({ after }) => after !== lead.after && !jsonEqual(objectsIn(after), objectsIn(lead.after)),
  );
  if (others.length > 0) {
    const names = others.map(({ server }) => server);
    draft.otherServers = unique([...draft.otherServers, ...names]);
    draft.warn(
      `${baseNameOf(lead.path)} on ${listOf(names)} does not say the same as on ${lead.server}. Each server applies its own copy, and the last one wins. Make them the same.`,
    );
  }
  const effects = await effectsOf(draft, addon, lead, (resource, ref) => {
    const own = draft.writes.findLast((write) => write.byFile && keyOf(write.ref) === keyOf(ref));
    return own ? Promise.resolve(own.before) : draft.read(resource, ref);
  });
  for (const effect of effects) {
    addEffect(draft, addon, effect);
    if (effect.ref.kind === "Secret" && !jsonEqual(effect.before, effect.after)) await addReadersOf(draft, effect.ref);
  }
}

/** Call it after the planner, and again after whatever else adds to the draft. */
export async function routeToFiles(draft: Draft): Promise<void> {
  draft.writes.splice(0, Infinity, ...draft.writes.filter(({ file }) => !file));
  for (const write of draft.writes) {
    const { byFile, after } = write;
    if (!byFile && !draft.isRestoring) await claim(draft, write);
    else if (byFile?.foreseen && after && !jsonEqual(byFile.foreseen, after))
      byFile.edits.push(editOf(write, byFile.foreseen, after));
  }
  for (const [addon, files] of groupBy(draft.files, ({ server, path }) => addonAt(server, path))) {
    const made = fileWritesOf(draft, addon, files);
    if (addon) await addEffects(draft, addon, made);
  }
}
