import { firstOf, groupBy, isPresent } from "@/lib/kube/collections";
import { type Distribution, flagOf, isServer, serviceOf } from "@/lib/kube/nodes";
import { listOf, sh } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { argumentEvidence, statusEvidence } from "./evidence";
import type { Evidence } from "./finding";
import { workloadsWithRole } from "./providers";
import type { Subject } from "./subjects/subject";

/** Faults of the cluster's networks. Many subjects show one; the nodes' arguments often tell why. */

export const SERVICE_NETWORK_FAULT =
  "The service network is broken: pods cannot reach a Service's address, such as the API server's";

export interface NetworkFault {
  fault: string;
  evidence: Evidence[];
  steps: Step[];
}
type Explanation = Omit<NetworkFault, "fault">;

const DEFAULT_RANGES = { "cluster-cidr": "10.42.0.0/16", "service-cidr": "10.43.0.0/16" };

function serversOf({ world }: Subject): KubeNode[] {
  return world.view.list("Node").filter(isServer);
}

function serverFlagOf(subject: Subject, flag: string): string | undefined {
  return firstOf(serversOf(subject), (node) => flagOf(node, flag));
}

export function rangeOf(subject: Subject, flag: keyof typeof DEFAULT_RANGES): string {
  return serverFlagOf(subject, flag)?.split(",")[0] ?? DEFAULT_RANGES[flag];
}

function isInRange(address: string, range: string): boolean {
  const [base = "", length = "32"] = range.split("/");
  const networkOf = (text: string): number =>
    Math.floor(text.split(".").reduce((sum, part) => sum * 256 + Number(part), 0) / 2 ** (32 - Number(length)));
  return networkOf(address) === networkOf(base);
}

/** Whether this is the address by which pods call the API server: the first of the service network. */
export function isApiServiceAddress(subject: Subject, address: string): boolean {
  const ranges = serverFlagOf(subject, "service-cidr") ?? DEFAULT_RANGES["service-cidr"];
  const firstIn = (range: string): string => range.replace(/(\d*)\/\d+$/, (_, last: string) => `${Number(last) + 1}`);
  // An IPv6 address has many spellings, and a URL has only one.
  const spelt = (one: string): string | undefined => (one.includes(":") ? URL.parse(`http://[${one}]`)?.host : one);
  return ranges.split(",").some((range) => spelt(firstIn(range)) === spelt(address));
}

function internalAddressOf(node: KubeNode): string | undefined {
  return node.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
}

export function configFileOf(distribution: Distribution): string {
  return `/etc/rancher/${distribution}/config.yaml`;
}

/** The server that has kube-proxy turned off. A CNI must then route the service network in its place. */
export function serverWithoutKubeProxy(subject: Subject): KubeNode | undefined {
  return serversOf(subject).find((node) => flagOf(node, "disable-kube-proxy") === "true");
}

function kubeProxyOff(subject: Subject): Explanation | undefined {
  const server = serverWithoutKubeProxy(subject);
  const text = `kube-proxy is off, so only the CNI can route Service addresses, and it does not. Turn that on in the CNI's values (Cilium: kubeProxyReplacement, k8sServiceHost and k8sServicePort), or remove disable-kube-proxy from ${configFileOf(subject.distribution())} and restart each node.`;
  return server && { evidence: [argumentEvidence(server, "disable-kube-proxy")], steps: [{ text }] };
}

function rangeOverlaps(subject: Subject): Explanation | undefined {
  return firstOf(subject.world.view.list("Node"), (node) => {
    const address = internalAddressOf(node) ?? "";
    const flag = (["cluster-cidr", "service-cidr"] as const).find((one) => isInRange(address, rangeOf(subject, one)));
    if (!flag) return undefined;
    const text = `The node's own address ${address} lies inside the ${flag} ${rangeOf(subject, flag)}, so the two networks' routes collide. Move the nodes to other addresses, or build the cluster anew with another ${flag}: it cannot be changed afterwards.`;
    return { evidence: [statusEvidence(node, `InternalIP: ${address}`)], steps: [{ text }] };
  });
}

