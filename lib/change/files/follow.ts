import { type ChangeContext, type FileChange, type Write } from "@/lib/change/plan";
import { isCarriedOut } from "@/lib/change/send";
import { apiPath } from "@/lib/cluster/client";
import { backupPathOf, checksumOf } from "@/lib/cluster/server-files/files";
import { commandOn } from "@/lib/cluster/server-files/shell";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import { reportOf } from "@/lib/inspect/report";
import { groupBy, isPresent, unique } from "@/lib/kube/collections";
import { Failure, ignoring } from "@/lib/kube/failure";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { serviceOf } from "@/lib/kube/nodes";
import { keyOf } from "@/lib/kube/refs";
import { listOf, sh } from "@/lib/kube/text";
import { eventTime, SECOND } from "@/lib/kube/time";
import type { KubeObject } from "@/lib/kube/types";
import { baseNameOf } from "@/lib/manifest/file-name";
import { setTimeout as delay } from "node:timers/promises";
import { objectsIn } from "./effects";
import { textOf } from "./lines";
import { dropInsDirOf } from "./servers";

/** What becomes of a file once it is written. */

export interface FileResult {
  path: string;
  servers: string[];
  /** `written`: there is nothing for a server to apply. `late`: it should have been applied by now. */
  state: "waiting" | "applied" | "failed" | "late" | "restart" | "written";
  text: string;
  command?: string;
  /** The earlier content, on each server that had any. */
  backups: string[];
  /** What the Addon shows once it has applied one of the copies. */
  awaited?: { addon: string; checksums: string[]; since: number; statusCommand: string };
}

/** A server scans its folder every 15 seconds. */
export const SCAN_PATIENCE = 60 * SECOND;
const POLL = SECOND / 4;

function onEach(copies: FileChange[], verb: string): string {
  const commandOf = ({ server: { files, reading } }: FileChange): string =>
    commandOn(files.address, sh`sudo systemctl ${verb} ${serviceOf(reading.distribution)}`);
  return unique(copies.map(commandOf)).join("\n");
}

/** `since` is the cluster's time. */
export function fileResultsOf(writes: readonly Write[], since: number): FileResult[] {
  const files = writes.flatMap(({ file }) => file ?? []);
  return [...groupBy(files, ({ path }) => path)].map(([path, copies]) => {
    const { addon, after, server } = copies.at(-1) ?? copies[0];
    const servers = unique(copies.map((copy) => copy.server.name));
    const backups = unique(copies.flatMap(({ before }) => (before ? backupPathOf(path, checksumOf(before)) : [])));
    const [shared, name] = [{ path, servers, backups }, baseNameOf(path)];
    if (path.startsWith(`${dropInsDirOf(server.reading)}/`)) {
      const text = `${name} takes effect when ${listOf(servers)} restart${servers.length > 1 ? ", one at a time" : "s"}.`;
      return { ...shared, state: "restart", text, command: onEach(copies, "restart") };
    }
    if (!after)
      return {
        ...shared,
        state: "written",
        text: `${name} is removed.${addon ? " Its objects stay in the cluster." : ""}`,
      };
    if (!addon || !objectsIn(textOf(after)))
      return { ...shared, state: "written", text: `${name} is written. No server applies it as it is.` };
    const last = [...groupBy(copies, (copy) => copy.server).values()].map((steps) => steps.at(-1)?.after);
    const checksums = last.filter(isPresent).map(checksumOf);
    const awaited = { addon, checksums, since, statusCommand: onEach(copies, "status") };
    return { ...shared, state: "waiting", text: `Waiting for the server to apply ${name}.`, awaited };
  });
}

/** The same result, as the Addon shows it now. */
export async function fileResultNow(context: ChangeContext, result: FileResult): Promise<FileResult> {
  const { awaited, path } = result;
  if (!awaited || result.state === "applied") return result;
  const inspector = await context.inspector();
  const ref = { kind: "Addon", namespace: ADDON_NAMESPACE, name: awaited.addon } as const;
  const [name, judgement] = [baseNameOf(path), inspector.get(keyOf(ref))];
  const addon = await inspector.source.get("Addon", ref).catch(ignoring("forbidden", "unreachable", "unavailable"));
  if (awaited.checksums.includes(addon?.spec?.checksum ?? ""))
    return { ...result, state: "applied", text: `The server has applied ${name}.`, command: undefined };
  const warning = (judgement?.subject as AddonSubject | undefined)?.warning();
  // A pass that began before the write may still tell of the old content.
  if (judgement && warning && eventTime(warning) > awaited.since + SECOND) {
    const [cause] = reportOf(inspector, judgement).findings;
    return { ...result, state: "failed", text: `The server could not apply ${name}. ${cause?.summary ?? ""}`.trim() };
  }
  if (inspector.source.now() - awaited.since < SCAN_PATIENCE) return result;
  const copies = (inspector.source.servers?.given ?? []).flatMap(
    ({ reading }) => reading?.manifests?.filter((entry) => entry.path === path) ?? [],
  );
  if (copies.length > 0 && !copies.some(({ checksum = "" }) => awaited.checksums.includes(checksum)))
    return {
      ...result,
      state: "late",
      text: `${name} was changed again after this write. Check that it still has your change.`,
    };
  const text = `${name} is written, but no server has applied it. Check that the service is running.`;
  return { ...result, state: "late", text, command: awaited.statusCommand };
}

/** Resolves once none is waiting, or `isEnough` says so. */
export async function followFiles(
  context: ChangeContext,
  results: FileResult[],
  isEnough: () => Promise<boolean> | boolean,
): Promise<FileResult[]> {
  for (let current = results; ; await delay(POLL)) {
    current = await Promise.all(current.map((result) => fileResultNow(context, result)));
    if (current.every(({ state }) => state !== "waiting") || context.signal?.aborted || (await isEnough()))
      return current;
  }
}

/** Holds a plan until the server has done its part of the writes so far. Another object of the file may fail meanwhile. */
export async function awaitServer(context: ChangeContext, written: Write[], writes: Write[]): Promise<void> {
  const addons = written.map(({ file }) => file?.addon);
  const meant = writes.filter(({ byFile }) => byFile?.edits.length && addons.includes(byFile.addon));
  const isDone = async (write: Write): Promise<boolean> => {
    const path = apiPath(write.resource, write.ref.namespace, write.ref.name);
    return isCarriedOut(write, await context.client.json<KubeObject>({ path }).catch(ignoring("not-found")));
  };
  const areDone = async (): Promise<boolean> =>
    meant.length > 0 && (await Promise.all(meant.map(isDone))).every(Boolean);
  const results = await followFiles(context, fileResultsOf(written, (await context.inspector()).source.now()), areDone);
  context.signal?.throwIfAborted();
  const unapplied = results.find(({ state }) => state === "failed" || state === "late");
  if (unapplied && !(await areDone())) throw new Failure("unavailable", unapplied.text, { command: unapplied.command });
}
