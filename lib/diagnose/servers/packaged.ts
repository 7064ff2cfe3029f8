import type { Server, ServerFile } from "@/lib/kube/server";
import { MINUTE } from "@/lib/kube/time";
import { isPackagedFile } from "@/lib/site/server/scan";
import type { Copy } from "./copies";
import { lastStartOf } from "./log";

/** A start writes all the packaged files within this time. */
export const STAGING = MINUTE;

/** When the server last started: by the log, or by the time that most of its packaged files have. */
export function startedAtOf(server: Server): number | undefined {
  const times = (server.manifests ?? [])
    .flatMap(({ path, modifiedAt }) => (modifiedAt && isPackagedFile(server, path) ? modifiedAt : []))
    .sort((a, b) => a - b);
  const sizes = times.map((time) => times.filter((other) => other <= time && time - other < STAGING).length);
  const known = [times[sizes.indexOf(Math.max(...sizes))], lastStartOf(server)].filter((time) => time !== undefined);
  return known.length > 0 ? Math.max(...known) : undefined;
}

/** A user's own file under a packaged chart's name: most often the chart's HelmChartConfig. */
export function isImpostor({ server, file }: Copy): boolean {
  const kinds = (file.objects ?? []).map(({ kind }) => kind);
  return isPackagedFile(server, file.path) && kinds.includes("HelmChartConfig") && !kinds.includes("HelmChart");
}

/** Also a chart of a later RKE2, whose name Refloat does not know. */
export function isShipped(server: Server, file: ServerFile): boolean {
  const isMarked = server.distribution === "rke2" && /^ +helm\.cattle\.io\/chart-url:/m.test(file.text ?? "");
  return isPackagedFile(server, file.path) || (isMarked && /\/manifests\/rke2-[^/]+$/.test(file.path));
}
