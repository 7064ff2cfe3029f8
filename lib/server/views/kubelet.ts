import type { Source } from "@/lib/cluster/source";
import { type FailureInfo, failureInfoOf, isFailure, messageOf } from "@/lib/kube/failure";
import { distributionOfNode, flagValues, isRancherFile, isServer, nodeArgsOf } from "@/lib/kube/nodes";
import { plainText, sh } from "@/lib/kube/text";
import type { DataObject, JsonMap, KubeNode } from "@/lib/kube/types";
import { isSecretFlag } from "@/lib/redact/keys";
import { hideAll, MASK } from "@/lib/redact/text";
import { type Masker, maskTree, patternMasker } from "@/lib/redact/tree";
import type { Call } from "@/lib/server/guard";
import { kubeletConfigurationOf, type KubeletTarget } from "@/lib/site/kubelet/remedy";
import type { DeclaredKubelet } from "@/lib/site/kubelet/report";
import { isSensitive, type Setting, settingsOf } from "@/lib/site/kubelet/settings";
import { declarationsFor, KUBEADM_CONFIG_MAP } from "@/lib/site/kubelet/sources";
import pLimit from "p-limit";
import * as z from "zod/mini";
import { findNodes } from "./nodes";

export interface Kubelets {
  nodes: DeclaredKubelet[];
  /** Why kubeadm's settings are missing, on a cluster that should have them. */
  gap?: string;
}

export interface KubeletReading {
  node: string;
  config?: JsonMap;
  failure?: FailureInfo;
}

const CONCURRENCY = 6;
const patterns = patternMasker(hideAll);
const masker: Masker = { ...patterns, text: (text) => patterns.text(plainText(text)) };

/** Goes by the setting's name, not by every key: `authorization.mode` is no secret, and must still compare. */
function masked<Some extends Setting>(setting: Some): Some {
  const { name, value } = setting;
  const isSecret = isSensitive(name) || (name.startsWith("--") && isSecretFlag(name.slice(2)));
  return { ...setting, name: masker.text(name), value: isSecret ? MASK : maskTree(value, masker) };
}

function targetOf(node: KubeNode, isRancherProvisioned: boolean): KubeletTarget {
  const dataDir = flagValues(nodeArgsOf(node), "data-dir").at(-1);
  return {
    platform: distributionOfNode(node) ?? "kubeadm",
    version: node.status?.nodeInfo?.kubeletVersion,
    role: isServer(node) ? "server" : "agent",
    dataDir: dataDir && masker.text(dataDir),
    isRancherProvisioned,
  };
}

async function readKubeadm(source: Source): Promise<{ kubeadm?: DataObject; gap?: string }> {
  try {
    return { kubeadm: await source.get("ConfigMap", KUBEADM_CONFIG_MAP) };
  } catch (error) {
    if (!isFailure(error, "forbidden", "unavailable")) throw error;
    return { gap: `kubeadm's kubelet-config could not be read. ${masker.text(error.message)}` };
  }
}

/** What is asked of each kubelet. It contacts none of them. */
export async function kubeletView(call: Call): Promise<Kubelets> {
  const { source, nodes } = await findNodes(call);
  const { kubeadm, gap } = nodes.every(distributionOfNode) ? {} : await readKubeadm(source);
  const isRancherProvisioned = source.state.list("Addon").some(isRancherFile);
  return {
    gap,
    nodes: nodes.map((node) => ({
      name: node.metadata.name,
      target: targetOf(node, isRancherProvisioned),
      declarations: declarationsFor(node, distributionOfNode(node) ? {} : { kubeadm }).map(masked),
    })),
  };
}

function explain(error: unknown, node: string, source: Source): FailureInfo {
  if (isFailure(error, "forbidden")) {
    return {
      code: "forbidden",
      message: "You may not read kubelet settings.",
      cure: "It takes get on nodes/proxy. That right also runs commands in any pod, so have an admin read them rather than grant it.",
      command: "kubectl auth can-i get nodes --subresource=proxy",
    };
  }
  const info = { ...failureInfoOf(error), message: masker.text(messageOf(error)) };
  if (!source.client || info.cure) return info;
  return {
    code: info.code,
    message: `The API server did not get an answer from the kubelet: ${info.message}`,
    cure: "It must reach the node's address on port 10250, and it refuses a loopback address. This asks the same:",
    command: sh`kubectl get --raw ${`/api/v1/nodes/${node}/proxy/configz`}`,
  };
}

/** Uses the powerful `nodes/proxy` right, so it is a POST that only a click sends. */
export async function readKubelets(call: Call): Promise<{ readings: KubeletReading[] }> {
  const wanted = new Set((await call.body(z.object({ nodes: z.array(z.string()) }))).nodes);
  const { source, nodes } = await findNodes(call);
  const names = nodes.map(({ metadata }) => metadata.name).filter((name) => wanted.has(name));
  const readings = await pLimit(CONCURRENCY).map(names, async (node): Promise<KubeletReading> => {
    try {
      call.request.signal.throwIfAborted();
      return { node, config: kubeletConfigurationOf(settingsOf(await source.readConfigz(node)).map(masked)) };
    } catch (error) {
      return { node, failure: explain(error, node, source) };
    }
  });
  return { readings };
}