function advertisesExternalAddress(subject: Subject): Explanation | undefined {
  const server = serversOf(subject).find((node) => flagOf(node, "node-external-ip"));
  // RKE2 does not take its advertised address from this flag in the same way on every release.
  if (!server || flagOf(server, "advertise-address") || subject.distribution() !== "k3s") return undefined;
  const own = flagOf(server, "node-ip") ?? internalAddressOf(server) ?? "its internal address";
  const text = `With node-external-ip and no advertise-address, pods are sent to ${flagOf(server, "node-external-ip")} for the API server. Unless they can reach its port 6443 there, set advertise-address to ${own} in ${configFileOf("k3s")} on ${server.metadata.name}, and restart k3s.`;
  return { evidence: [argumentEvidence(server, "node-external-ip")], steps: [{ text }] };
}

function advertisesStrangeAddress(subject: Subject): Explanation | undefined {
  return firstOf(serversOf(subject), (server) => {
    const advertised = flagOf(server, "advertise-address");
    const own = internalAddressOf(server);
    if (!advertised || !own || advertised === own) return undefined;
    const text = `Pods are sent to ${advertised} for the API server, but ${server.metadata.name} has the address ${own}. Unless they can reach port 6443 there, correct advertise-address in ${configFileOf(subject.distribution())}, and restart the server.`;
    return { evidence: [argumentEvidence(server, "advertise-address")], steps: [{ text }] };
  });
}

export function lacksKernelModules(node: KubeNode | undefined): Explanation | undefined {
  const kernel = node?.status?.nodeInfo?.kernelVersion ?? "";
  if (!node || !/\.el10/.test(kernel)) return undefined;
  const text = `This release of the OS keeps the kernel modules that kube-proxy's iptables rules need in a separate package. Install it on ${node.metadata.name}, and reboot.`;
  return {
    evidence: [statusEvidence(node, `Kernel: ${kernel}`)],
    steps: [{ text, command: "dnf install kernel-modules-extra" }],
  };
}

function firewallStep(subject: Subject, intro: string, tool: "firewalld" | "ufw"): Step {
  const [pods, services] = [rangeOf(subject, "cluster-cidr"), rangeOf(subject, "service-cidr")];
  if (tool === "firewalld" && subject.distribution() === "rke2")
    return { text: `${intro} RKE2 does not work with firewalld.`, command: "systemctl disable --now firewalld" };
  return {
    text: `${intro} Let in the pod and service networks, ${pods} and ${services}. With ${tool}:`,
    command:
      tool === "ufw"
        ? sh`ufw allow from ${pods} && ufw allow from ${services}`
        : sh`firewall-cmd --permanent --zone=trusted --add-source=${pods} --add-source=${services} && firewall-cmd --reload`,
  };
}

function firewallOf(node: KubeNode | undefined): "firewalld" | "ufw" {
  return /ubuntu|debian|raspbian/i.test(node?.status?.nodeInfo?.osImage ?? "") ? "ufw" : "firewalld";
}

export function hostFirewallStep(subject: Subject, nodeName: string | undefined, intro: string): Step {
  return firewallStep(
    subject,
    intro,
    firewallOf(subject.world.view.get("Node", { namespace: "", name: nodeName ?? "" })),
  );
}

/** The kernel says this before any packet leaves, so no firewall or policy is at fault. */
export function missingRouteSteps(subject: Subject, host: string, error: string): Step[] | undefined {
  if (!/network is unreachable/.test(error)) return undefined;
  const address = /dial \w+ \[?([\da-f.:]+?)\]?:\d+: /.exec(error)?.[1];
  const intro = `"Network is unreachable" means that ${host} has no route to ${address ?? "that address"}.`;
  const pods = rangeOf(subject, "cluster-cidr");
  if (address && isInRange(address, pods)) {
    const text = `${intro} The CNI sets the routes to the pod network ${pods}, so restart it there: its pod, or for k3s's own flannel the service.`;
    return [{ text, command: sh`ip route get ${address}` }];
  }
  const text = `${intro} Service addresses need a default route, even one that leads nowhere. If this prints none, add one, on a dummy interface if there is no gateway, and make it last across reboots.`;
  return [{ text, command: `ip ${address?.includes(":") ? "-6 " : ""}route show default` }];
}

