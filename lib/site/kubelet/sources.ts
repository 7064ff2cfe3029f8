import { Failure } from "@/lib/kube/failure";
import { isMap } from "@/lib/kube/json";
import { flagValues, nodeArgsOf } from "@/lib/kube/nodes";
import type { DataObject, JsonMap, KubeNode } from "@/lib/kube/types";
import { textAt } from "@/lib/manifest/objects";
import { parseYaml } from "@/lib/yaml/parse";
import { type Declaration, declareFlags, declareSettings } from "./declaration";
import { isKindCluster, type KindCluster, kindDeclarationsOf, kindNodeOf, readKindCluster } from "./kind-file";
import { KNOWN_SETTINGS } from "./settings";

export const KUBEADM_CONFIG_MAP = { namespace: "kube-system", name: "kubelet-config" } as const;

export type PastedKubelet = { type: "kind"; cluster: KindCluster } | { type: "configuration"; configuration: JsonMap };

/** A kind Cluster file, or a KubeletConfiguration (alone, or among kubeadm's documents). Throws a Failure otherwise. */
export function parsePastedKubelet(text: string): PastedKubelet {
  const { documents, problem } = parseYaml(text);
  if (problem) throw new Failure("invalid", `Line ${problem.line} is not YAML. ${problem.message}.`);
  const values = documents.map(({ value }) => value).filter(isMap);
  const cluster = values.find(isKindCluster);
  if (cluster) return { type: "kind", cluster: readKindCluster(cluster) };
  const isFragment = (value: JsonMap): boolean =>
    !value.kind && Object.keys(value).some((key) => KNOWN_SETTINGS.includes(key));
  const configuration =
    values.find((value) => textAt(value, "kind") === "KubeletConfiguration") ?? values.find(isFragment);
  if (configuration) return { type: "configuration", configuration };
  throw new Failure("invalid", "This is neither a KubeletConfiguration nor a kind Cluster file.");
}

/** What the cluster asks of one node's kubelet. `kubeadm` is its `kubelet-config`. */
export function declarationsFor(node: KubeNode, { kubeadm }: { kubeadm?: DataObject } = {}): Declaration[] {
  const args = flagValues(nodeArgsOf(node), "kubelet-arg").map((arg) => {
    const [name = "", ...value] = arg.split("=");
    return [name, value.length > 0 ? value.join("=") : "true"] as const;
  });
  return [...kubeadmDeclarations(kubeadm), ...declareFlags(args, "kubelet-arg")];
}

function kubeadmDeclarations(configMap: DataObject | undefined): Declaration[] {
  const value = parseYaml(configMap?.data?.kubelet ?? "").documents[0]?.value;
  // kubeadm writes out empty values for what nobody set, and the kubelet takes its default for those.
  const isUnset = ({ name, value }: Declaration): boolean =>
    value === "" || value === "0s" || (name.startsWith("logging.") && (value === 0 || value === "0"));
  return declareSettings(isMap(value) ? value : {}, "kubeadm").filter((one) => !isUnset(one));
}

/** Adds a pasted file's declarations where the kubelet reads them: after other files, and before the flags. */
export function withPasted(
  declared: readonly Declaration[],
  pasted: PastedKubelet | undefined,
  nodeName: string,
): Declaration[] {
  return [
    ...declared.filter(({ flag }) => !flag),
    ...pastedDeclarations(pasted, nodeName),
    ...declared.filter(({ flag }) => flag),
  ];
}

function pastedDeclarations(pasted: PastedKubelet | undefined, nodeName: string): Declaration[] {
  if (pasted?.type !== "kind") return pasted ? declareSettings(pasted.configuration, "pasted") : [];
  const kindNode = kindNodeOf(pasted.cluster, nodeName);
  return kindNode ? kindDeclarationsOf(pasted.cluster, kindNode) : [];
}
