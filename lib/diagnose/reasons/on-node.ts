import { compareEvents, eventEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { conditionOf, flagValues, isServer, isTrue, nodeArgsOf, serviceOf } from "@/lib/kube/nodes";
import { refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { sh } from "@/lib/kube/text";
import type { KubeNode, KubeObject } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import type { Explanation } from "./reason";
import type { TroubledPod } from "./troubled-pod";

/** Advice that is carried out on a node. */

export function unitOf(pod: TroubledPod, node = pod.node()): string {
  return serviceOf(pod.subject.distribution(), !node || isServer(node) ? "server" : "agent");
}

const RED_HAT = /red hat|rhel|rocky|alma|centos|fedora|oracle|amazon/i;

/** For a refusal that nothing else explains, on a node that is likely to enforce SELinux. */
export function selinuxStep(pod: TroubledPod): Step | undefined {
  const node = pod.node();
  const os = node?.status?.nodeInfo?.osImage ?? "";
  if (!node || !(RED_HAT.test(os) || /micro/i.test(os) || nodeArgsOf(node).includes("--selinux"))) return undefined;
  return {
    text: `${pod.nodeName} runs ${os}, so this may be SELinux. If this shows denials there, install or update container-selinux and ${pod.subject.distribution()}-selinux, and restart ${unitOf(pod)}.`,
    command: "ausearch -m avc -ts recent",
  };
}

/** Installs a package, under the name that the node's OS has for it. */
export function installCommand(pod: TroubledPod, names: { apt: string; dnf: string; zypper?: string }): string {
  const os = pod.node()?.status?.nodeInfo?.osImage ?? "";
  if (/suse|sles?\b/i.test(os)) return `zypper install ${names.zypper ?? names.dnf}`;
  if (RED_HAT.test(os)) return `dnf install ${names.dnf}`;
  return `apt-get install ${names.apt}${/ubuntu|debian|raspbian/i.test(os) ? "" : `   # or: dnf install ${names.dnf}`}`;
}

export function deleteCommand(object: KubeObject): string {
  const { kind, name, namespace } = refOf(object);
  return sh`kubectl delete ${kind.toLowerCase()} ${name} -n ${namespace}`;
}

export function diskSteps({ distribution }: Subject, name: string): Step[] {
  return [
    {
      text: `Free disk space on ${name}, or grow the disk that holds /var/lib/rancher and /var/lib/kubelet. Out of inodes counts as full too. Do not prune images in an air gap: they cannot be pulled again.`,
      command: sh`df -h ${`/var/lib/rancher/${distribution()}`} /var/lib/kubelet && df -i /var/lib/kubelet`,
    },
  ];
}

/** What a node that is short of disk, memory or process ids needs. `word` names which, in any of Kubernetes' spellings. */
export function pressureOf(subject: Subject, node: KubeNode, word: string): Explanation {
  const { name } = node.metadata;
  const isDisk = /disk|storage|inode/i.test(word);
  const [type, lacks] = isDisk
    ? ["DiskPressure", "disk space"]
    : /memory/i.test(word)
      ? ["MemoryPressure", "memory"]
      : ["PIDPressure", "process ids"];
  const threshold = flagValues(nodeArgsOf(node), "kubelet-arg").findLast((arg) => /^-*eviction-hard=/.test(arg));
  const events = subject.world.view.find("Event", INDEX.about(refOf(node))).sort(compareEvents);
  const event = events.findLast(({ reason = "" }) =>
    /^(EvictionThresholdMet|FreeDiskSpaceFailed|ImageGCFailed)$/.test(reason),
  );
  const after = "The kubelet lifts its taint about five minutes after there is room again.";
  return {
    summary: `the node ${name} is short of ${lacks}`,
    fault: `The node ${name} is short of ${lacks}`,
    evidence: [
      isTrue(node, type) && statusEvidence(node, `${type}: ${conditionOf(node, type)?.message}`),
      event && eventEvidence(event),
      threshold !== undefined && { source: `Arguments of Node ${name}`, text: `kubelet-arg: ${threshold}` },
    ],
    steps: [
      ...(isDisk
        ? diskSteps(subject, name)
        : [{ text: `Stop or limit what uses up the ${lacks} of ${name}, or give it more.` }]),
      {
        text: threshold
          ? `${after} The threshold is this node's own kubelet-arg eviction-hard; lower it if it is too strict.`
          : after,
      },
    ],
  };
}

/** What a node that is not Ready needs. */
export function outageOf(pod: TroubledPod, node: KubeNode): Explanation {
  const { name } = node.metadata;
  const ready = conditionOf(node, "Ready");
  const isSilent = ready?.status === "Unknown";
  const unit = unitOf(pod, node);
  const state = isSilent ? "down" : "not ready";
  return {
    summary: `the node ${name} is ${state}`,
    fault: `The node ${name} is ${state}`,
    evidence: [statusEvidence(node, ready?.message ?? `Ready is ${ready?.status ?? "not reported"}.`)],
    steps: [
      {
        text: isSilent
          ? `${name} has stopped reporting. Start the machine; if it runs, its service's log says why it does not reach a server.`
          : `The kubelet on ${name} reports the fault above. The service's log has the detail, and a restart also restarts containerd.`,
        command: sh`journalctl -u ${unit} -n 50 --no-pager`,
      },
      isSilent && {
        text: `If ${name} is gone for good, delete its Node, and its pods are given up.`,
        command: sh`kubectl delete node ${name}`,
      },
    ],
  };
}

export function kubeletDirOf(pod: TroubledPod): string {
  const node = pod.node();
  const arg = flagValues(node ? nodeArgsOf(node) : [], "kubelet-arg").findLast((one) => /^-*root-dir=/.test(one));
  return arg?.replace(/^[^=]*=/, "") ?? "/var/lib/kubelet";
}
