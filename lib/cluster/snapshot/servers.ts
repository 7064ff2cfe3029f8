import type { Server } from "@/lib/kube/server";
import type { ClusterView } from "@/lib/kube/state";
import * as z from "zod/mini";

/** What was read on servers, in a snapshot. It was masked when it was read. */

export const SERVERS_FILE = "servers.json";

const text = z.optional(z.string());
const number = z.optional(z.number());
const file = z.looseObject({
  path: z.string(),
  link: text,
  modifiedAt: number,
  text,
  unread: text,
  objects: z.optional(z.array(z.looseObject({ kind: z.string(), name: z.string(), line: z.number() }))),
  problems: z.optional(z.array(z.looseObject({ line: z.number(), code: z.string(), message: z.string() }))),
});
const origin = z.looseObject({ path: z.string(), line: number });
const server = z.looseObject({
  kind: z.literal("Server"),
  metadata: z.object({ name: z.string().check(z.regex(/^[^/]+$/)) }),
  where: z.string(),
  distribution: z.optional(z.enum(["k3s", "rke2"])),
  gaps: z.array(z.string()),
  manifests: z.optional(z.array(file)),
  configFiles: z.optional(z.array(file)),
  config: z.optional(z.array(z.object({ key: z.string(), values: z.array(z.string()), origins: z.array(origin) }))),
  registries: z.optional(file),
  log: z.optional(z.array(z.object({ time: z.number(), since: z.number(), level: z.string(), message: z.string() }))),
});

/** No file without `--server-files`. */
export function serverFilesOf(view: ClusterView): [path: string, bytes: Buffer][] {
  const servers = view.list("Server");
  return servers.length > 0 ? [[SERVERS_FILE, Buffer.from(JSON.stringify(servers, null, 1))]] : [];
}

/** Throws if the file is damaged. */
export function savedServersOf(json: unknown): Server[] {
  return z.array(server).parse(json) as unknown as Server[];
}
