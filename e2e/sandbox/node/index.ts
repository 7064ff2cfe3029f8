import type { ControlPlane } from "../control-plane";
import { createRecorder } from "../support/events";
import { keyOf, NODE_NAME, paths } from "../support/objects";
import { createQueue } from "../support/queue";
import { report } from "../support/report";
import { waitFor } from "../support/wait";
import { watch } from "../support/watch";
import type { ClusterNode, Distribution, Pod } from "../types";
import type { StaticFiles } from "./chart-source";
import { createClusterResolver } from "./cluster-dns";
import { startEgressProxy } from "./egress";
import { startKubeletServer } from "./kubelet-server";
import { Log } from "./logs";
import { PodWorker, type Host } from "./pod-worker";
import { NODE_PATH, registerNode, renewLease, reportReady } from "./registration";
import { createRuntime } from "./runtime";

export type Network = "built-in" | "needs-cni";

export interface NodeOptions {
  distribution: Distribution;
  network: Network;
  staticFiles: StaticFiles;
}

export interface SandboxNode {
  name: string;
  /** Makes docker.io unreachable for pods that have not pulled yet. Those that wait go on when it is lifted. */
  setAirGapped(airGapped: boolean): void;
  /** From now on no back-off ends, so a crashed container keeps its state and its log. */
  holdRestarts(): void;
  /** Serves `text` as the pod's current log from now on. */
  setLog(namespace: string, pod: string, text: string): void;
  /** Leaves new log requests unanswered. */
  setLogsHanging(hanging: boolean): void;
  stop(): Promise<void>;
}

const LEASE_INTERVAL_MS = 10_000;

export async function startNode(plane: ControlPlane, options: NodeOptions): Promise<SandboxNode> {
  const { distribution, network, staticFiles } = options;
  const api = plane.api.as("kubelet");
  const stopping = new AbortController();
  const { signal } = stopping;
  const workers = new Map<string, PodWorker>();
  const cniPods = new Set<string>();
  const hasNetwork = (): boolean => network === "built-in" || cniPods.size > 0;
  let airGapped = false;
  let hanging = false;
  let holding = false;
  let podCount = 0;

  const resolveInCluster = createClusterResolver(api, distribution);
  const proxy = await startEgressProxy(resolveInCluster);
  const kubelet = await startKubeletServer(plane.certPem, plane.keyPem, {
    find: (key) => workers.get(key)?.logs,
    isHanging: () => hanging,
  });
  const host: Host = {
    api,
    signal,
    hasNetwork,
    record: createRecorder(api, "kubelet"),
    runtime: createRuntime({ plane, staticFiles, resolveInCluster, proxyPort: proxy.port }),
    nextPodIP: () => `10.42.${Math.floor(podCount / 250) % 256}.${(podCount++ % 250) + 2}`,
    isAirGapped: () => airGapped,
    holdsRestarts: () => holding,
  };
  const readiness = createQueue("node", signal, () => reportReady(api, hasNetwork()));
  const leaseTimer = setInterval(() => {
    renewLease(api).catch((error: unknown) => report("lease", error));
  }, LEASE_INTERVAL_MS).unref();

  function onPod(pod: Pod, gone: boolean): void {
    const key = keyOf(pod);
    const hadNetwork = hasNetwork();
    if (!gone && providesNetwork(pod)) cniPods.add(key);
    else cniPods.delete(key);
    if (hasNetwork() !== hadNetwork) readiness.add(NODE_NAME);

    if (gone) {
      workers.get(key)?.kill();
      workers.delete(key);
      return;
    }
    const worker = workers.get(key) ?? new PodWorker(host, pod);
    workers.set(key, worker);
    const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
    if (deletionTimestamp) worker.terminate(deletionGracePeriodSeconds).catch((error: unknown) => report(key, error));
  }

  async function stop(): Promise<void> {
    stopping.abort();
    clearInterval(leaseTimer);
    for (const worker of workers.values()) worker.kill();
    await Promise.all([...[...workers.values()].map(({ done }) => done), proxy.close(), kubelet.close()]);
  }

  try {
    await registerNode(api, distribution, kubelet.port, hasNetwork());
    watch(api, `${paths.pods()}?fieldSelector=spec.nodeName%3D${NODE_NAME}`, signal, onPod);
    // Every Node is born tainted, and it takes the controller manager to lift that.
    if (hasNetwork()) {
      await waitFor("the node to lose its taint", async () => !(await api.get<ClusterNode>(NODE_PATH))?.spec?.taints);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    name: NODE_NAME,
    holdRestarts: () => void (holding = true),
    setAirGapped: (value) => void (airGapped = value),
    setLogsHanging: (value) => void (hanging = value),
    setLog(namespace, pod, text) {
      const logs = workers.get(`${namespace}/${pod}`)?.logs;
      if (!logs) throw new Error(`Pod ${namespace}/${pod} is not on ${NODE_NAME}`);
      logs.replacement = new Log();
      logs.replacement.write(text);
      logs.replacement.end();
    },
    stop,
  };
}

function providesNetwork({ metadata, spec, status }: Pod): boolean {
  const isDaemon = metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");
  const writesCniConfig = spec.volumes?.some(({ hostPath }) => hostPath?.path === "/etc/cni/net.d");
  return Boolean(isDaemon && writesCniConfig) && status?.phase === "Running";
}
