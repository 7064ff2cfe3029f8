import { networkWaitOf } from "@/lib/diagnose/placement";
import { blockerAmong, providersOf } from "@/lib/diagnose/providers";
import { named } from "@/lib/diagnose/reasons/keys";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { firstOf, unique } from "@/lib/kube/collections";
import { flagValues, nodeArgsOf, serversHaveHelmControllerArg } from "@/lib/kube/nodes";
import { TAINTS } from "@/lib/kube/scheduling";
import { listOf, sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { reasonsOf, type Refusal, refusalOf } from "./nearest";

const STARTUP_TAINTS: [RegExp, string][] = [[/^node\.cilium\.io\/agent-not-ready$/, "Cilium"]];

/** A HelmChart cannot add tolerations, so the controller or the node must give way. */
function installPodSteps(pod: TroubledPod, { name, node }: Refusal, added: { key: string }[]): Step[] {
  const distribution = pod.subject.distribution();
  const keys = added.map(({ key }) => key);
  const lift = (text: string): Step => ({
    text,
    command: keys.map((key) => sh`kubectl taint node ${name} ${`${key}-`}`).join(" && "),
  });
  if (pod.object.spec?.hostNetwork && keys.includes(TAINTS.networkUnavailable))
    return [
      {
        text: `This release's bootstrap pod does not tolerate network-unavailable. Upgrade the servers: 1.28.14, 1.29.9, 1.30.5, 1.31.1 and newer do. To get through once before that, clear the node's NetworkUnavailable condition, which is what keeps the taint there.`,
        command: sh`kubectl patch node ${name} --subresource=status -p ${JSON.stringify({ status: { conditions: [{ type: "NetworkUnavailable", status: "False" }] } })}`,
      },
    ];
  if (!serversHaveHelmControllerArg(pod.world.view.list("Node"))) {
    const origin =
      flagValues(nodeArgsOf(node), "node-taint").length > 0
        ? " It came from node-taint, which is applied only when a node first joins."
        : "";
    return [
      lift(
        `A HelmChart cannot tolerate a taint on this release. Take it off ${name} until the install is done.${origin}`,
      ),
    ];
  }
  return [
    {
      text: `Add this to /etc/rancher/${distribution}/config.yaml on every server, and restart them one at a time.`,
      command: `helm-controller-arg+:\n  - ${JSON.stringify(`job-tolerations=${JSON.stringify(added)}`)}`,
    },
  ];
}

export const taintNotTolerated: Reason = {
  name: "taint-not-tolerated",
  group: "scheduling",
  title: "The pod does not tolerate the nodes' taints",
  meaning: "Every node that could take the pod has a taint, and the pod has no toleration for it.",
  remedy: "Add the tolerations, or add a node without the taints.",
  isPatient: true,
  pod(pod) {
    // A network's own pods must bear the taints of a node that has no network yet.
    const isProvider = pod.owner.role !== "install" && (pod.object.spec?.hostNetwork ?? false);
    const refusal = refusalOf(
      pod,
      "taint",
      ...(isProvider && networkWaitOf(pod.world, pod.object) ? (["not-ready"] as const) : []),
    );
    if (!refusal) return undefined;
    const { which, obstacles, rest, evidence } = refusal;
    const keys = unique(obstacles.flatMap(({ taint }) => taint?.key ?? []));
    const added = keys.map((key) => ({ key, operator: "Exists" }));
    const summary = `${which} ${reasonsOf(refusal)}, which the pod does not tolerate`;
    const lifter = firstOf(keys, (key) => STARTUP_TAINTS.find(([pattern]) => pattern.test(key)));
    if (lifter && pod.owner.role !== "install") {
      const blockedBy = blockerAmong(pod.world, pod.subject.ref, providersOf(pod.world, "cni"))?.ref;
      const text = `${lifter[1]} removes this taint once its agent runs on the node. ${blockedBy ? `Fix ${blockedBy.name}, and this follows.` : "If it is no longer installed, remove the taint."}`;
      const command = blockedBy
        ? undefined
        : sh`kubectl taint node ${refusal.name} ${`${keys.find((key) => lifter[0].test(key))}-`}`;
      if (!isProvider) return { summary, evidence, blockedBy, steps: [{ text, command }] };
    }
    const tolerations: Change = {
      text: `Add tolerations for ${listOf(keys, 8)}, and keep those that it has`,
      field: "tolerations",
      keys: [{ key: named("tolerations") }],
      to: (current) => [...(Array.isArray(current) ? current : []), ...added],
    };
    const forInstall = pod.owner.role === "install" ? installPodSteps(pod, refusal, added) : [];
    const isSetOnPurpose = keys.every((key) => !/^node\.(cloudprovider\.)?kubernetes\.io\//.test(key));
    return {
      summary,
      evidence,
      steps: [
        tolerations,
        ...forInstall,
        isSetOnPurpose && { text: "Or add an agent node without these taints." },
        rest,
      ],
    };
  },
};
