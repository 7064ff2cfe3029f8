import { hasBuiltInFlannel } from "@/lib/diagnose/placement";
import { blockerAmong, followsStep, providersOf } from "@/lib/diagnose/providers";
import { equals, named } from "@/lib/diagnose/reasons/keys";
import { unitOf } from "@/lib/diagnose/reasons/on-node";
import { isMap } from "@/lib/kube/json";
import { confDirOf } from "./network";
import { onNode, type Signature } from "./signature";

/** What one much-used addon says, and no other program. */
export const ADDON_SIGNATURES: readonly Signature[] = [
  {
    title: "kube-vip's interface is not on the node",
    source: "https://github.com/kube-vip/kube-vip/issues/559",
    pattern: /get ([\w.-]+) +failed, error: Link not found/,
    example: "eth0 is not valid interface, reason: get eth0 failed, error: Link not found",
    nearMiss: "lo is not valid interface, reason: lo is not up",
    explain: ([name = ""], { nodeName }) => ({
      summary: `${nodeName} has no interface ${name}`,
      steps: [
        {
          text: "Leave the interface empty, and kube-vip takes each node's own, the one with the default route. Without such a route, name one that every node has",
          field: "the variable vip_interface",
          keys: [{ key: named("env.vip_interface", "vip_interface") }],
          to: () => "",
        },
      ],
    }),
  },
  {
    title: "Cilium cannot choose a device",
    source: "https://github.com/cilium/cilium/issues/33527",
    pattern: /unable to determine direct routing device/,
    example:
      "failed to detect devices: unable to determine direct routing device. Use --direct-routing-device to specify it",
    nearMiss: "Direct routing device detected",
    explain: (_, { nodeName }) => ({
      summary: `it cannot tell which interface of ${nodeName} leads to the other nodes`,
      steps: [
        {
          text: `Set devices and nodePort.directRoutingDevice to the interface that has the node's address. Cilium passes over a bridge unless devices names it. This lists them on ${nodeName}:`,
          command: "ip -br address",
          tool: "editor",
        },
      ],
    }),
  },
  {
    title: "Calico's ipset is older than the node's",
    source: "https://github.com/projectcalico/calico/issues/8372",
    pattern: /Kernel and userspace incompatible: settype/,
    example:
      "ipset v7.11: Kernel and userspace incompatible: settype hash:ip with revision 6 not supported by userspace.",
    nearMiss: "ipset v6.38: Kernel error received: Invalid argument",
    isQuiet: true,
    explain: onNode(
      "its ipset cannot read a set that a newer one has made on NODE",
      "Upgrade Calico or Canal: newer releases read only their own sets. The other set is most often that of kube-proxy in IPVS mode.",
    ),
  },
  {
    title: "Multus finds no network to build on",
    source: "https://github.com/rancher/rke2/issues/8498",
    pattern: /cannot find valid master CNI config/,
    example: 'failed to create multus config: cannot find valid master CNI config in "/host/etc/cni/net.d"',
    nearMiss: "kubeconfig is created in /host/etc/cni/net.d/multus.d/multus.kubeconfig",
    explain(_, pod) {
      const { world, subject, nodeName } = pod;
      const summary = `it finds no configuration of the main network on ${nodeName}`;
      const blockedBy = blockerAmong(world, subject.ref, providersOf(world, "cni"))?.ref;
      if (blockedBy) return { summary, blockedBy, steps: [followsStep(blockedBy)] };
      return {
        summary,
        steps: [
          hasBuiltInFlannel(world)
            ? {
                text: `k3s keeps flannel's configuration in ${confDirOf(pod)}. Have Multus look there`,
                field: "the hostPath of its CNI folder",
                keys: [{ key: /[^.]+$/, holds: equals("/etc/cni/net.d") }],
                to: () => confDirOf(pod),
              }
            : {
                text: `Multus only adds to another network plugin. Install one, or get its pod on ${nodeName} running.`,
              },
        ],
      };
    },
  },
  {
    title: "nginx starts more workers than it may",
    source: "https://github.com/kubernetes/ingress-nginx/issues/11518",
    pattern: /failed while spawning "worker process" \((?:11|24):|pthread_create\(\) failed \(11:/,
    example: '[alert] 42#42: socketpair() failed while spawning "worker process" (24: No file descriptors available)',
    nearMiss: "[notice] 42#42: start worker process 43",
    isFinal: true,
    explain: (_, { nodeName }) => ({
      summary: `nginx starts a worker for each core of ${nodeName}, and runs out of processes or files`,
      steps: [
        {
          text: "Give worker-processes a small number",
          field: "nginx's worker_processes",
          keys: [{ key: named("controller.config"), fits: isMap, below: ["worker-processes"] }],
          to: () => "4",
        },
      ],
    }),
  },
  {
    title: "ingress-nginx is told of a Service that does not exist",
    source: "https://github.com/kubernetes/ingress-nginx/issues/7770",
    pattern: /no service with name ([\w-]+) found in namespace [\w-]+: services "\S+" not found/i,
    example: 'No service with name web-controller found in namespace web: services "web-controller" not found',
    nearMiss: "validated kube-system/default-http-backend as the default backend",
    explain: ([name = ""]) => ({
      summary: `its arguments name the Service ${name}, which does not exist`,
      steps: [
        !name.includes("backend") && {
          text: "If it is to run without a Service, it must not publish that Service's address",
          field: "--publish-service",
          keys: [{ key: named("controller.publishService.enabled"), holds: equals(true) }],
          to: () => false,
          needsKey: true,
        },
        { text: `To keep the argument, bring the Service ${name} back.` },
      ],
    }),
  },
  {
    title: "Longhorn refuses the step between two versions",
    source: "https://github.com/longhorn/longhorn/issues/9569",
    pattern:
      /failed to upgrade since (up|down)grading from v((\d+)\.(\d+)\S*) to v(\S+)(?: for minor version)? is not supported/,
    example: "failed to upgrade since upgrading from v1.4.3 to v1.8.0 for minor version is not supported",
    nearMiss: "Checking if the upgrade path from v1.7.2 to v1.8.0 is supported",
    explain: ([direction, from, major, minor, to]) => ({
      summary: `Longhorn does not go from ${from} to ${to}`,
      steps: [
        {
          text:
            direction === "up"
              ? `It goes up one minor version at a time. Set the version back to ${from}, then to the newest ${major}.${Number(minor) + 1}, and let each step finish. Do not uninstall it: that deletes its volumes.`
              : `Its data is already that of ${from}, and cannot go back. Set the version to ${from} or later. Do not uninstall it: that deletes its volumes.`,
          tool: "editor",
        },
      ],
    }),
  },
  {
    title: "Grafana has two default data sources",
    source: "https://github.com/prometheus-community/helm-charts/issues/2251",
    pattern: /Only one datasource per organization can be marked as default/,
    example: "datasource.yaml config is invalid. Only one datasource per organization can be marked as default",
    nearMiss: "Datasource provisioning error: data source not found",
    explain: () => ({
      summary: "two of its data sources are marked as the default",
      steps: [
        {
          text: "Leave isDefault: true on one only. They come from the values, and from the ConfigMaps of any chart that have this label:",
          command: "kubectl get configmap -A -l grafana_datasource",
        },
        {
          text: "To keep the other one as the default, unmark the chart's own",
          field: "isDefault",
          keys: [{ key: named("sidecar.datasources.isDefaultDatasource"), holds: equals(true) }],
          to: () => false,
          needsKey: true,
        },
      ],
    }),
  },
  {
    title: "Rancher's agent has no CA to check Rancher by",
    source: "https://github.com/rancher/rancher-docs/pull/1378",
    pattern: /Strict CA verification is enabled but|no roots provided; readdirent \/dev\/null/,
    example: "Strict CA verification is enabled but encountered error finding root CA",
    nearMiss: "x509: certificate signed by unknown authority",
    explain: () => ({
      summary: "Rancher's agent-tls-mode is strict, and Rancher publishes no CA",
      steps: [
        {
          text: "This is set in Rancher, for all its clusters. If its certificate is from a public CA, set agent-tls-mode to system-store. If from your own, give Rancher that CA in the Secret tls-ca, with privateCA: true. Then apply this cluster's registration manifest again.",
        },
      ],
    }),
  },
  {
    title: "Rancher's CA is not the one that its agent was given",
    source: "https://github.com/rancher/rancher/issues/23441",
    pattern: /does not match given --ca-checksum|CATTLE_CA_CHECKSUM is set but there is no CA certificate/,
    example:
      "ERROR: The environment variable CATTLE_CA_CHECKSUM is set but there is no CA certificate configured at https://rancher.example.test/v3/settings/cacerts",
    nearMiss: "INFO: Environment: CATTLE_CA_CHECKSUM=3c5745f0 CATTLE_CLUSTER=true",
    explain: () => ({
      summary: "Rancher no longer publishes the CA that this agent was registered with",
      steps: [
        {
          text: "See that Rancher's setting cacerts holds the CA of its certificate, or nothing for a public CA. Then apply this cluster's registration manifest again, which brings CATTLE_CA_CHECKSUM up to date.",
        },
      ],
    }),
  },
  {
    title: "The vSphere driver has no vCenter",
    source: "https://github.com/rancher/rke2/issues/3442",
    pattern: /failed to run the driver.*empty subsection name/,
    example: "failed to run the driver. Err: +8:16: empty subsection name",
    nearMiss: "failed to run the driver. Err: context canceled",
    explain: () => ({
      summary: "its configuration names no vCenter",
      steps: [
        {
          text: "The CSI chart does not share the CPI chart's settings. Give it the vCenter's username, password and datacenters, and its address",
          field: "the Secret vsphere-config-secret",
          keys: [{ key: named("vCenter.host") }],
        },
      ],
    }),
  },
  {
    title: "The AWS provider finds no cluster tag",
    source: "https://github.com/rancher-archives/rke/issues/1350",
    pattern: /AWS cloud failed to find ClusterID|no ClusterID Found/,
    example: 'could not init cloud provider "aws": AWS cloud failed to find ClusterID',
    nearMiss: "AWS cloud filtering on ClusterID: default",
    explain: onNode(
      "the EC2 instance of NODE has no cluster tag",
      "Tag every node's instance, and its launch template, with kubernetes.io/cluster/NAME = owned, under one NAME for the cluster.",
    ),
  },
  {
    title: "NVIDIA's toolkit looks for containerd in the usual place",
    source: "https://github.com/NVIDIA/gpu-operator/issues/406",
    pattern: /dial unix \/runtime\/sock-dir\/containerd\.sock: connect: no such file/,
    example:
      "unable to signal containerd: unable to dial: dial unix /runtime/sock-dir/containerd.sock: connect: no such file or directory",
    nearMiss: "dial unix /runtime/sock-dir/containerd.sock: connect: connection refused",
    explain: (_, { subject }) => ({
      summary: `it does not find the containerd of ${subject.distribution()}`,
      steps: [
        {
          text: `In toolkit.env, set CONTAINERD_SOCKET to /run/k3s/containerd/containerd.sock and CONTAINERD_CONFIG to /var/lib/rancher/${subject.distribution()}/agent/etc/containerd/config.toml.`,
          tool: "editor",
        },
      ],
    }),
  },
  {
    title: "NVIDIA's plugin runs without NVIDIA's runtime",
    source: "https://github.com/NVIDIA/k8s-device-plugin/issues/406",
    pattern: /could not load NVML library|Incompatible strategy detected auto|NVML: ERROR_LIBRARY_NOT_FOUND/,
    example: "Failed to initialize NVML: could not load NVML library.",
    nearMiss: "Fatal: nvml: Not Supported",
    isFinal: true,
    explain: (_, pod) => ({
      summary: "it does not get NVIDIA's driver library from the node",
      steps: [
        !pod.object.spec?.runtimeClassName && {
          text: `${pod.subject.distribution()} does not make NVIDIA's runtime the default, so the pod must ask for it`,
          field: "runtimeClassName",
          keys: [{ key: named("runtimeClassName") }],
          to: () => "nvidia",
        },
        {
          text: `${pod.nodeName} needs the driver and nvidia-container-toolkit, and a restart of ${unitOf(pod)} after they are installed. If it has no GPU, keep the pod off it.`,
          command: "nvidia-smi",
        },
      ],
    }),
  },
];
