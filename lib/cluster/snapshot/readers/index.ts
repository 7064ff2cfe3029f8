import { parseDump, WHAT_TO_COLLECT } from "@/lib/cluster/snapshot/dump";
import { SNAPSHOT_LIMITS } from "@/lib/cluster/snapshot/layout";
import { assertWithin, type Entry, startOf, type Tree, type Unpacker } from "@/lib/cluster/snapshot/unpack";
import { unique } from "@/lib/kube/collections";
import { Failure, isFailure } from "@/lib/kube/failure";
import { listOf } from "@/lib/kube/text";
import { decodeText } from "@/lib/yaml/decode";
import { isClusterInfoText, readClusterInfoFolder, readClusterInfoText } from "./cluster-info";
import { readOwn } from "./own";
import { matchesIn, type SavedCluster, textOf, under } from "./saved-cluster";
import { readSupportBundleKit } from "./support-bundle-kit";
import { readTroubleshoot } from "./troubleshoot";
import { assertMayBeDump, refusalOfTree } from "./unreadable";

interface Layout {
  /** Matches a path that only this layout has, and captures the folder that it was packed in. */
  sign: RegExp;
  read(tree: Tree, name: string, unpacker: Unpacker): SavedCluster;
}

const LAYOUTS: Layout[] = [
  { sign: /^(.*\/|)objects\.json$/, read: readOwn },
  { sign: /^(.*\/|)yamls\/(?:cluster|namespaced)\/.*\bv1\//, read: readSupportBundleKit },
  { sign: /^(.*?\/|)cluster-resources\/(?:nodes\.json|pods\/|custom-resources\/)/, read: readTroubleshoot },
  { sign: /^(.*\/|)[^/]+\/replication-controllers\.(?:json|yaml)$/, read: readClusterInfoFolder },
];

function readFile(file: Entry): SavedCluster {
  assertWithin(file, SNAPSHOT_LIMITS.jsonBytes);
  const start = startOf(file);
  const opening = decodeText(start);
  // In a small dump, the logs begin this early.
  if (!isClusterInfoText(opening)) assertMayBeDump(file.name, start, opening);
  const text = textOf(file);
  if (isClusterInfoText(text)) return readClusterInfoText(text, file.name);
  try {
    return { ...parseDump(text, file.name), logOf: () => undefined };
  } catch (error) {
    // Any text is bad YAML, so a syntax error alone would not tell that this is the wrong file.
    if (!isFailure(error) || !error.message.includes("is not valid YAML")) throw error;
    throw new Failure("invalid", `${error.message} It may be no dump at all.`, { cure: WHAT_TO_COLLECT });
  }
}

/** Finds the reader for what was opened. */
export function readSaved(opened: Tree | Entry, name: string, unpacker: Unpacker): SavedCluster {
  if (!(opened instanceof Map)) return readFile(opened);
  const found = LAYOUTS.flatMap(({ sign, read }) =>
    unique(matchesIn(opened, sign).flatMap(({ parts }) => parts)).map((root) => ({
      root,
      read,
      depth: root.split("/").length,
    })),
  ).sort((a, b) => a.depth - b.depth);
  const [first, second] = found;
  if (first && first.depth === second?.depth && first.root !== second.root) {
    const roots = found.filter(({ depth }) => depth === first.depth).map(({ root }) => root);
    throw new Failure("invalid", `${name} holds more than one saved cluster: ${listOf(roots.sort(), 5)}.`, {
      cure: "Open the folder of one.",
    });
  }
  if (first) return first.read(under(opened, first.root), name, unpacker);
  // An upload form that takes only zip files gets a dump or an archive inside one.
  const [only] = opened.values();
  if (only?.depth && opened.size === 1) return readSaved(unpacker.unpack(only), only.name, unpacker);
  throw refusalOfTree(name, opened);
}
