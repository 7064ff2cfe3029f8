import type { Evidence } from "@/lib/diagnose/finding";
import type { World } from "@/lib/diagnose/world";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { Server, ServerLogLine } from "@/lib/kube/server";
import { MINUTE } from "@/lib/kube/time";
import { isStranger } from "./copies";

/** What only the service's log tells. */

export interface Logged {
  server: Server;
  line: ServerLogLine;
  /** The part of the message that says what went wrong. */
  error: string;
}

/** A scan that fails is logged every 15 seconds, so an older line tells of a fault that is over. */
const SCAN_MEMORY = 5 * MINUTE;
/** helm-controller ends its own steps with errors, to be called again. */
const ROUTINE = /Replace Wait|before replac|create or replace job|waiting for delete|the object has been modified/;

export function serverLogEvidence({ server, line }: Omit<Logged, "error">, text = line.message): Evidence {
  return { source: `Log of the service on ${server.metadata.name}, ${new Date(line.time).toISOString()}`, text };
}

export function lastStartOf({ log = [] }: Server): number | undefined {
  return log.findLast(({ message }) => message.startsWith("Starting "))?.time;
}

/** Each fault of the server's latest scan of its manifests folder. `isAbort`: it stopped the whole scan. */
export function scanFaultsOf(world: World, server: Server): (Logged & { path: string; isAbort: boolean })[] {
  const line = server.log?.findLast(({ message }) => message.startsWith("Failed to process config: "));
  if (!line || !world.isWithin(SCAN_MEMORY, line.time)) return [];
  const parts = line.message.replace(/^.*?: /, "").split(/(?:\n|, )(?=failed to (?:process|delete) \/)/);
  return parts.flatMap((part) => {
    const [, verb, path, error = ""] = /^(failed to process|l?stat) (\/.*?): (.*)/s.exec(part) ?? [];
    return path ? { server, line, path, error, isAbort: verb !== "failed to process" } : [];
  });
}

export function serversOfCluster({ view }: World): Server[] {
  return view.list("Server").filter((server) => !isStranger(view, server));
}

/** The error with which helm-controller last gave up on a chart, if that was after `since`. Only the leader has it. */
export function controllerErrorOf(world: World, chart: NamespacedName, since: number): Logged | undefined {
  const prefix = `error syncing '${pathOf(chart)}': `;
  const [last] = serversOfCluster(world)
    .flatMap((server) => (server.log ?? []).map((line) => ({ server, line })))
    .filter(({ line }) => line.message.startsWith(prefix) && line.time >= since)
    .sort((a, b) => b.line.time - a.line.time);
  const error = last?.line.message.slice(prefix.length).replace(/^handler [\w-]+: |, requeuing$/g, "") ?? "";
  const isRoutine =
    ROUTINE.test(error) || (error.endsWith(`"${chart.name}" not found`) && error.startsWith("helmcharts"));
  return last && !isRoutine ? { ...last, error } : undefined;
}
