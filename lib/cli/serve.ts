import { isLoopback } from "@/lib/cluster/connection";
import { findKubeconfigs } from "@/lib/cluster/kubeconfig";
import { parseServerAddress } from "@/lib/cluster/server-files/address";
import { SnapshotSource } from "@/lib/cluster/snapshot/source";
import type { Target } from "@/lib/inspect/open";
import { Failure } from "@/lib/kube/failure";
import { programAt } from "@/lib/rehearsal/helm";
import { sessionCookie } from "@/lib/server/access";
import { publishSettings, type Settings, settings } from "@/lib/server/settings";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { type AddressInfo, createServer, isIPv6 } from "node:net";
import { resolve } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { print, tell } from "./output";
import { hintAtServerFiles, isOnServer } from "./server-hint";
import { tunnelCommandOf } from "./tunnel";
import { startThreads } from "./threads";

export interface ServeOptions extends Target {
  port?: number;
  host: string;
  allowHost?: string[];
  readOnly?: boolean;
  demo?: boolean;
  inCluster?: boolean;
  caFile: string;
  helm?: string;
  fetchCharts?: boolean;
}

const DEFAULT_PORT = 7447;

function bracketed(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

/** Next would take port 0 for 3000, and print a stack trace for a port that is taken. */
async function claimPort(host: string, port: number | undefined): Promise<number> {
  const probe = createServer().listen(port ?? DEFAULT_PORT, host);
  try {
    await once(probe, "listening");
    return (probe.address() as AddressInfo).port;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE" && port === undefined) return claimPort(host, 0);
    const reason = code === "EADDRINUSE" ? "another program uses that port" : code;
    throw new Failure("unavailable", `Cannot listen on ${bracketed(host)}:${port ?? DEFAULT_PORT}: ${reason}.`, {
      cure: "Choose another with --port or --host.",
    });
  } finally {
    await new Promise((closed) => probe.close(closed));
  }
}

function sourceOf(options: ServeOptions, root: URL): Settings["source"] {
  if (options.inCluster) {
    const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
    if (!host)
      throw new Failure("invalid", "--in-cluster needs KUBERNETES_SERVICE_HOST, which Kubernetes sets in every pod.");
    return { type: "in-cluster", server: `https://${bracketed(host)}:${port}`, caFile: resolve(options.caFile) };
  }
  if (options.snapshot) {
    // A bad file is better reported here than on a page.
    SnapshotSource.open(options.snapshot).close();
    return { type: "snapshot", path: resolve(options.snapshot) };
  }
  const kubeconfigs = options.demo ? [] : findKubeconfigs(options.kubeconfig);
  if (kubeconfigs.length > 0) return { type: "kubeconfig", kubeconfigs, context: options.context };
  if (options.context)
    throw new Failure("not-found", `No kubeconfig was found, so there is no context ${options.context}.`);
  if (options.serverFiles)
    throw new Failure("not-found", "No kubeconfig was found, and a server's files are judged beside its cluster.", {
      cure: "Name one with --kubeconfig, or open a saved cluster with --snapshot.",
    });
  if (!options.demo) tell("No kubeconfig was found, so this shows a demo. Name your cluster's with --kubeconfig.");
  return { type: "demo", path: fileURLToPath(new URL("demo", root)) };
}

/** Next loads the code of routes and pages when it is first asked for, and answers nothing else meanwhile. */
async function loadCode(): Promise<void> {
  const current = settings();
  const [host, headers] = [current.allowedHosts[0], { cookie: sessionCookie(current, new Headers(), current.token) }];
  const ask = async (path: string): Promise<unknown> => {
    const [response] = await once(get(`http://${host}:${current.port}${path}`, { agent: false, headers }), "response");
    return finished((response as IncomingMessage).resume());
  };
  while ((await ask("/healthz").catch(() => false)) === false) await delay(25);
  // Neither reads the cluster.
  for (const path of ["/api/session", "/sign-in"]) await ask(path);
}

/** Starts Next in this process, which holds the settings. */
export type StartServer = (address: { host: string; port: number }, root: URL) => Promise<void>;

const startBuiltServer: StartServer = async ({ host, port }, root) => {
  Object.assign(process.env, { PORT: String(port), HOSTNAME: host });
  // Next's banner gives an address without the token. Its errors go to console.error.
  console.log = () => undefined;
  await import(new URL("dist/server/server.js", root).href);
  await loadCode();
  // Next has named the process after itself.
  process.title = "refloat";
};

export async function runServe(options: ServeOptions, root: URL, startServer = startBuiltServer): Promise<void> {
  const { host, namespace, readOnly = false } = options;
  const source = sourceOf(options, root);
  const servers = options.serverFiles?.map(parseServerAddress);
  if (source.type === "kubeconfig") hintAtServerFiles(options);
  const port = await claimPort(host, options.port);
  const token = process.env.REFLOAT_TOKEN || randomBytes(24).toString("base64url");
  const isWildcard = host === "0.0.0.0" || host === "::";
  const localHost = isWildcard ? "127.0.0.1" : host;
  publishSettings({
    source,
    namespace,
    servers,
    readOnly,
    // Next changes the working directory.
    helm: options.helm && programAt(options.helm),
    fetchCharts: options.fetchCharts,
    token,
    port,
    allowedHosts: [bracketed(localHost), ...(options.allowHost ?? [])],
  });
  startThreads(root);
  // Credential plugins inherit the environment.
  delete process.env.REFLOAT_TOKEN;

  Object.assign(process.env, { NEXT_MANUAL_SIG_HANDLE: "true", NEXT_TELEMETRY_DISABLED: "1" });
  // On a large machine, V8 would let garbage grow to several times the cache before collecting it.
  setFlagsFromString("--heap-growing-percent=25");
  // An open event stream would otherwise hold the server up.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));
  await startServer({ host, port }, root);

  const address = `http://${bracketed(localHost)}:${port}/`;
  print(`Refloat is at ${source.type === "in-cluster" ? address : `${address}?token=${encodeURIComponent(token)}`}`);
  const tunnel = isLoopback(host) && tunnelCommandOf({ host: bracketed(host), port, isOnServer: isOnServer() });
  if (tunnel) tell(`To open that from your own machine, first run there: ${tunnel}`);
  if (!isLoopback(host) && source.type !== "in-cluster")
    tell(
      "It listens beyond this machine without TLS. Prefer an SSH tunnel; otherwise name the address with --allow-host.",
    );
}
