import { isApiServiceAddress, serviceNetworkFault } from "@/lib/diagnose/network";
import { hasBuiltInFlannel } from "@/lib/diagnose/placement";
import { workloadsWithRole } from "@/lib/diagnose/providers";
import { mentions } from "@/lib/diagnose/reasons/keys";
import { installCommand, unitOf } from "@/lib/diagnose/reasons/on-node";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { hostPortsOf } from "@/lib/kube/fit";
import { refOf } from "@/lib/kube/refs";
import { formatSelector } from "@/lib/kube/selector";
import { sh } from "@/lib/kube/text";
import type { Workload } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { onNode, type Remedy, type Signature } from "./signature";

function agentsOf({ world }: TroubledPod): Workload[] {
  return workloadsWithRole(world, "cni").filter(({ kind }) => kind === "DaemonSet");
}

/** The agent writes the plugin, its configuration and its token onto the node each time it starts. */
export function restartAgentStep(pod: TroubledPod, intro = "", agent = agentsOf(pod)[0]): Step {
  if (!agent?.spec?.selector) {
    const unit = unitOf(pod);
    return {
      text: `${intro}Restart ${unit} on ${pod.nodeName}, which sets its network up again. Running pods go on.`,
      command: sh`systemctl restart ${unit}`,
    };
  }
  return {
    text: `${intro}Restart the pod of ${agent.metadata.name} on ${pod.nodeName}, which sets the node's network up again.`,
    command: sh`kubectl delete pod -n ${refOf(agent).namespace} -l ${formatSelector(agent.spec.selector)} --field-selector ${`spec.nodeName=${pod.nodeName}`}`,
  };
}

export function confDirOf(pod: TroubledPod): string {
  return hasBuiltInFlannel(pod.world) ? "/var/lib/rancher/k3s/agent/etc/cni/net.d" : "/etc/cni/net.d";
}

/** containerd uses the first file in its folder, whether or not that plugin is still installed. */
function leftBehind(pod: TroubledPod, plugin: string): Remedy | undefined {
  const family =
    plugin === "calico" || plugin === "flannel"
      ? new RegExp(`${plugin}|canal`)
      : { test: (name: string) => name.includes(plugin) };
  const daemons = pod.world.view.list("DaemonSet");
  if (!pod.world.canSee("DaemonSet") || daemons.some(({ metadata }) => family.test(metadata.name))) return undefined;
  if (plugin === "flannel" && hasBuiltInFlannel(pod.world)) return undefined;
  const text = `No ${plugin} runs in this cluster, but its configuration is still on ${pod.nodeName}, and containerd uses the first file there. Move that file away and restart ${unitOf(pod)}, or install ${plugin} again.`;
  return {
    summary: `it still calls ${plugin}, which is not installed`,
    steps: [{ text, command: sh`ls ${confDirOf(pod)}` }],
  };
}

