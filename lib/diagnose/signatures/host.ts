import { configFileOf, rangeOf } from "@/lib/diagnose/network";
import { hasBuiltInFlannel } from "@/lib/diagnose/placement";
import { equals, named } from "@/lib/diagnose/reasons/keys";
import { deleteCommand, installCommand, kubeletDirOf, unitOf } from "@/lib/diagnose/reasons/on-node";
import type { Change } from "@/lib/diagnose/reasons/reason";
import type { PodContainer } from "@/lib/diagnose/reasons/troubled-pod";
import { listOf, sh } from "@/lib/kube/text";
import { INOTIFY, WRONG_CPU } from "./runtime";
import { onNode, type Remedy, type Signature } from "./signature";

function lowPort(port: string, container: PodContainer | undefined): Remedy {
  const keys = [{ key: /(?<![^.])(container)?port(\.[^.]+)?$/i, holds: equals(port), isOverride: true }];
  return {
    summary: `it may not open port ${port}, as it does not run as root`,
    steps: [
      {
        text: "Let it listen on a port above 1023, and leave the low one to its Service or hostPort",
        field: "the port",
        container: container?.spec.name,
        keys,
        to: (_, beneath) => beneath,
        needsKey: true,
      },
      {
        text: "To keep the port, its securityContext must add the capability NET_BIND_SERVICE, and unless its program file has that capability too, run as user 0. On the node's network, the node's net.ipv4.ip_unprivileged_port_start also decides.",
      },
    ],
  };
}

