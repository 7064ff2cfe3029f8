import type { Tree, Unpacker } from "@/lib/cluster/snapshot/unpack";
import { unique } from "@/lib/kube/collections";
import { isMap } from "@/lib/kube/json";
import { groupOf, KINDS, resourceOf } from "@/lib/kube/kinds";
import type { Server } from "@/lib/kube/server";
import type { KubeObject } from "@/lib/kube/types";
import { bundledServerOf, serverNodesOf, serviceLinesOf } from "./bundled-server";
import { readLists, type SavedList, withoutTimestamp } from "./lists";
import { matchesIn, type SavedCluster, textOf, under } from "./saved-cluster";

/** Rancher's support-bundle-kit, which Harvester and Longhorn use. */

const LIST_FILE = /^yamls\/(?:cluster|namespaced\/([^/]+))\/(?:([^/]+)\/)?v[^/]+\/([^/]+)\.yaml$/;
const FAILED_GET = /^Failed to get \/(?:api|apis\/([^/]+))\/[^/]+\/(?:namespaces\/([^/]+)\/)?([a-z]+)/gm;
/** In these maps, unlike in the API's structures, an empty string is not the same as none. */
const STRING_MAPS = ["labels", "annotations", "matchLabels", "nodeSelector", "selector", "data", "set"];

/** The kit makes "null" of every empty string and of most nulls, also of those in JSON that a string holds. */
function restored(value: unknown, key = ""): unknown {
  if (typeof value === "string")
    return value === "null" ? "" : value.replace(/"null$/, '"').replace(/("[a-zA-Z]+":)"null",/g, "$1null,");
  if (Array.isArray(value)) return value.map((item) => restored(item));
  if (!isMap(value)) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== "null" || STRING_MAPS.includes(key));
  return Object.fromEntries(fields.map(([name, field]) => [name, restored(field, name)]));
}

function listsOf(tree: Tree): SavedList[] {
  const files = matchesIn(tree, LIST_FILE);
  const keyOf = (namespace = "", group = "", plural = ""): string => `${namespace}/${group}/${plural}`;
  const entries = new Map(files.map(({ entry, parts }) => [keyOf(...parts), entry]));
  const errors = tree.get("bundleGenerationError.log");
  const failed = new Set(
    [...(errors ? textOf(errors) : "").matchAll(FAILED_GET)].map(([, group, namespace, plural]) =>
      keyOf(namespace, group, plural),
    ),
  );
  // Secrets are left out, but for a few of Harvester's, from a namespace of which nothing else is taken.
  const namespaces = unique(
    files.flatMap(({ parts: [namespace, , plural] }) => (namespace && plural !== "secrets" ? [namespace] : [])),
  );
  return KINDS.filter((kind) => kind !== "Secret").flatMap((kind) => {
    const { apiVersion, plural, namespaced } = resourceOf(kind);
    return (namespaced ? namespaces : [""]).flatMap((namespace) => {
      const key = keyOf(namespace, groupOf(apiVersion), plural);
      const entry = entries.get(key);
      // A kind with no object gets no file, and no cluster lacks nodes.
      return entry || !(failed.has(key) || kind === "Node") ? [{ kind, namespace, entry }] : [];
    });
  });
}

/** Each node sends a zip of its own, which someone may have unpacked. */
function serversOf(tree: Tree, objects: readonly KubeObject[], unpacker: Unpacker): Server[] {
  return serverNodesOf(objects).flatMap((node) => {
    const { name } = node.metadata;
    const zip = tree.get(`nodes/${name}.zip`);
    const unpacked = zip ? unpacker.unpack(zip) : under(tree, "nodes/");
    const files = under(unpacked instanceof Map ? unpacked : new Map(), `${name}/`);
    const journal = files.get("logs/rke2-server.log") ?? files.get("logs/k3s-service.log");
    const root = under(files, "configs/");
    const lines = journal ? [...serviceLinesOf(journal)].filter(Boolean) : [];
    return lines.length + root.size > 0 ? [bundledServerOf(node, lines.length > 0 ? lines : undefined, root)] : [];
  });
}

export function readSupportBundleKit(tree: Tree, name: string, unpacker: Unpacker): SavedCluster {
  const { objects: saved, skipped, info, notes } = readLists(listsOf(tree), name);
  const objects = saved.map((object) => restored(object) as KubeObject);
  const file = tree.get("metadata.yaml");
  const metadata = file ? textOf(file) : "";
  const field = (key: string): string | undefined => new RegExp(`^${key}: "?([^"\\s]+)`, "im").exec(metadata)?.[1];
  return {
    objects,
    servers: serversOf(tree, objects, unpacker),
    skipped,
    info: { ...info, takenAt: field("bundleCreatedAt"), serverVersion: { gitVersion: field("kubernetesVersion") } },
    notes: ["This is a Harvester or Longhorn support bundle.", ...notes],
    logOf: ({ namespace, pod, container, previous }) =>
      tree.get(`logs/${namespace}/${pod}/${container}.log${previous ? ".1" : ""}`),
    plainLine: withoutTimestamp,
  };
}