/** With nothing in the arguments to go by, the kind of error tells a rule that rejects from one that is missing. */
function hostSteps(subject: Subject, node: KubeNode | undefined, error: string): Step[] {
  const name = node?.metadata.name ?? "the node";
  const distribution = subject.distribution();
  if (/no route to host/.test(error)) {
    const intro = `"No route to host" is how a firewall on ${name} rejects a packet: firewalld, or a REJECT rule in iptables' INPUT or FORWARD chain.`;
    return [firewallStep(subject, intro, firewallOf(node))];
  }
  const unit = serviceOf(distribution, !node || isServer(node) ? "server" : "agent");
  const repair =
    distribution === "k3s"
      ? `set prefer-bundled-bin: true in ${configFileOf("k3s")}, load br_netfilter, and restart ${unit}`
      : `read the log of the pod kube-proxy-${name}, which names the iptables program or kernel module that it lacks`;
  const toServers = node && !isServer(node) ? `, or keeps ${name} from port 6443 of the servers` : "";
  return [
    {
      text: `On ${name}, see whether kube-proxy has written its iptables rules. If this prints nothing, ${repair}.`,
      command: "iptables-save -t nat | grep default/kubernetes",
    },
    ...(missingRouteSteps(subject, name, error) ?? [
      firewallStep(subject, `If the rules are there, a firewall drops the packets${toServers}.`, firewallOf(node)),
    ]),
  ];
}

/** A pod on this node got `error` when it called a Service's address. */
export function serviceNetworkFault(subject: Subject, nodeName: string | undefined, error: string): NetworkFault {
  const node = subject.world.view.get("Node", { namespace: "", name: nodeName ?? "" });
  const isRejected = /no route to host/.test(error);
  const certain = kubeProxyOff(subject) ?? rangeOverlaps(subject) ?? sharesAddress(subject);
  const likely = isRejected
    ? undefined
    : (lacksKernelModules(node) ?? advertisesExternalAddress(subject) ?? advertisesStrangeAddress(subject));
  return {
    fault: SERVICE_NETWORK_FAULT,
    ...(certain ?? likely ?? { evidence: [], steps: hostSteps(subject, node, error) }),
  };
}

/** A pod's call reached the API server, and failed on a certificate or a token. `renewal` says how it gets a new one. */
export function apiRefusalOf(
  message: string,
  node: string,
  renewal: string,
): { fault: string; text: string } | undefined {
  if (/x509: certificate has expired or is not yet valid/.test(message)) {
    const text = `Set the clock of ${node} and of the servers. If the clocks are right, restart each server, which renews its certificates.`;
    return { fault: "Pods take the API server's certificate for expired or not yet valid", text };
  }
  if (/x509: /.test(message)) {
    const text = `A server has another CA than the cluster, as after two servers were first started at once on one datastore. Compare server/tls/server-ca.crt on all of them. On the odd one, stop the service, move server/tls away, and start it again.`;
    return { fault: "Pods do not trust the API server's certificate", text };
  }
  if (/provide credentials|Unauthorized/.test(message)) {
    const text = `Tokens are refused when the servers' clocks differ, or one has another server/tls/service.key than the rest. Compare both on all servers. If they agree, ${renewal}.`;
    return { fault: "The API server refuses the pods' tokens", text };
  }
  return undefined;
}

