import { type Dump, parseDump } from "@/lib/cluster/snapshot/dump";
import type { SnapshotInfo } from "@/lib/cluster/snapshot/layout";
import { type Entry, entryOf, type Tree } from "@/lib/cluster/snapshot/unpack";
import type { LogRequest } from "@/lib/cluster/source";
import { unique, uniqueBy } from "@/lib/kube/collections";
import { type Kind, resourceOf } from "@/lib/kube/kinds";
import { keyOf, refOf } from "@/lib/kube/refs";
import { inferredChartsOf } from "./inferred-charts";
import { infoOf, readLists } from "./lists";
import { matchesIn, type SavedCluster, textOf } from "./saved-cluster";

/** `kubectl cluster-info dump`, as the text that it prints or the folder of `--output-directory`. */

const NAMESPACED: Kind[] = ["Event", "Service", "DaemonSet", "Deployment", "Pod"];
const NOTE =
  "This is a kubectl cluster-info dump. It holds no HelmCharts, so each chart is inferred from its install pod.";

type Logs = Map<string, string>;

/** Parts a text into its logs, by `NAMESPACE/POD/CONTAINER`, and the rest. */
function cutLogs(text: string): { logs: Logs; rest: string } {
  const logs: Logs = new Map();
  const start = /^==== START (logs for container (\S+) of pod (\S+) ====)\r?\n/gm;
  let [rest, from] = ["", 0];
  for (let match = start.exec(text); match; match = start.exec(text)) {
    // It need not start a line, since a log need not end one.
    const marker = `==== END ${match[1]}`;
    const end = text.indexOf(marker, start.lastIndex);
    const log = text.slice(start.lastIndex, end < 0 ? undefined : end);
    if (!/^(Request log|Create log request) error:/.test(log)) logs.set(`${match[3]}/${match[2]}`, log);
    rest += text.slice(from, match.index);
    from = start.lastIndex = end < 0 ? text.length : end + marker.length;
  }
  return { logs, rest: rest + text.slice(from) };
}

function savedClusterOf(
  { objects, skipped, info, notes = [] }: Dump & { info: SnapshotInfo; notes?: string[] },
  logsOf: (namespace: string, pod: string) => Logs | undefined,
): SavedCluster {
  const logTextOf = ({ namespace, pod, container, previous }: LogRequest): string | undefined =>
    previous ? undefined : logsOf(namespace, pod)?.get(`${namespace}/${pod}/${container}`);
  const logOf = (request: LogRequest): Entry | undefined => {
    const text = logTextOf(request);
    return text === undefined ? undefined : entryOf(request.pod, Buffer.from(text));
  };
  const inferred = inferredChartsOf(objects, logTextOf);
  return { objects: [...objects, ...inferred], skipped, info, notes: [NOTE, ...notes], logOf };
}

export function isClusterInfoText(text: string): boolean {
  const holds = (kind: string): boolean => text.includes(`"kind": "${kind}"`) || text.includes(`\nkind: ${kind}`);
  return (
    /^\s*(\{\s*"kind": "NodeList"|apiVersion: v1)/.test(text) && holds("NodeList") && holds("ReplicationControllerList")
  );
}

export function readClusterInfoText(text: string, name: string): SavedCluster {
  const { logs, rest } = cutLogs(text);
  // The logs leave blank lines between two lists, and older versions end with a line for people.
  const lists = rest.replace(/^Cluster info dumped to .*/m, "").replace(/^\}\s+(?=\{)/gm, "}\n");
  const { objects, skipped } = parseDump(lists, name);
  // An empty list does not name its namespace. The pods come last, so a namespace that has them is whole.
  const namespaces = unique(
    objects.flatMap(({ kind, metadata }) => (kind === "Pod" ? [metadata.namespace ?? ""] : [])),
  );
  const read = NAMESPACED.flatMap((kind) => namespaces.map((namespace) => ({ kind, namespace })));
  // kube-system comes twice if it is the current namespace.
  const once = uniqueBy(objects, (object) => keyOf(refOf(object)));
  return savedClusterOf(
    { objects: once, skipped, info: infoOf([{ kind: "Node", namespace: "" }, ...read], once) },
    () => logs,
  );
}

export function readClusterInfoFolder(tree: Tree, name: string): SavedCluster {
  const lists = ["Node" as const, ...NAMESPACED].flatMap((kind) => {
    const { plural, namespaced } = resourceOf(kind);
    const files = matchesIn(tree, new RegExp(`^${namespaced ? "([^/]+)/" : ""}${plural}\\.(?:json|yaml)$`));
    return files.map(({ entry, parts: [namespace = ""] }) => ({ kind, namespace, entry }));
  });
  return savedClusterOf(readLists(lists, name), (namespace, pod) => {
    const entry = tree.get(`${namespace}/${pod}/logs.txt`);
    return entry && cutLogs(textOf(entry)).logs;
  });
}
