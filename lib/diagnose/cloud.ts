import { firstOf, isPresent } from "@/lib/kube/collections";
import { flagOf, flagValues, isServer, isTrue, nodeArgsOf } from "@/lib/kube/nodes";
import { refOf } from "@/lib/kube/refs";
import { TAINTS } from "@/lib/kube/scheduling";
import { listOf, sh } from "@/lib/kube/text";
import { MINUTE } from "@/lib/kube/time";
import type { KubeNode, Pod, Workload } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { argumentEvidence, logEvidence, statusEvidence } from "./evidence";
import type { Detection, Evidence } from "./finding";
import { configFileOf } from "./network";
import { serverLogCommand } from "./offers";
import { subjectOwning, workloadsWithRole } from "./providers";
import { attemptsOf } from "./subjects/run";
import type { Subject } from "./subjects/subject";
import { ownPodsOf } from "./subjects/workloads";

/** Why nodes keep the taint that a cloud provider lifts, when no provider is stuck or still installing. */

/** What cloud controllers log about a node that they cannot initialise. Only the match is quoted: the rest is another addon's. */
const COMPLAINTS: [RegExp, (provider: string) => string][] = [
  [
    /lookup [\w.-]+ on \S+:53: [^"]*?(connection refused|i\/o timeout|no route to host)/,
    (provider) =>
      `It looks up the cloud's name through CoreDNS, which waits for it in turn. In the values of ${provider}, give the cloud's IP address or set dnsPolicy: Default. Or let CoreDNS tolerate the taint ${TAINTS.cloudUninitialized}.`,
  ],
  [
    /failed to get node address from cloud provider that matches ip: [\w.:]+/,
    (provider) =>
      `The cloud does not list the node's node-ip among its addresses. Give ${provider} the private network that holds it, or set node-ip to an address that the cloud knows.`,
  ],
  [
    /incorrect user name or password|\b401 Unauthorized/,
    (provider) =>
      `The cloud refuses its login. Correct the credentials that ${provider} is given, and restart its pods.`,
  ],
  [
    /x509: [\w ]+/,
    (provider) => `It does not trust the cloud's certificate. Give ${provider} that CA, or its thumbprint.`,
  ],
  [
    /instance not found|No VM found/,
    () =>
      "The cloud knows no machine of the node's name. Set node-name to the name in the cloud, and check that the credentials are for the project or datacenter that holds it.",
  ],
];

function complaintOf({ world }: Subject, pod: Pod, provider: string): { evidence: Evidence; step: Step } | undefined {
  const attempts = (pod.status?.containerStatuses ?? []).flatMap((status) => attemptsOf(pod, status).slice(0, 1));
  return firstOf(attempts, ({ log, version }) => {
    const output = world.fetch({ type: "output", log, version: `${version}:${world.period(2 * MINUTE)}` });
    return firstOf(COMPLAINTS, ([pattern, advise]) => {
      const index = output?.lines.findLastIndex((line) => pattern.test(line)) ?? -1;
      const text = pattern.exec(output?.lines[index] ?? "")?.[0];
      if (!output || !text) return undefined;
      return { evidence: logEvidence(log, { text, line: output.firstLine + index }), step: { text: advise(provider) } };
    });
  });
}

function explainProvider(subject: Subject, workload: Workload, nodes: string): Detection {
  const { name, namespace } = refOf(workload);
  const provider = subjectOwning(subject.world, workload)?.name ?? name;
  const pods = ownPodsOf(subject.world, workload) ?? [];
  if (pods.length === 0 && !workload.status?.readyReplicas && !workload.status?.numberReady) {
    const text = `Its nodeSelector and tolerations must fit a server. A chart written for kubeadm selects node-role.kubernetes.io/control-plane with an empty value; here it is "true".`;
    return {
      summary: `Waits for the cloud provider ${provider}, which has no pod`,
      fault: `The cloud provider ${provider} runs on no node`,
      evidence: [statusEvidence(workload, "No pod is ready.")],
      steps: [{ text }],
    };
  }
  // Only the leader works, and any of them may be it.
  const complaint = firstOf(pods.filter((pod) => isTrue(pod, "Ready")).slice(0, 3), (pod) =>
    complaintOf(subject, pod, provider),
  );
  const unread = {
    text: `Its log says why it passes over ${nodes}.`,
    command: sh`kubectl logs ${`${workload.kind.toLowerCase()}/${name}`} --namespace ${namespace} --tail 50`,
  };
  return {
    summary: `Waits for the cloud provider ${provider}, which runs but has not initialised ${nodes}`,
    fault: `The cloud provider ${provider} runs, but does not lift its taint from the nodes`,
    evidence: [complaint?.evidence].filter(isPresent),
    steps: [complaint?.step ?? unread],
  };
}

/** The flag by which a node gives up the built-in cloud controller for an external one. */
function externalFlagOf(node: KubeNode): string | undefined {
  if (flagOf(node, "cloud-provider-name")) return "cloud-provider-name";
  if (flagValues(nodeArgsOf(node), "kubelet-arg").some((arg) => arg.includes("cloud-provider=external")))
    return "kubelet-arg";
  return flagOf(node, "disable-cloud-controller") === "true" ? "disable-cloud-controller" : undefined;
}

export function explainCloudTaint(subject: Subject): Detection {
  const all = subject.world.view.list("Node");
  const tainted = all.filter(({ spec }) => spec?.taints?.some(({ key }) => key === TAINTS.cloudUninitialized));
  const nodes = listOf(
    tainted.map(({ metadata }) => metadata.name),
    3,
  );
  const [workload] = workloadsWithRole(subject.world, "cloud");
  if (workload) return explainProvider(subject, workload, nodes);

  const distribution = subject.distribution();
  const node = [...tainted, ...all.filter(isServer)].find(externalFlagOf);
  const flag = node && externalFlagOf(node);
  if (node && flag) {
    return {
      summary: "Waits for a cloud provider, and nothing provides one",
      fault: "The nodes wait for an external cloud provider, and none is installed",
      evidence: [argumentEvidence(node, flag)],
      steps: [
        { text: "Install your cloud's controller manager, as a HelmChart with bootstrap: true." },
        {
          text: `If the cluster is to have none, take ${flag === "kubelet-arg" ? "cloud-provider=external" : flag} out of ${configFileOf(distribution)} on every node and restart them. The built-in controller then lifts the taint, unless disable-cloud-controller is set.`,
        },
      ],
    };
  }
  const server = all.find(isServer)?.metadata.name ?? "SERVER";
  const step =
    distribution === "rke2"
      ? {
          text: "It is a static pod on each server. In an air gap its image, rke2-cloud-provider, is the one to look for.",
          command: sh`kubectl describe pod ${`cloud-controller-manager-${server}`} --namespace kube-system`,
        }
      : {
          text: "It runs inside k3s. Look for its errors on each server.",
          command: serverLogCommand("k3s", "cloud-controller"),
        };
  return {
    summary: `Waits for the built-in cloud provider, which has not initialised ${nodes}`,
    fault: "The built-in cloud controller does not lift its taint from the nodes",
    evidence: [],
    steps: [step],
  };
}
