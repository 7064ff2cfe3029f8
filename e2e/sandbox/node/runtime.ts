import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { ControlPlane } from "../control-plane";
import { LOOPBACK } from "../support/ports";
import type { Container, Pod } from "../types";
import type { Env, StaticFiles } from "./chart-source";
import { resolveOnHost, type Resolver } from "./cluster-dns";
import { dialFailure } from "./egress";
import { parseImage } from "./images";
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
  const turns = new Map<string, Promise<unknown>>();

  return async (run) => {
    const { pod, container, log } = run;
    if (parseImage(container.image)?.tag === "arm64") {
      log.write(`exec ${container.command?.[0] ?? "/usr/bin/entry"}: exec format error\n`);
      return { exitCode: 255 };
    }
    const chart = pod.metadata.labels?.["helmcharts.helm.cattle.io/chart"];
    if (!chart) return pretend(run);

    // Pods start far sooner here than on a real node, so a chart's next pod waits for the Helm of its last one.
    const key = `${pod.metadata.namespace}/${chart}`;
    const start = (): Promise<Exit> => runHelm(options, run);
    const turn = (turns.get(key) ?? Promise.resolve()).then(start, start);
    turns.set(key, turn);
    return turn;
  };
}

async function pretend({ pod, container, log, terminate }: Run): Promise<Exit> {
  const script = [...(container.command ?? []), ...(container.args ?? [])].join(" ");
  const echoed = [...script.matchAll(/\becho ["']?([^;"'\n]*)/g)].map(([, line]) => line);
  log.write(`${echoed.join("\n") || `${container.name} started`}\n`);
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
    KUBECONFIG: plane.kubeconfig,
    HELM_NAMESPACE: pod.metadata.namespace ?? "",
    HELM_DRIVER: env.HELM_DRIVER ?? "secret",
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
  };
  const helm = plane.programs.helm;
  const shell = createShell({ root, helm, helmName: helmName(image), env: helmEnv, log, signal: kill });
  const dial = (url: string): Promise<string | undefined> =>
    pod.spec.hostNetwork
      ? dialFailure(url, resolveOnHost, "127.0.0.53")
      : dialFailure(url, resolveInCluster, "10.43.0.10");

  writeFiles(root, files);
  try {
    const input = { api: plane.api, shell, env, files, image, args, staticFiles, dialFailure: dial };
    const exitCode = await runInstallScript(input);
    if (exitCode === 0) shell.trace("exit");
    return { exitCode, message: shell.terminationMessage() || undefined };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
