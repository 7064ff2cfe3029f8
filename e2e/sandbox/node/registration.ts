import type { Api } from "../api";
import { NODE_NAME, paths, timestamp } from "../support/objects";
import { LOOPBACK } from "../support/ports";
import type { Distribution, JsonObject, Metadata } from "../types";

export const CNI_MESSAGE =
  "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
  "message:Network plugin returns error: cni plugin not initialized";

export const NODE_PATH = `${paths.nodes}/${NODE_NAME}`;
const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

function condition(type: string, holds: boolean, reason: string, message: string): JsonObject {
  const now = timestamp();
  return { type, status: holds ? "True" : "False", reason, message, lastHeartbeatTime: now, lastTransitionTime: now };
}

function readyCondition(ready: boolean): JsonObject {
  return ready
    ? condition("Ready", true, "KubeletReady", "kubelet is posting ready status")
    : condition("Ready", false, "KubeletNotReady", CNI_MESSAGE);
}

/** Creates the Node and its Lease. The real controller manager keeps the not-ready taint in step with `ready`. */
export async function registerNode(api: Api, distribution: Distribution, port: number, ready: boolean): Promise<void> {
  const resources = { cpu: "8", memory: "16Gi", "ephemeral-storage": "100Gi", pods: "250" };
  const isK3s = distribution === "k3s";
  await api.create(paths.nodes, {
    metadata: {
      name: NODE_NAME,
      labels: {
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": NODE_NAME,
        "kubernetes.io/os": "linux",
        "node-role.kubernetes.io/control-plane": "true",
        "node-role.kubernetes.io/etcd": "true",
      },
      annotations: {
        [`${distribution}.io/node-args`]: JSON.stringify([
          "server",
          "--token",
          "********",
          "--kubelet-arg",
          "max-pods=250",
        ]),
        [`${distribution}.io/node-env`]: "{}",
      },
    },
    status: {
      addresses: [
        { type: "InternalIP", address: LOOPBACK },
        { type: "Hostname", address: NODE_NAME },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      capacity: resources,
      allocatable: resources,
      nodeInfo: {
        architecture: "amd64",
        operatingSystem: "linux",
        containerRuntimeVersion: "containerd://2.1.5-k3s1",
        kubeletVersion: `v1.34.3+${isK3s ? "k3s1" : "rke2r1"}`,
      },
      conditions: [
        condition("MemoryPressure", false, "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
        condition("DiskPressure", false, "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
        condition("PIDPressure", false, "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
        readyCondition(ready),
      ],
    },
  });
  const spec = { holderIdentity: NODE_NAME, leaseDurationSeconds: 40, renewTime: microTime() };
  await api.create(LEASES, { metadata: { name: NODE_NAME }, spec });
}

/** A second Node that reports no network and runs nothing, for as long as this process lives. */
export async function joinAgentWithoutNetwork(api: Api, name: string): Promise<void> {
  const server = await api.get<{ metadata: Metadata; status: JsonObject }>(NODE_PATH);
  const labels = { "kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" };
  await api.create(paths.nodes, {
    metadata: { name, labels, annotations: { "k3s.io/node-args": JSON.stringify(["agent"]) } },
    status: {
      ...server?.status,
      addresses: [{ type: "Hostname", address: name }],
      conditions: [readyCondition(false)],
    },
  });
  await api.create(LEASES, {
    metadata: { name },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microTime() },
  });
  setInterval(() => renewLease(api, name).catch(() => undefined), 10_000).unref();
}

export async function reportReady(api: Api, ready: boolean): Promise<void> {
  const status = { conditions: [readyCondition(ready)] };
  await api.patch(NODE_PATH, { status }, { subresource: "status", strategic: true });
}

export async function renewLease(api: Api, name = NODE_NAME): Promise<void> {
  await api.patch(`${LEASES}/${name}`, { spec: { renewTime: microTime() } });
}

function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}
