import { bytesOf, type Entry, type Tree } from "@/lib/cluster/snapshot/unpack";
import { MAX_LOG_BYTES } from "@/lib/cluster/source";
import { distributionOfNode, isServer } from "@/lib/kube/nodes";
import { type Server, serverOf } from "@/lib/kube/server";
import type { KubeNode, KubeObject } from "@/lib/kube/types";
import { configPathOf, isDropInName } from "@/lib/site/server/config";
import { describeConfig, describeLog, type RawFile } from "@/lib/site/server/describe";
import { decodeText } from "@/lib/yaml/decode";
import { YAML_LIMITS } from "@/lib/yaml/parse";
import { under } from "./saved-cluster";

/** What a bundle holds of a server's log and configuration. */

export function serverNodesOf(objects: readonly KubeObject[]): KubeNode[] {
  return objects.filter((object) => object.kind === "Node" && isServer(object) && distributionOfNode(object));
}

/** A journal can be long, and have its newest line at either end, so all of it is sifted. */
export function* serviceLinesOf(journal: Entry): Generator<string> {
  let partial = "";
  for (const chunk of journal.chunks()) {
    for (let at = 0; at < chunk.length; at += MAX_LOG_BYTES) {
      const text = partial + decodeText(chunk.subarray(at, at + MAX_LOG_BYTES));
      const end = text.lastIndexOf("\n") + 1;
      partial = text.slice(end, end + MAX_LOG_BYTES);
      for (const [line] of text.slice(0, end).matchAll(/.+/g)) if (line.includes(" level=")) yield line;
    }
  }
  yield partial;
}

/** `root` stands for the server's own, and holds what the collector copied from it. */
export function bundledServerOf(node: KubeNode, log: string[] | undefined, root: Tree = new Map()): Server {
  const distribution = distributionOfNode(node) ?? "k3s";
  const fileAt = (path: string): RawFile[] => {
    const entry = root.get(path.slice(1));
    return entry ? [{ path, bytes: bytesOf(entry, YAML_LIMITS.length) }] : [];
  };
  const path = configPathOf(distribution);
  const dropIns = [...under(root, `${path.slice(1)}.d/`).keys()].filter(
    (name) => !name.includes("/") && isDropInName(name),
  );
  const files = [path, ...dropIns.sort().map((name) => `${path}.d/${name}`)].flatMap(fileAt);
  const [registries] = fileAt(`/etc/rancher/${distribution}/registries.yaml`);
  const { secrets, ...configuration } = describeConfig(files, registries, { distribution });
  const lacking = ["manifests folder", ...(files.length > 0 ? [] : ["configuration"]), ...(log ? [] : ["log"])];
  return serverOf(node.metadata.name, "the bundle", {
    distribution,
    gaps: lacking.map((what) => `The bundle does not hold the server's ${what}.`),
    ...(files.length > 0 && configuration),
    log: log && describeLog(log.join("\n"), secrets),
  });
}