/** What network plugins say when they are called for a pod. */
export const NETWORK_SIGNATURES: readonly Signature[] = [
  {
    title: "The node has run out of pod addresses",
    source: "https://docs.rke2.io/known_issues#canal-and-ip-exhaustion",
    pattern: /no IP addresses available(?: in range set: ([\w.:-]+))?/,
    example: "failed to allocate for range 0: no IP addresses available in range set: 10.42.0.1-10.42.0.254",
    nearMiss:
      "failed to allocate for range 0: 10.42.0.7 has been allocated to 3f2a, duplicate allocation is not allowed",
    explain([range = "its range"], pod) {
      const folder = `/var/lib/cni/networks/${agentsOf(pod).some(({ metadata }) => /canal|calico/.test(metadata.name)) ? "k8s-pod-network" : "cbr0"}`;
      const lacksIptables = pod
        .events()
        .some(({ message = "" }) => /"iptables": executable file not found/.test(message));
      return {
        summary: `no IP addresses are left in ${range}`,
        steps: [
          lacksIptables && {
            text: `Install iptables on ${pod.nodeName} first. Without it, each try of a pod with a host port leaks an address.`,
            command: installCommand(pod, { apt: "iptables", dnf: "iptables" }),
          },
          {
            text: `Each file in ${folder} on ${pod.nodeName} reserves one address, and those of lost pods are never freed. This lists the leaked ones; delete them.`,
            command: `grep -LF "$(crictl pods -q)" ${folder}/[0-9]*`,
          },
          !lacksIptables &&
            hostPortsOf(pod.object).length > 0 && {
              text: `If they come back, see that iptables is installed on ${pod.nodeName}: without it, each try of a pod with a host port leaks one.`,
            },
        ],
      };
    },
  },
  {
    title: "Host ports need iptables on the node",
    source: "https://github.com/rancher/rke2/issues/3361",
    pattern: /"ip6?tables": executable file not found/,
    example:
      'plugin type="portmap" failed (add): failed to open iptables: exec: "iptables": executable file not found in $PATH',
    nearMiss: 'exec: "apparmor_parser": executable file not found in $PATH',
    explain: onNode(
      "iptables is not installed",
      "The portmap plugin needs iptables for a host port. Install it on NODE. Each failed try has also leaked a pod address in /var/lib/cni/networks.",
      (pod) => installCommand(pod, { apt: "iptables", dnf: "iptables" }),
    ),
  },
  {
    title: "Calico's token on the node has expired",
    source: "https://github.com/projectcalico/calico/issues/9428",
    pattern: /connection is unauthorized|type="calico" failed \(add\): Unauthorized/,
    example:
      'plugin type="calico" failed (add): error getting ClusterInformation: connection is unauthorized: Unauthorized',
    nearMiss: 'plugin type="calico" failed (add): error getting ClusterInformation: context deadline exceeded',
    explain: (_, pod) => ({
      summary: "the API server no longer accepts Calico's token",
      steps: [
        restartAgentStep(pod, "The token in /etc/cni/net.d/calico-kubeconfig was not renewed. "),
        { text: `If it comes back, compare the clock of ${pod.nodeName} with the servers'.` },
      ],
    }),
  },
  {
    title: "Multus's token on the node is refused",
    source: "https://github.com/rancher/rke2/issues/9313",
    pattern: /Multus: .*error (?:getting|waiting for) pod: Unauthorized/,
    example:
      'plugin type="multus" name="multus-cni-network" failed (add): Multus: [apps/web/8622]: error waiting for pod: Unauthorized',
    nearMiss: "Multus: [apps/web]: error getting pod: x509: certificate signed by unknown authority",
    explain(_, pod) {
      const multus = pod.world.view.list("DaemonSet").find(({ metadata }) => /multus(-ds)?$/.test(metadata.name));
      if (!multus) return leftBehind(pod, "multus");
      return {
        summary: "the API server no longer accepts Multus's token",
        steps: [
          restartAgentStep(pod, "Multus copies its token to the node only when it starts. ", multus),
          {
            text: "Under RKE2's CIS profile a token lasts an hour, so there this comes back until Multus is set to renew its copy, or RKE2 is upgraded.",
          },
        ],
      };
    },
  },
  {
    title: "The plugin cannot reach the API server",
    source: "https://github.com/k3s-io/k3s/issues/3389",
    pattern: /dial tcp \[?([\da-f.:]+?)\]?:443: (i\/o timeout|connect: [a-z ]+)/,
    example: 'Get "https://10.43.0.1:443/version": dial tcp 10.43.0.1:443: connect: connection refused',
    nearMiss: "dial unix /var/run/cilium/cilium.sock: connect: connection refused",
    explain: ([address = "", error = ""], { subject, nodeName }) =>
      isApiServiceAddress(subject, address)
        ? { summary: `it cannot reach the API server at ${address}`, ...serviceNetworkFault(subject, nodeName, error) }
        : undefined,
  },
  {
    title: "Flannel has not started on the node",
    source: "https://github.com/k3s-io/k3s/issues/122",
    pattern: /\/run\/flannel\/subnet\.env: no such file/,
    example:
      'plugin type="flannel" failed (add): loadFlannelSubnetEnv failed: open /run/flannel/subnet.env: no such file or directory',
    nearMiss: "open /run/flannel/subnet.env: permission denied",
    explain(_, pod) {
      const summary = "flannel has not written /run/flannel/subnet.env";
      // Where the servers' arguments are not known, a k3s with no other network runs its own flannel.
      const isBuiltIn = hasBuiltInFlannel(pod.world) || (pod.subject.distribution() === "k3s" && !agentsOf(pod).length);
      if (!isBuiltIn) return leftBehind(pod, "flannel") ?? { summary, steps: [restartAgentStep(pod)] };
      const node = pod.node();
      const isPi = /raspi/.test(node?.status?.nodeInfo?.kernelVersion ?? "");
      const text = isPi
        ? `Ubuntu's kernel for the Raspberry Pi keeps the vxlan module in another package. Install it on ${pod.nodeName}, and reboot.`
        : `Flannel runs inside k3s and has no pods. It writes that file once the node has a pod range and the vxlan module. Its last error on ${pod.nodeName} says which is missing.`;
      return {
        summary,
        steps: [
          {
            text,
            command: isPi
              ? "apt-get install linux-modules-extra-raspi"
              : sh`journalctl -u ${unitOf(pod)} | grep -i flannel | tail`,
          },
        ],
      };
    },
  },
  {
    title: "The plugin's agent is gone",
    source: "https://github.com/cilium/cilium/issues/27715",
    pattern: /(cilium)\.sock: connect: |\/var\/lib\/(calico)\/nodename: no such file/,
    example:
      "unable to connect to Cilium daemon: dial unix /var/run/cilium/cilium.sock: connect: no such file or directory",
    nearMiss: 'plugin type="cilium-cni" failed (add): unable to allocate IP via local cilium agent',
    explain: ([plugin = ""], pod) =>
      leftBehind(pod, plugin) ?? { summary: `the ${plugin} agent does not answer`, steps: [restartAgentStep(pod)] },
  },
  {
    title: "Multus lacks a network that the pod asks for",
    source: "https://github.com/k8snetworkplumbingwg/multus-cni/blob/master/pkg/k8sclient/k8sclient.go",
    pattern: /cannot find a network-attachment-definition \(([\w.-]+)\) in namespace \(([\w-]+)\).*not found/,
    example:
      'cannot find a network-attachment-definition (vlan7) in namespace (apps): network-attachment-definitions.k8s.cni.cncf.io "vlan7" not found',
    nearMiss: "Multus: [apps/web]: error getting pod: Unauthorized",
    explain: ([name = "", namespace = ""]) => ({
      summary: `the NetworkAttachmentDefinition ${name} does not exist in ${namespace}`,
      steps: [
        { text: `Create ${name} in ${namespace}. One in another namespace is asked for as NAMESPACE/${name}.` },
        {
          text: "Or correct the name",
          field: "the annotation k8s.v1.cni.cncf.io/networks",
          keys: [{ key: /networks$/, holds: mentions(name) }],
        },
      ],
    }),
  },
  {
    title: "A plugin's program is not where containerd looks",
    source: "https://github.com/k8snetworkplumbingwg/multus-cni/issues/927",
    pattern: /failed to find plugin "([\w-]+)" in path \[([\w./ -]+)\]/,
    example:
      'plugin type="multus" failed (add): failed to find plugin "multus" in path [/var/lib/rancher/k3s/data/3ccf8a82/bin]',
    nearMiss: 'failed to find network info for sandbox "3ccf8a82"',
    explain([plugin = "", path = ""], pod) {
      const summary = `the plugin ${plugin} is not in ${path}`;
      const family = /^(cilium|calico|multus|istio|linkerd|weave)/.exec(plugin)?.[1];
      const gone = family && leftBehind(pod, family);
      if (gone) return gone;
      if (!path.includes("/k3s/"))
        return {
          summary,
          steps: [
            restartAgentStep(pod),
            {
              text: `If ${plugin} is still missing, its installer may not write there. Under SELinux, update ${pod.subject.distribution()}-selinux and relabel the folder.`,
              command: "restorecon -R /opt/cni",
            },
          ],
        };
      const text = `k3s does not look in /opt/cni/bin. Have the chart that brings ${plugin} install into /var/lib/rancher/k3s/data/cni, which outlasts upgrades, and write its configuration to ${confDirOf(pod)}. A k3s without that folder has data/current/bin, which each upgrade empties.`;
      return { summary, steps: [{ text }] };
    },
  },
  {
    title: "The bridge has an address from an earlier pod range",
    source: "https://github.com/Siemens-Healthineers/K2s/issues/511",
    pattern: /"cni0" already has an IP address different from/,
    example: 'failed to set bridge addr: "cni0" already has an IP address different from 10.42.1.1/24',
    nearMiss: 'failed to set bridge addr: could not add IP address to "cni0": permission denied',
    explain: onNode(
      "the bridge cni0 has the address of an earlier pod range",
      "NODE got a new range when it joined again. Delete the bridge there; the next pod makes it anew. Pods that were on it must then be restarted.",
      "ip link delete cni0",
    ),
  },
  {
    title: "The kernel lacks bridges or veth",
    source: "https://github.com/k3s-io/k3s/issues/168",
    pattern: /failed to (create bridge|make veth pair).*operation not supported/,
    example: 'failed to create bridge "cni0": could not add "cni0": operation not supported',
    nearMiss: 'failed to create bridge "cni0": could not add "cni0": file exists',
    explain: onNode(
      "the kernel cannot make the pod's interface",
      "Load the modules on NODE. If they are not found, the kernel was upgraded with no reboot, or its extra modules are not installed.",
      "modprobe -a bridge veth br_netfilter",
    ),
  },
];
