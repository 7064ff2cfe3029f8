import type { Tree } from "@/lib/cluster/snapshot/unpack";
import { groupBy } from "@/lib/kube/collections";
import { API_SUBJECT_KINDS, crdNameOf, type Kind, resourceOf } from "@/lib/kube/kinds";
import type { Server } from "@/lib/kube/server";
import type { HelmChartConfig, KubeObject } from "@/lib/kube/types";
import { MASK } from "@/lib/redact/text";
import { bundledServerOf, serverNodesOf, serviceLinesOf } from "./bundled-server";
import { readLists, type SavedList, withoutTimestamp } from "./lists";
import { matchesIn, type SavedCluster, textOf, under } from "./saved-cluster";

/** Replicated's Troubleshoot: `kubectl support-bundle`. */

/** A folder with a file for each namespace, or one file. */
const PLACES: [Kind, string][] = [
  ["Pod", "pods"],
  ["Job", "jobs"],
  ["Event", "events"],
  ["Deployment", "deployments"],
  ["DaemonSet", "daemonsets"],
  ["StatefulSet", "statefulsets"],
  ["ConfigMap", "configmaps"],
  ["Service", "services"],
  ["EndpointSlice", "endpointslices"],
  ["PersistentVolumeClaim", "pvcs"],
  ["ResourceQuota", "resource-quota"],
  ["Node", "nodes"],
  ["Namespace", "namespaces"],
  ["PersistentVolume", "pvs"],
  ["StorageClass", "storage-classes"],
  ["CustomResourceDefinition", "custom-resource-definitions"],
  ["ValidatingWebhookConfiguration", "validating-webhook-configurations"],
  ["MutatingWebhookConfiguration", "mutating-webhook-configurations"],
];

/** As Refloat's own mask, what it hid is never judged or written back. */
function withOurMask(text: string): string {
  return text.replaceAll("***HIDDEN***", MASK);
}

/** Where a value began with what was hidden, YAML would now read an alias. */
function quoteMasksIn({ spec }: HelmChartConfig): void {
  if (typeof spec?.valuesContent !== "string") return;
  spec.valuesContent = spec.valuesContent
    .replace(/(?<=[[,] ?)\*{8}[^\s,\]}]*(?= *[,\]}])/g, (value) => JSON.stringify(value))
    .replace(/^( *(?:- )*(?:[\w./-]+: +)?)(\*{8}.*)/gm, (_, key: string, value: string) => key + JSON.stringify(value));
}

function builtInListsOf(resources: Tree): SavedList[] {
  return PLACES.flatMap(([kind, place]) =>
    matchesIn(resources, new RegExp(`^${place}${resourceOf(kind).namespaced ? "/([^/]+)" : ""}\\.json$`))
      // An empty file stands for a list that could not be read.
      .filter(({ entry }) => entry.size > 0)
      .map(({ entry, parts: [namespace = ""] }) => ({ kind, namespace, entry })),
  );
}

/** A namespace with none of a kind gets no file, so only the errors tell that from a kind that could not be read. */
function customListsOf(custom: Tree, namespaces: readonly string[]): SavedList[] {
  const file = custom.get("custom-resources-errors.json");
  const errors = file ? textOf(file) : "";
  return API_SUBJECT_KINDS.flatMap((kind) => {
    const crd = crdNameOf(kind);
    const wasRead = custom.size > 0 && !errors.includes('"crdList"') && !errors.includes(`"${crd}`);
    return namespaces.flatMap((namespace) => {
      const entry = custom.get(`${crd}/${namespace}.json`) ?? custom.get(`${crd}/${namespace}.yaml`);
      return entry || wasRead ? [{ kind, namespace, entry }] : [];
    });
  });
}

/** A spec names its journals as it likes, so only their lines tell whose they are. */
function serversOf(tree: Tree, objects: readonly KubeObject[]): Server[] {
  const lines = matchesIn(tree, /^host-collectors\/.*journald\/.*\.txt$/).flatMap(({ entry }) => [
    ...serviceLinesOf(entry),
  ]);
  const hostOf = (name = ""): string => name.toLowerCase().replace(/\..*/, "");
  const byHost = groupBy(lines, (line) => hostOf(/ (\S+) (?:k3s|rke2)\[\d+\]: /.exec(line.slice(0, 400))?.[1]));
  return serverNodesOf(objects).flatMap((node) => {
    const log = byHost.get(hostOf(node.metadata.name));
    return log ? [bundledServerOf(node, log.map(withOurMask))] : [];
  });
}

export function readTroubleshoot(tree: Tree, name: string): SavedCluster {
  const resources = under(tree, "cluster-resources/");
  const custom = under(resources, "custom-resources/");
  const builtIn = builtInListsOf(resources);
  const namespaces = new Set([
    ...builtIn.filter(({ kind }) => kind === "Pod").map(({ namespace }) => namespace),
    ...matchesIn(custom, /^[^/]+\/([^/]+)\.(?:json|yaml)$/).flatMap(({ parts }) => parts),
  ]);
  const { info, notes, ...dump } = readLists(
    [...builtIn, ...customListsOf(custom, [...namespaces])],
    name,
    withOurMask,
  );
  dump.objects.forEach(quoteMasksIn);
  const version = tree.get("cluster-info/cluster_version.json");
  return {
    ...dump,
    servers: serversOf(tree, dump.objects),
    info: { ...info, serverVersion: { gitVersion: version && /"gitVersion": *"([^"]+)"/.exec(textOf(version))?.[1] } },
    notes: ["This is a Troubleshoot support bundle.", ...notes],
    logOf: ({ namespace, pod, container, previous }) =>
      resources.get(`pods/logs/${namespace}/${pod}/${container}${previous ? "-previous" : ""}.log`),
    plainLine: (line) => withOurMask(withoutTimestamp(line)),
  };
}
