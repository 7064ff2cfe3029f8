import { followsStep } from "@/lib/diagnose/providers";
import { installCommand, kubeletDirOf } from "@/lib/diagnose/reasons/on-node";
import type { Change } from "@/lib/diagnose/reasons/reason";
import { csiDriverOf, driverOf } from "@/lib/diagnose/reasons/volumes/claims";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { listOf, sh } from "@/lib/kube/text";
import { onNode, type Signature } from "./signature";

/** What the kubelet and storage drivers say of a volume. */
export const STORAGE_SIGNATURES: readonly Signature[] = [
  {
    title: "The node has no NFS or SMB client",
    source: "https://github.com/longhorn/longhorn/issues/1799",
    pattern: /(?:-t (nfs|cifs).*)?\/sbin\/mount\.<type> helper program/s,
    example:
      "Mounting arguments: -t nfs 192.0.2.9:/data /var/lib/kubelet/pods/a\nOutput: mount: bad option; for several filesystems (e.g. nfs, cifs) you might need a /sbin/mount.<type> helper program.",
    nearMiss: "mount: wrong fs type, bad option, bad superblock on /dev/sdb",
    explain: ([type = "nfs"], pod) => ({
      summary: `it has no ${type.toUpperCase()} client`,
      steps: [
        {
          text: `Install the client on ${pod.nodeName}, and on every other node that may run the pod.`,
          command: installCommand(
            pod,
            type === "cifs"
              ? { apt: "cifs-utils", dnf: "cifs-utils" }
              : { apt: "nfs-common", dnf: "nfs-utils", zypper: "nfs-client" },
          ),
        },
      ],
    }),
  },
  {
    title: "The NFS server refuses the node",
    source: "https://github.com/kubernetes/kubernetes/issues/108963",
    pattern: /mount\.nfs4?: (?:access denied by server while mounting|mounting) (\S+)/,
    example: "Output: mount.nfs: access denied by server while mounting 192.0.2.9:/share",
    nearMiss: "Output: mount.nfs: Connection timed out",
    explain([share = ""], pod) {
      const address = pod.node()?.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
      const text = `The node mounts it, not the pod. On the NFS server, see that this exact path exists and is exported to ${address ?? "the nodes' addresses"}, then run exportfs -ra.`;
      return { summary: `the NFS server refuses ${share}`, steps: [{ text }] };
    },
  },
  {
    title: "The NFS server does not answer",
    source: "https://longhorn.io/kb/troubleshooting-failed-rwx-mount-due-to-connection-timeout/",
    pattern: /mount\.nfs4?: (Connection (?:timed out|refused)|No route to host|Failed to resolve server)/,
    example: "Output: mount.nfs: Connection timed out",
    nearMiss: "Output: mount.nfs: access denied by server while mounting 192.0.2.9:/share",
    explain: ([error = ""], { nodeName }) => ({
      summary: `the NFS server cannot be reached (${error})`,
      steps: [
        {
          text: error.includes("resolve")
            ? `${nodeName} looks the server up itself, and does not know the cluster's names. Give the volume an IP address, or a name that the node resolves.`
            : `See that the server runs, and that ${nodeName} itself reaches its TCP port 2049. If the server is a pod, a NetworkPolicy must admit the nodes.`,
        },
      ],
    }),
  },
  {
    title: "The node does not speak the share's NFS version",
    source: "https://longhorn.io/kb/troubleshooting-rwx-volume-fails-to-attached-caused-by-protocol-not-supported/",
    pattern: /mount\.nfs4?: Protocol not supported/,
    example: "Output: mount.nfs: Protocol not supported for 10.43.0.9:/pvc-1",
    nearMiss: "socket: Address family not supported by protocol",
    explain: onNode(
      "it does not speak the share's NFS version",
      "Set a version that the server offers in the volume's mountOptions. If it should work, change the kernel of NODE: 6.5.6, and Ubuntu's 5.15.0-94 and 6.5.0-21, broke NFS 4.1.",
    ),
  },
  {
    title: "multipathd holds a Longhorn volume",
    source: "https://github.com/longhorn/longhorn/issues/1210",
    pattern: /\/dev\/longhorn\/\S+ (already mounted or mount point busy|is apparently in use by the system)/,
    example: "mount: /var/lib/kubelet/plugins/a: /dev/longhorn/pvc-1 already mounted or mount point busy.",
    nearMiss: "mount: /mnt: /dev/rbd0 already mounted or mount point busy.",
    explain: onNode(
      "multipathd has taken the Longhorn device",
      'If NODE needs no multipath, turn it off. Otherwise add blacklist { devnode "^sd[a-z0-9]+" } to /etc/multipath.conf, and restart it.',
      "systemctl disable --now multipathd.socket multipathd && multipath -F",
    ),
  },
  {
    title: "The volume's file system is damaged",
    source: "https://longhorn.io/kb/troubleshooting-volume-filesystem-corruption/",
    pattern: /'fsck' found errors on device/,
    example: "'fsck' found errors on device /dev/longhorn/pvc-1 but could not correct them",
    nearMiss: "fsck from util-linux 2.31.1: clean",
    explain: onNode(
      "its file system is damaged",
      "Take a snapshot of the volume first. Then scale the workload to zero, attach the volume to a node, and run fsck on its device there.",
    ),
  },
  {
    title: "Longhorn has no room for the volume's replicas",
    source: "https://github.com/longhorn/longhorn/issues/8640",
    pattern: /volume \S+ (is not ready for workloads|not scheduled)/,
    example: 'AttachVolume.Attach failed for volume "pvc-1" : volume pvc-1 is not ready for workloads',
    nearMiss: "volume pvc-1 is not attached according to node status",
    explain: onNode(
      "Longhorn has no working replica of it",
      "Most often no disk has room for its size, as Longhorn keeps part of each disk free. The volume's Scheduled condition says so. Then add space or ask for less; if the volume is faulted, salvage it.",
      "kubectl get volumes.longhorn.io -A",
    ),
  },
  {
    title: "A local volume's class binds before there is a node",
    source: "https://github.com/rancher/local-path-provisioner/issues/338",
    pattern: /StorageClass "([\w.-]+)": configuration error, no node was specified/,
    example: 'failed to provision volume with StorageClass "local-path": configuration error, no node was specified',
    nearMiss: 'failed to provision volume with StorageClass "local-path": create process timeout after 120 seconds',
    explain: ([name = ""]) => ({
      summary: `the class ${name} makes the volume before the pod has a node`,
      steps: [
        {
          text: `A local volume needs volumeBindingMode: WaitForFirstConsumer. That cannot be edited, so delete the StorageClass ${name} and create it anew with it. Its volumes stay.`,
        },
      ],
    }),
  },
  {
    title: "local-path has no folder on the node",
    source: "https://github.com/rancher/local-path-provisioner/issues/163",
    pattern: /no local path available on node ([\w.-]+)/,
    example: 'failed to provision volume with StorageClass "local-path": no local path available on node agent-2',
    nearMiss: "config doesn't contain node agent-2, use DEFAULT_PATH_FOR_NON_LISTED_NODES instead",
    explain: ([node = ""]) => ({
      summary: `local-path has no folder on ${node}`,
      steps: [
        {
          text: `The scheduler does not read local-path's nodePathMap. Give ${node} a path there, or keep the pod to the nodes that have one.`,
        },
      ],
    }),
  },
  {
    title: "A dead mount is left on the node",
    source: "https://github.com/longhorn/longhorn/issues/3381",
    pattern: /mkdir (\/[\w./~-]+mount): file exists/,
    example: "mkdir /var/lib/kubelet/plugins/kubernetes.io/csi/pv/pvc-1/globalmount: file exists",
    nearMiss: "mkdir /var/lib/kubelet/plugins/kubernetes.io/csi/pv/pvc-1/globalmount: read-only file system",
    explain: ([path = ""], { nodeName }) => ({
      summary: "an earlier mount of it is still there, and no longer answers",
      steps: [{ text: `Unmount it on ${nodeName}. The kubelet then tries again.`, command: sh`umount ${path}` }],
    }),
  },
  {
    title: "The CSI driver is not registered on the node",
    source: "https://github.com/cert-manager/csi-driver/issues/133",
    pattern:
      /driver name ([\w.-]+) not found in the list of registered CSI drivers|CSINode \S+ does not contain driver ([\w.-]+)|has no NodeID annotation/,
    example: "kubernetes.io/csi: driver name nfs.csi.k8s.io not found in the list of registered CSI drivers",
    nearMiss: "kubernetes.io/csi: attacher.MountDevice failed to create dir",
    explain([named], pod) {
      const driver = named ?? csiDriverOf(pod);
      if (!driver) return undefined;
      const summary = `the driver ${driver} is not registered there`;
      const { workloads, blocker } = driverOf(pod, driver);
      if (blocker) return { summary, blockedBy: blocker, steps: [followsStep(blocker)] };
      const node = pod.node();
      const taints = (node?.spec?.taints ?? []).map(({ key }) => key);
      const daemon = workloads.find(({ kind }) => kind === "DaemonSet");
      const isSkipped = daemon && readinessOf(daemon).wanted < pod.world.view.list("Node").length;
      const text = !daemon
        ? `No DaemonSet of ${driver} is to be seen. Install the driver.`
        : isSkipped
          ? `${daemon.metadata.name} does not run on every node. Let it onto ${pod.nodeName}${taints.length > 0 ? `: it must tolerate ${listOf(taints)}` : ""}.`
          : `${daemon.metadata.name} must register in the kubelet's folder, which on ${pod.nodeName} is ${kubeletDirOf(pod)}. Set that in the driver's values (kubeletDir or the like), or restart its pod there if it is right.`;
      return { summary, steps: [{ text }] };
    },
  },
  {
    title: "A host path is missing, such as Docker's socket",
    source: "https://github.com/eldadru/ksniff/issues/115",
    pattern: /hostPath type check failed: (\S+) is not a ([a-z ]+)/,
    example: "hostPath type check failed: /run/containerd/containerd.sock is not a socket file",
    nearMiss: "hostPath volumes are not allowed to be used",
    explain([path = "", type = ""], pod) {
      const own = "/run/k3s/containerd/containerd.sock";
      const right =
        /(docker|containerd|crio)\.sock$/.test(path) && path !== own
          ? own
          : path.includes("kubelet") && !path.startsWith(kubeletDirOf(pod))
            ? path.replace(/^.*\/kubelet/, kubeletDirOf(pod))
            : undefined;
      const change: Change = {
        text: right
          ? `On ${pod.subject.distribution()} that is ${right}. Name that`
          : `Create it on ${pod.nodeName}, or name a path that is there`,
        field: "hostPath",
        keys: [
          {
            key: /[^.]+$/,
            holds: (value) =>
              typeof value === "string" && value.length > 5 && value.startsWith("/") && path.startsWith(value),
          },
        ],
        to: (current) =>
          right && current === path ? right : right && !right.endsWith(".sock") ? kubeletDirOf(pod) : undefined,
      };
      return { summary: `${path} is not a ${type} there`, steps: [change] };
    },
  },
];