/** What programs say when they need something of their node. */
export const HOST_SIGNATURES: readonly Signature[] = [
  INOTIFY,
  WRONG_CPU,
  {
    title: "The CPU lacks instructions that the image uses",
    source: "https://github.com/projectcalico/calico/issues/11352",
    pattern:
      /CPU does not support (x86-64-v\d)|only be run on AMD64 processors with (v\d)|requires a CPU with (AVX)|requires (ARMv8\.\d)|Illegal instruction/,
    example: "Fatal glibc error: CPU does not support x86-64-v2",
    nearMiss: "illegal base64 data at input byte 4",
    isQuiet: true,
    explain: ([needs = "instructions that it uses"], pod) => ({
      summary: `the CPU of ${pod.nodeName} lacks ${needs.replace(/^v/, "x86-64-v")}`,
      steps: [
        {
          text: `If ${pod.nodeName} is a virtual machine, set its CPU type to host, since kvm64 and qemu64 hide these, and power it off and on. On an old CPU, only an older image runs.`,
        },
      ],
    }),
  },
  {
    title: "The kernel's pages are too large for the image",
    source: "https://github.com/postgresml/pgcat/issues/922",
    pattern: /Unsupported system page size/,
    example: "<jemalloc>: Unsupported system page size",
    nearMiss: "page size must be between 1 and 500",
    explain: onNode(
      "its image needs 4 KiB pages, and the kernel of NODE has larger ones",
      "Boot NODE with 4 KiB pages. On a Raspberry Pi 5, that is kernel=kernel8.img in /boot/firmware/config.txt.",
    ),
  },
  {
    title: "Longhorn needs open-iscsi",
    source: "https://longhorn.io/kb/troubleshooting-open-iscsi-on-rhel/",
    pattern: /iscsiadm\/open-iscsi installed|iscsiadm\S* No such file|iscsiadm: (?:command )?not found/,
    example: "nsenter: failed to execute iscsiadm: No such file or directory",
    nearMiss: "iscsiadm: cannot make connection to 10.42.0.55: No route to host",
    explain: onNode(
      "open-iscsi is not installed on NODE",
      "Install it on NODE and on every other node, and start iscsid.",
      (pod) =>
        installCommand(pod, { apt: "open-iscsi", dnf: "iscsi-initiator-utils", zypper: "open-iscsi" }).replace(
          /(   #.*)?$/,
          " && systemctl enable --now iscsid$1",
        ),
    ),
  },
  {
    title: "Longhorn cannot find the kubelet's folder",
    source: "https://github.com/longhorn/longhorn/issues/444",
    pattern: /failed to get arg root-dir/i,
    example: "Failed to get arg root-dir: Cannot get kubelet root dir",
    nearMiss: "Try to find arg [--root-dir] in cmdline",
    explain: (_, pod) => ({
      summary: "it cannot find the kubelet's folder",
      steps: [
        {
          text: `Tell it the folder, ${kubeletDirOf(pod)}`,
          field: "KUBELET_ROOT_DIR",
          keys: [{ key: named("csi.kubeletRootDir") }],
          to: () => kubeletDirOf(pod),
        },
      ],
    }),
  },
  {
    title: "vm.max_map_count is too low",
    source: "https://github.com/bitnami/charts/tree/main/bitnami/elasticsearch",
    pattern: /vm\.max_map_count \[(\d+)\] is too low/,
    example: "max virtual memory areas vm.max_map_count [65530] is too low, increase to at least [262144]",
    nearMiss: "vm.max_map_count = 262144",
    isFinal: true,
    explain: onNode(
      "vm.max_map_count on NODE is too low",
      "Raise it on NODE, and keep it in /etc/sysctl.d.",
      "sysctl -w vm.max_map_count=262144",
    ),
  },
  {
    title: "A kernel module is not loaded",
    source: "https://github.com/k3s-io/k3s/issues/6644",
    pattern: /can't initialize (ip6?)tables table [`'](\w+)|Failed to check (br_netfilter)/,
    example:
      "iptables v1.8.8 (legacy): can't initialize iptables table `nat': Table does not exist (do you need to insmod?)",
    nearMiss: "iptables: No chain/target/match by that name.",
    isQuiet: true,
    explain([family = "", table], { nodeName }) {
      const name = table ? `${family}table_${table}` : family;
      return {
        summary: `the kernel module ${name} is not loaded on ${nodeName}`,
        steps: [
          {
            text: `Load it on ${nodeName}, and list it in /etc/modules-load.d. If it is not found, install the kernel's extra modules, or reboot into the installed kernel.`,
            command: sh`modprobe ${name}`,
          },
        ],
      };
    },
  },
  {
    title: "Flannel cannot make its VXLAN interface",
    source: "https://github.com/flannel-io/flannel/issues/1747",
    pattern: /Error registering network:.*operation not supported/i,
    example: "Error registering network: operation not supported",
    nearMiss: "Error registering network: failed to acquire lease",
    explain: onNode(
      "the kernel of NODE has no vxlan module",
      "Load it on NODE. Ubuntu on a Raspberry Pi keeps it in linux-modules-extra-raspi.",
      "modprobe vxlan",
    ),
  },
  {
    title: "Flannel finds no interface",
    source: "https://github.com/flannel-io/flannel/blob/master/main.go",
    pattern: /Failed to find (?:any valid )?interface to use( that matches)?/,
    example: "Failed to find any valid interface to use: failed to get default interface: unable to find default route",
    nearMiss: "Using interface with name eth0",
    explain: ([isNamed], { nodeName }) => ({
      summary: `flannel finds no interface to use on ${nodeName}`,
      steps: [
        {
          text: isNamed
            ? `${nodeName} has no interface of the name that it was given. Name one that every node has`
            : "It takes the one with the default route, which an air-gapped node often lacks. Add such a route, or name an interface that every node has",
          field: "--iface",
          keys: [{ key: named("flannel.iface") }, { key: named("iface") }],
        },
      ],
    }),
  },
  {
    title: "Flannel's network is not the cluster's",
    source: "https://github.com/flannel-io/flannel/blob/master/Documentation/troubleshooting.md",
    pattern: /subnet "([\w.:/]+)" specified in the flannel net config doesn't contain "([\w.:/]+)"/,
    example:
      'subnet "10.244.0.0/16" specified in the flannel net config doesn\'t contain "10.42.0.0/24" PodCIDR of the "server-1" node',
    nearMiss: 'node "server-1" pod cidr not assigned',
    explain([network = "", range = ""], { subject }) {
      const wanted = rangeOf(subject, "cluster-cidr");
      return {
        summary: `its network ${network} does not hold the node's range ${range}`,
        steps: [
          {
            text: `Give it the servers' cluster-cidr, ${wanted}`,
            field: "net-conf.json",
            keys: [{ key: /[^.]+$/, holds: equals(network) }],
            to: () => wanted,
          },
        ],
      };
    },
  },
  {
    title: "The node has no pod range",
    source: "https://github.com/flannel-io/flannel/issues/1688",
    pattern: /pod cidr not assigned|required IPv4 PodCIDR not available/,
    example: 'Error registering network: failed to acquire lease: node "agent-9" pod cidr not assigned',
    nearMiss: "Error registering network: operation not supported",
    isQuiet: true,
    explain(_, pod) {
      const node = pod.node();
      // Cilium says the same while it waits for its own operator.
      if (!node || node.spec?.podCIDR) return undefined;
      const range = rangeOf(pod.subject, "cluster-cidr");
      const taken = pod.world.view.list("Node").flatMap(({ spec }) => spec?.podCIDR ?? []);
      const sizeOf = (cidr: string): number => 2 ** -Number(cidr.split("/")[1]);
      const isFull = taken.reduce((sum, one) => sum + sizeOf(one), 0) >= sizeOf(range);
      const text = isFull
        ? `The other nodes have all of the cluster-cidr ${range}. Delete a Node that is gone for good, which frees its part, or build the cluster anew with a larger cluster-cidr.`
        : `kube-controller-manager gives each node a part of the cluster-cidr ${range}. See that it runs, and that no kube-controller-manager-arg turns allocate-node-cidrs off.`;
      return { summary: `${pod.nodeName} has been given no pod range`, steps: [{ text }] };
    },
  },
  {
    title: "The node has no IPv6",
    source: "https://github.com/kubernetes/ingress-nginx/issues/594",
    pattern: /\[::\]:\d+ failed \(97: Address family not supported/,
    example: "nginx: [emerg] socket() [::]:80 failed (97: Address family not supported by protocol)",
    nearMiss: "nginx: [emerg] bind() to 0.0.0.0:53 failed (2: No such file or directory)",
    explain: onNode(
      "it listens on IPv6, which the kernel of NODE has turned off",
      "Take the [::] listeners out of its configuration, or boot NODE without ipv6.disable=1.",
    ),
  },
  {
    title: "Another network's VXLAN interface is in the way",
    source: "https://github.com/cilium/cilium/issues/8990",
    pattern: /RTNETLINK answers: Address already in use|vxlan.*address already in use/i,
    example: 'level=warning msg="RTNETLINK answers: Address already in use" subsys=daemon',
    nearMiss: "listen tcp :9962: bind: address already in use",
    isQuiet: true,
    explain: (_, pod) => ({
      summary: "another network's VXLAN interface has its UDP port",
      steps: [
        hasBuiltInFlannel(pod.world) && {
          text: `k3s still runs its own flannel. Set flannel-backend: none and disable-network-policy: true in ${configFileOf("k3s")} on every server, and restart every node.`,
        },
        {
          text: `Delete the earlier network's interface on ${pod.nodeName}, such as flannel.1, or reboot it.`,
          command: "ip -br link show type vxlan",
        },
      ],
    }),
  },
  {
    title: "SELinux keeps a network plugin from installing itself",
    source: "https://github.com/rancher/rke2/issues/3561",
    pattern: /\/host\/(?:opt|etc)\/cni\S*'?:? (?:Permission denied|is non-writeable)/i,
    example: "cp: can't create '/host/opt/cni/bin/calico': Permission denied",
    nearMiss: "Wrote /host/opt/cni/bin/loopback",
    explain: onNode(
      "it may not write the node's CNI folders",
      "That is usually SELinux, as ausearch -m avc on NODE shows. Install the newest rke2-selinux or k3s-selinux there, and label the folders.",
      "mkdir -p /opt/cni /etc/cni && restorecon -R /opt/cni /etc/cni",
    ),
  },
  {
    title: "Calico has no BGP session with other nodes",
    source: "https://github.com/projectcalico/calico/issues/3541",
    pattern: /BGP not established with ([\d.,]+)/,
    example: "calico/node is not ready: BIRD is not ready: BGP not established with 192.0.2.7,192.0.2.8",
    nearMiss: "Number of node(s) with BGP peering established = 2",
    explain([list = ""], { world, nodeName }) {
      const own = world.view
        .list("Node")
        .flatMap(({ status }) => (status?.addresses ?? []).map(({ address }) => address));
      const strange = list.split(",").filter((address) => own.length > 0 && !own.includes(address));
      const text =
        strange.length > 0
          ? `No node has the address ${listOf(strange)}, so Calico picked the wrong interface there. Have it use the nodes' own: nodeAddressAutodetectionV4 with kubernetes: NodeInternalIP, or IP_AUTODETECTION_METHOD.`
          : `Open TCP 179 between ${nodeName} and those nodes.`;
      return { summary: `BGP is not established with ${list}`, steps: [{ text }] };
    },
  },
  {
    title: "CoreDNS has no usable upstream",
    source: "https://github.com/k3s-io/k3s/issues/2919",
    pattern: /plugin\/(loop): (?:Loop|Seen)|plugin\/(forward): no nameservers found/,
    example: '[FATAL] plugin/loop: Loop (127.0.0.1:60941 -> :53) detected for zone "."',
    nearMiss: "[ERROR] plugin/errors: 2 example.test. A: read udp 10.42.0.3:4->192.0.2.1:53: i/o timeout",
    explain: ([plugin], pod) => ({
      summary:
        plugin === "loop"
          ? "it forwards its questions back to itself"
          : `the resolv.conf of ${pod.nodeName} names no server`,
      steps: [
        {
          text: `CoreDNS forwards to the servers in its node's resolv.conf. On ${pod.nodeName}, write a file with a nameserver that is neither loopback nor the cluster's DNS, name it as resolv-conf in ${configFileOf(pod.subject.distribution())}, restart ${unitOf(pod)}, and delete the pod.`,
          command: deleteCommand(pod.object),
        },
      ],
    }),
  },
  {
    title: "A port is in use",
    source: "https://github.com/kubernetes/ingress-nginx/issues/7819",
    pattern: /:(\d{2,5})(?:: bind: address already in use| failed \(98: )|port (\d+) is already in use/,
    example: "listen tcp :9100: bind: address already in use",
    nearMiss: "listen tcp :80: bind: permission denied",
    explain([port = ""], pod, container) {
      const change: Change = {
        text: "give it another port",
        field: "the port",
        container: container?.spec.name,
        keys: [{ key: /[^.]*port$/i, holds: equals(port) }],
      };
      if (pod.object.spec?.hostNetwork)
        return {
          summary: `port ${port} is in use on ${pod.nodeName}`,
          steps: [
            {
              text: `The pod is on the node's own network. Stop what listens there on ${pod.nodeName}.`,
              command: sh`ss -lntup ${`sport = :${port}`}`,
            },
            { ...change, text: `Or ${change.text}` },
          ],
        };
      // ingress-nginx says "in use" of any port that it fails to open.
      return Number(port) < 1024
        ? lowPort(port, container)
        : {
            summary: `two listeners in the pod want port ${port}`,
            steps: [{ ...change, text: `Keep one of them, or ${change.text}` }],
          };
    },
  },
  {
    title: "A port under 1024 needs a privilege",
    source: "https://github.com/rancher/rancher/issues/32613",
    pattern: /:(\d{2,3})(?:: bind: permission denied| failed \(13: Permission denied)/,
    example: "listen tcp :80: bind: permission denied",
    nearMiss: "open /data/acme.json: permission denied",
    explain: ([port = ""], _, container) => lowPort(port, container),
  },
];