/** Machines with several interfaces, as under VirtualBox, can all pick the same one. */
function sharesAddress(subject: Subject): Explanation | undefined {
  const groups = groupBy(subject.world.view.list("Node").filter(internalAddressOf), internalAddressOf);
  const [address, nodes] = [...groups].find(([, group]) => group.length > 1) ?? [];
  if (!nodes) return undefined;
  const flags = subject.distribution() === "k3s" ? "node-ip and flannel-iface" : "node-ip, and the CNI's interface,";
  const text = `${listOf(nodes.map(({ metadata }) => metadata.name))} all have the address ${address}, so they picked an interface that does not connect them. On each, set ${flags} to the one that does, and restart it.`;
  return { evidence: nodes.map((node) => statusEvidence(node, `InternalIP: ${address}`)), steps: [{ text }] };
}

/** The UDP port that carries pod traffic between nodes; undefined where there is no tunnel, or no telling. */
function tunnelOf(subject: Subject): { port: number; name: string } | undefined {
  const backend = subject.distribution() === "k3s" ? (serverFlagOf(subject, "flannel-backend") ?? "vxlan") : "none";
  if (backend.startsWith("wireguard")) return { port: 51820, name: "WireGuard" };
  if (backend !== "none") return backend === "vxlan" ? { port: 8472, name: "VXLAN" } : undefined;
  const running = workloadsWithRole(subject.world, "cni").map(({ metadata }) => metadata.name);
  const cni = `${running.join(" ")} ${serverFlagOf(subject, "cni") ?? ""}`.trim() || "canal";
  if (/canal|cilium/.test(cni)) return { port: 8472, name: "VXLAN" };
  if (/flannel/.test(cni)) return { port: subject.distribution() === "rke2" ? 4789 : 8472, name: "VXLAN" };
  return /calico|tigera/.test(cni) ? { port: 4789, name: "VXLAN" } : undefined;
}

function tunnelsToInternalAddress(subject: Subject, nodes: readonly KubeNode[]): Explanation | undefined {
  const node = nodes.find((one) => flagOf(one, "node-external-ip"));
  const isFlannel = subject.distribution() === "k3s" && serverFlagOf(subject, "flannel-backend") !== "none";
  if (!node || !isFlannel || serverFlagOf(subject, "flannel-external-ip") === "true") return undefined;
  const text = `Flannel sends its packets to the nodes' internal addresses, whatever node-external-ip says. If the nodes share no private network, set flannel-external-ip: true and flannel-backend: wireguard-native on the servers, and restart every node.`;
  return { evidence: [argumentEvidence(node, "node-external-ip")], steps: [{ text }] };
}

/** A caller on one of the nodes `from` gets no answer from a ready pod on one of the nodes `to`. */
export function nodeTrafficFault(subject: Subject, from: readonly string[], to: readonly string[]): NetworkFault {
  const nodes = [...from, ...to].map((name) => subject.world.view.get("Node", { namespace: "", name }));
  const tunnel = tunnelOf(subject);
  const between = `${listOf(from, 3)} and ${listOf(to, 3)}`;
  const opening: Step[] = tunnel
    ? [
        {
          text: `Open UDP ${tunnel.port} (${tunnel.name}) both ways between ${between}, in the hosts' firewalls and in any security group. To see whether the packets arrive, run this on ${to[0]}:`,
          command: sh`tcpdump -ni any udp port ${tunnel.port}`,
        },
      ]
    : [{ text: `Let the pod network ${rangeOf(subject, "cluster-cidr")} through every firewall between ${between}.` }];
  const checksums: Step[] =
    tunnel?.name === "VXLAN"
      ? [
          {
            text: "If they do arrive, the sender's checksum offload spoils them, as on VMware. Turn it off on every node, on the CNI's VXLAN interface.",
            command:
              "ip -br link show type vxlan | cut -d' ' -f1 | xargs -I{} ethtool -K {} tx-checksum-ip-generic off",
          },
        ]
      : [];
  const certain = sharesAddress(subject) ?? rangeOverlaps(subject);
  const likely = tunnelsToInternalAddress(subject, nodes.filter(isPresent));
  return {
    fault: "Pod traffic between nodes does not get through",
    ...(certain ?? {
      evidence: likely?.evidence ?? [],
      steps: likely ? [...likely.steps, ...opening] : [...opening, ...checksums],
    }),
  };
}
