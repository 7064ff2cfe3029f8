import { savedServersOf, SERVERS_FILE } from "@/lib/cluster/snapshot/servers";
import type { Server } from "@/lib/kube/server";
import { decodeText } from "@/lib/yaml/decode";
import * as z from "zod/mini";
import { withWholeKinds } from "@/lib/cluster/snapshot/coverage";
import { type Dump, parseDump } from "@/lib/cluster/snapshot/dump";
import {
  configzPath,
  FORMAT_VERSION,
  INFO_FILE,
  logPath,
  objectsPath,
  type SnapshotInfo,
} from "@/lib/cluster/snapshot/layout";
import { assertWithin, type Entry, startOf, type Tree } from "@/lib/cluster/snapshot/unpack";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import { type SavedCluster, textOf } from "./saved-cluster";

/** What `refloat snapshot` writes. */

const LIST_START = '{"apiVersion":"v1","kind":"List","items":[\n';
const PART_BYTES = 32 * 2 ** 20;

const infoSchema = z.object({
  formatVersion: z.optional(z.number()),
  objectFiles: z.optional(z.int().check(z.positive())),
  takenAt: z.optional(z.string()),
  serverVersion: z.catch(z.optional(z.object({ gitVersion: z.optional(z.string()) })), undefined),
  kinds: z.optional(z.array(z.string())),
  namespacesByKind: z.optional(z.record(z.string(), z.array(z.string()))),
  wholeKinds: z.optional(z.array(z.string())),
  absent: z.optional(z.array(z.string())),
  unread: z.optional(z.array(z.string())),
});

function jsonAt(tree: Tree, path: string): unknown {
  const entry = tree.get(path);
  if (!entry) return undefined;
  const text = textOf(entry);
  try {
    return JSON.parse(text);
  } catch {
    throw new Failure("invalid", `The snapshot's ${path} is not valid JSON.`);
  }
}

function readInfo(tree: Tree): SnapshotInfo | undefined {
  const info = jsonAt(tree, INFO_FILE);
  if (info === undefined) return undefined;
  // First, since a newer format may give the other fields another shape.
  const version = getIn(info, ["formatVersion"]);
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new Failure("invalid", `This snapshot has format ${version}; this Refloat reads up to ${FORMAT_VERSION}.`, {
      cure: "Upgrade Refloat.",
    });
  }
  const { data, error } = infoSchema.safeParse(info);
  if (!error) return withWholeKinds(data);
  throw new Failure(
    "invalid",
    `The snapshot's ${INFO_FILE} has a wrong value at "${error.issues[0]?.path.join(".")}".`,
  );
}

function readServers(tree: Tree): Server[] {
  const json = jsonAt(tree, SERVERS_FILE) ?? [];
  try {
    return savedServersOf(json);
  } catch {
    throw new Failure("invalid", `The snapshot's ${SERVERS_FILE} is damaged.`);
  }
}

/** The first release wrote one file of up to 480 MiB. It has an object on each line, and so can be read in parts. */
function* dumpsIn(entry: Entry): Generator<Dump> {
  if (entry.size <= PART_BYTES || startOf(entry).toString("latin1", 0, LIST_START.length) !== LIST_START)
    return yield parseDump(textOf(entry), entry.name);
  assertWithin(entry, 480 * 2 ** 20);
  let held: Buffer[] = [];
  let start = "";
  for (const chunk of entry.chunks()) {
    const end = chunk.lastIndexOf(",\n{");
    if (end < 0) {
      held.push(chunk);
      continue;
    }
    yield parseDump(`${start}${decodeText(Buffer.concat([...held, chunk.subarray(0, end)]))}]}`, entry.name);
    [held, start] = [[chunk.subarray(end + 1)], LIST_START];
  }
  yield parseDump(start + decodeText(Buffer.concat(held)), entry.name);
}

export function readOwn(tree: Tree, name: string): SavedCluster {
  const info = readInfo(tree);
  const dumps = [];
  for (let part = 1; part <= (info?.objectFiles ?? 1); part++) {
    const entry = tree.get(objectsPath(part));
    if (!entry) throw new Failure("invalid", `${name} is not a whole snapshot: it has no ${objectsPath(part)}.`);
    dumps.push(...dumpsIn(entry));
  }
  return {
    objects: dumps.flatMap(({ objects }) => objects),
    skipped: dumps.reduce((sum, { skipped }) => sum + skipped, 0),
    info,
    servers: readServers(tree),
    logOf: (request) => tree.get(logPath(request)),
    configzOf(node) {
      const config = getIn(jsonAt(tree, configzPath(node)), ["kubeletconfig"]);
      return isMap(config) ? config : undefined;
    },
  };
}
