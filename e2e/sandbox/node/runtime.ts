import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ignoreStatus } from "../api";
import type { ControlPlane } from "../control-plane";
import { renderKubeconfig } from "../kubeconfig";
import { paths } from "../support/objects";
import { LOOPBACK } from "../support/ports";
import type { Container, Pod } from "../types";
import type { Env, StaticFiles } from "./chart-source";
import { resolveOnHost, type Resolver } from "./cluster-dns";
import { dialFailure } from "./egress";
import { isAtLeast, parseImage } from "./images";
import { helmName, runInstallScript } from "./install-script";
import type { Log } from "./logs";
import { writeFiles, type Files } from "./mounts";
import { createShell } from "./shell";

export interface Exit {
  exitCode: number;
  message?: string;
}

export interface Run {
  pod: Pod;
  container: Container;
  files: Files;
  log: Log;
  /** The pod was deleted. The install script takes no notice. */
  terminate: AbortSignal;
  /** Its grace period is over. */
  kill: AbortSignal;
}

export interface RuntimeOptions {
  plane: ControlPlane;
  staticFiles: StaticFiles;
  resolveInCluster: Resolver;
  proxyPort: number;
}

export type Runtime = (run: Run) => Promise<Exit>;

/** Runs a pod's first container to its end: Helm for real, anything else as make-believe. */
export function createRuntime(options: RuntimeOptions): Runtime {
  return async (run) => {
    const { pod, container, log } = run;
    if (parseImage(container.image)?.tag === "arm64") {
      log.write(`exec ${container.command?.[0] ?? "/usr/bin/entry"}: exec format error\n`);
      return { exitCode: 255 };
    }
    return pod.metadata.labels?.["helmcharts.helm.cattle.io/chart"] ? runHelm(options, run) : pretend(run);
  };
}

async function pretend({ pod, container, log, terminate }: Run): Promise<Exit> {
  const script = [...(container.command ?? []), ...(container.args ?? [])].join(" ");
  const echoed = [...script.matchAll(/\becho ["']?([^;"'\n]*)/g)].map(([, line]) => line);
  log.write(`${echoed.join("\n") || `${container.name} started`}\n`);
  const seconds = Number(/\bsleep (\d+)\b/.exec(script)?.[1] ?? 0);
  await sleep(seconds * 1000, undefined, { signal: terminate }).catch(() => undefined);
  if (/\bexit 1\b/.test(script)) return { exitCode: 1 };
  if (pod.spec.restartPolicy === "Always" && !terminate.aborted) await once(terminate, "abort");
  return { exitCode: 0 };
}

async function runHelm(options: RuntimeOptions, { pod, container, files, log, kill }: Run): Promise<Exit> {
  const { plane, staticFiles, resolveInCluster, proxyPort } = options;
  const { image, args = [] } = container;
  const env: Env = Object.fromEntries((container.env ?? []).map(({ name, value }) => [name, value]));
  const root = join(plane.dir, "pods", pod.metadata.uid ?? "");
  const proxy = `http://${LOOPBACK}:${proxyPort}`;
  const helmEnv = {
    HOME: join(root, "home/klipper-helm"),
    DOCKER_CONFIG: join(root, "home/klipper-helm/.docker"),
    KUBECONFIG: join(root, "kubeconfig"),
    HELM_NAMESPACE: pod.metadata.namespace ?? "",
    HELM_DRIVER: env.HELM_DRIVER ?? "secret",
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
  };
  // Images before v0.11 hold Helm 3.
  const helm = isAtLeast(image, 11) ? plane.programs.helm : plane.programs.helm3;
  const shell = createShell({ root, helm, helmName: helmName(image), env: helmEnv, log, signal: kill });
  const dial = (url: string): Promise<string | undefined> =>
    pod.spec.hostNetwork
      ? dialFailure(url, resolveOnHost, "127.0.0.53")
      : dialFailure(url, resolveInCluster, "10.43.0.10");

  // Helm acts as the pod's account, and so is cut off when that is deleted.
  const account = paths.serviceAccounts(pod.metadata.namespace, pod.spec.serviceAccountName);
  const grant = await plane.api.create<{ status: { token: string } }>(`${account}/token`, {}).catch(ignoreStatus(404));
  const kubeconfig = renderKubeconfig(plane.caPem, { server: plane.server, token: grant?.status.token ?? "revoked" });
  writeFiles(root, files);
  writeFileSync(helmEnv.KUBECONFIG, kubeconfig, { mode: 0o600 });
  try {
    const input = { api: plane.api, shell, env, files, image, args, staticFiles, dialFailure: dial };
    const exitCode = await runInstallScript(input);
    if (exitCode === 0) shell.trace("exit");
    return { exitCode, message: shell.terminationMessage() || undefined };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
