import { containerdLogStep } from "@/lib/diagnose/pull-advice";
import { imageKeys, mentions, named, securityKeys } from "@/lib/diagnose/reasons/keys";
import { installCommand, selinuxStep, unitOf } from "@/lib/diagnose/reasons/on-node";
import type { Change } from "@/lib/diagnose/reasons/reason";
import { isMap } from "@/lib/kube/json";
import { sh } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import { onNode, type Signature } from "./signature";

export const INOTIFY: Signature = {
  title: "The node has run out of inotify instances",
  source: "https://github.com/k0sproject/k0s/issues/8113",
  pattern: /(fsnotify|inotify|watcher).*too many open files|user limit \(\d+\) on the number of inotify/i,
  example: "failed to create fsnotify watcher: too many open files",
  nearMiss: "accept4: too many open files",
  explain: onNode(
    "NODE has run out of inotify instances",
    "All containers of a node share one limit, 128 by default. Raise it on NODE, and keep it in /etc/sysctl.d.",
    "sysctl -w fs.inotify.max_user_instances=8192 fs.inotify.max_user_watches=524288",
  ),
};

export const WRONG_CPU: Signature = {
  title: "The image is built for another CPU",
  source: "https://github.com/k3s-io/k3s/issues/85",
  pattern: /exec format error/,
  example: "exec /usr/bin/app: exec format error",
  nearMiss: "config format error: unknown key",
  explain(_, pod, container) {
    const architectureOf = (node: KubeNode | undefined): string | undefined => node?.status?.nodeInfo?.architecture;
    const own = architectureOf(pod.node());
    const other = pod.world.view
      .list("Node")
      .map(architectureOf)
      .find((one) => one && one !== own);
    const image = container?.spec.image ?? "";
    const pin: Change = {
      text: `Keep it to the ${other} nodes`,
      field: "nodeSelector",
      keys: [{ key: named("nodeSelector") }],
      to: (current) => ({ ...(isMap(current) && current), "kubernetes.io/arch": other ?? "" }),
    };
    return {
      summary: `its image is built for another CPU than ${pod.nodeName} has${own ? ` (${own})` : ""}`,
      steps: [
        other !== undefined && pin,
        {
          text: `${other ? "Or use" : "Use"} an image that is built for ${own ?? "this CPU"}`,
          field: "image",
          container: container?.spec.name,
          keys: imageKeys(image, "tag"),
        },
        {
          text: `If the image is published for ${own ?? "it"}, the mirror or tarball holds only another CPU's copy, or the copy on ${pod.nodeName} is damaged. Copy all its platforms, and remove it from the node.`,
          command: image && sh`crictl rmi ${image}`,
        },
      ],
    };
  },
};

/** What the kubelet, containerd and runc say when they cannot start a pod or a container. */
export const RUNTIME_SIGNATURES: readonly Signature[] = [
  INOTIFY,
  WRONG_CPU,
  {
    title: "The node has AppArmor without its tools",
    source: "https://github.com/k3s-io/k3s/issues/3406",
    pattern: /"apparmor_parser": executable file not found/,
    example:
      'failed to create containerd container: get apparmor_parser version: exec: "apparmor_parser": executable file not found in $PATH',
    nearMiss: 'exec: "parser": executable file not found in $PATH',
    explain: (_, pod) => ({
      summary: `${pod.nodeName} lacks apparmor_parser`,
      fault: `The node ${pod.nodeName} lacks apparmor_parser, so it starts no container`,
      steps: [
        {
          text: `Its kernel has AppArmor, so containerd needs the tools. Install them on ${pod.nodeName}, and restart ${unitOf(pod)}.`,
          command: installCommand(pod, { apt: "apparmor", dnf: "apparmor-parser" }),
        },
      ],
    }),
  },
  {
    title: "A mount of the node is not shared",
    source: "https://github.com/kairos-io/kairos/issues/440",
    pattern: /is mounted on "?([\w./-]+)"? but it is not a shared/,
    example: 'failed to generate spec: path "/var/lib/longhorn/" is mounted on "/" but it is not a shared mount',
    nearMiss: 'path "/data" is mounted on "/" read-only',
    explain: ([mount = "/"], { nodeName }) => ({
      summary: `${mount} on ${nodeName} is not a shared mount`,
      steps: [
        {
          text: `systemd shares mounts by itself; Alpine, WSL and containers do not. Run this on ${nodeName}, and at each boot before the service starts.`,
          command: sh`mount --make-rshared ${mount}`,
        },
      ],
    }),
  },
  {
    title: "runAsNonRoot, and no numeric user",
    source: "https://github.com/goharbor/harbor-operator/issues/82",
    pattern: /has runAsNonRoot and image (?:will run as (root)|has non-numeric user \(([\w-]+)\))/,
    example: "container has runAsNonRoot and image has non-numeric user (nobody), cannot verify user is non-root",
    nearMiss: 'violates PodSecurity "restricted:latest": runAsNonRoot != true',
    explain: ([user = "root"], _, container) => ({
      summary:
        user === "root"
          ? "it must not run as root, and its image does"
          : `it must not run as root, and its image names the user ${user} with no number`,
      steps: [
        {
          text: user === "root" ? "Give it a user id that the image can run as" : "Give that user's id",
          field: "securityContext.runAsUser",
          container: container?.spec.name,
          keys: [...securityKeys("runAsUser"), ...securityKeys("runAsUser", "pod")],
          to: () => ({ nobody: 65534, nonroot: 65532 })[user],
        },
      ],
    }),
  },
  {
    title: "The node has no such runtime",
    source: "https://github.com/NVIDIA/gpu-operator/issues/730",
    pattern: /no runtime for "([\w-]+)" is configured/,
    example: 'failed to get sandbox runtime: no runtime for "nvidia" is configured',
    nearMiss: 'RuntimeClass "nvidia" not found',
    explain: ([runtime = ""], pod) => ({
      summary: `its containerd has no runtime ${runtime}`,
      steps: [
        {
          text: `${pod.subject.distribution()} looks for runtimes on its PATH only when it starts. Install ${runtime === "nvidia" ? "nvidia-container-toolkit" : `the ${runtime} runtime`} on ${pod.nodeName}, and restart the service.`,
          command: sh`systemctl restart ${unitOf(pod)}`,
        },
        runtime === "nvidia" && {
          text: "If the GPU operator installs it, its toolkit needs CONTAINERD_SOCKET=/run/k3s/containerd/containerd.sock. If the node has no GPU, keep the pod off it.",
        },
      ],
    }),
  },
  {
    title: "The kubelet and containerd use different cgroup drivers",
    source: "https://github.com/kubernetes-sigs/kubespray/issues/8122",
    pattern: /expected cgroupsPath to be of format/,
    example: 'OCI runtime create failed: expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups',
    nearMiss: "unable to apply cgroup configuration",
    explain: (_, pod) => ({
      summary: "containerd uses systemd's cgroups, and the kubelet does not",
      steps: [
        {
          text: `The service sets both alike by itself. On ${pod.nodeName}, take cgroup-driver out of kubelet-arg and SystemdCgroup out of /var/lib/rancher/${pod.subject.distribution()}/agent/etc/containerd/*.tmpl, and restart ${unitOf(pod)}.`,
        },
      ],
    }),
  },
  {
    title: "The kernel cannot limit CPU time",
    source: "https://github.com/k3s-io/k3s/issues/12655",
    pattern: /\/cpu\.max: no such file/,
    example:
      "error setting cgroup config for procHooks process: openat2 /sys/fs/cgroup/kubepods.slice/a.scope/cpu.max: no such file or directory",
    nearMiss: "write /sys/fs/cgroup/memory/a/memory.limit_in_bytes: device or resource busy",
    explain: onNode(
      "the kernel of NODE cannot limit CPU time",
      "Boot NODE with a kernel that has CONFIG_CFS_BANDWIDTH, which some boards' own kernels lack.",
      "zgrep CFS_BANDWIDTH /proc/config.gz /boot/config-*",
    ),
  },
  {
    title: "containerd has lost an unpacked layer",
    source: "https://github.com/rancher/rke2/issues/4961",
    pattern: /failed to stat parent: stat \S+\/snapshots\/\d+\/fs: no such file|parent snapshot \S+ does not exist/,
    example:
      "failed to create containerd container: failed to stat parent: stat /var/lib/rancher/rke2/agent/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/214/fs: no such file or directory",
    nearMiss: "stat /var/lib/calico/nodename: no such file or directory",
    explain: (_, pod, container) => ({
      summary: `the image store of ${pod.nodeName} is damaged: an unpacked layer is gone`,
      steps: [
        container?.spec.image !== undefined && {
          text: `If the image can be pulled or imported again, remove it on ${pod.nodeName}, so that it is unpacked anew.`,
          command: sh`crictl rmi ${container.spec.image}`,
        },
        {
          text: `A layer that other images share stays broken. Then stop ${unitOf(pod)} and its containers, move /var/lib/rancher/${pod.subject.distribution()}/agent/containerd away, and start it. The node loses all its images, so have their tarballs or a mirror ready.`,
        },
      ],
    }),
  },
  {
    title: "The pod's pause container dies at once",
    source: "https://github.com/k3s-io/k3s/issues/2158",
    pattern: /lstat \/proc\/\d+\/ns\/\w+: no such file/,
    example:
      'running lstat on namespace path "/proc/3230/ns/ipc" caused "lstat /proc/3230/ns/ipc: no such file or directory"',
    nearMiss: "open /proc/sys/net/ipv4/ip_forward: no such file or directory",
    explain: (_, pod) => ({
      summary: `its pause container on ${pod.nodeName} has died`,
      steps: [selinuxStep(pod), containerdLogStep(pod.subject, pod.nodeName, pod.object.metadata.name)],
    }),
  },
  {
    title: "The node is an LXC container that confines runc",
    source: "https://github.com/opencontainers/runc/issues/5058",
    pattern: /open sysctl \S+ file: reopen fd \d+: permission denied/,
    example: "open sysctl net.ipv4.ip_unprivileged_port_start file: reopen fd 13: permission denied",
    nearMiss: "open /proc/sys/net/core/somaxconn: no such file or directory",
    explain: onNode(
      "runc may not set a sysctl",
      "Newer runc meets this inside an LXC container, under its host's AppArmor profile. Update LXC on the machine that hosts NODE, or run that container unconfined.",
    ),
  },
  {
    title: "The image lacks the command",
    source: "https://github.com/NVIDIA/k8s-device-plugin/issues/346",
    pattern: /exec: "([^"]+)": (?:executable file not found|stat \S+ no such file|permission denied)/,
    example: 'unable to start container process: exec: "nvidia-smi": executable file not found in $PATH: unknown',
    nearMiss: 'error mounting "/etc/app" to rootfs: no such file or directory',
    explain: ([command = ""], _, container) =>
      container && {
        summary: `its image ${container.spec.image} has no program ${command} to run`,
        steps: [
          {
            text: "Correct the command",
            field: "command",
            container: container.spec.name,
            keys: [{ key: named("command"), holds: mentions(command), isOverride: true }],
            needsKey: true,
          },
          {
            text: "Use the image that this version of the chart was written for",
            field: "image",
            container: container.spec.name,
            keys: imageKeys(container.spec.image ?? "", "tag"),
            to: (_, beneath) => beneath,
          },
        ],
      },
  },
];
