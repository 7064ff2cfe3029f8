import { X509Certificate } from "node:crypto";
import type { Agent, OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { createSecureContext, type SecureContext } from "node:tls";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { getProxyForUrl } from "proxy-from-env";
import { once } from "@/lib/kube/collections";
import { Failure, isFailure, messageOf } from "@/lib/kube/failure";
import { listOf } from "@/lib/kube/text";
import { MINUTE, SECOND } from "@/lib/kube/time";
import { maskText } from "@/lib/redact/text";
import { loadKubeconfig, stampOf } from "./kubeconfig";
import { impersonationHeadersOf, informPlugin } from "./kubectl-parity";
import { systemRoots } from "./system-roots";

/** Where a cluster is, and as whom to call it. */
export type Access = { kubeconfigs: string[]; context: string } | { server: string; caFile?: string; token: string };

export interface Endpoint {
  server: URL;
  /** The address, and the authority that vouches for it. */
  identity: string;
  agent: Agent;
  /** Node would otherwise parse the certificates again for each socket. */
  secureContext(): SecureContext;
  headers: OutgoingHttpHeaders;
  auth?: string | null;
  /** The context's own namespace. */
  namespace?: string;
  /** When the client certificate ran out, if it has. */
  certificateExpiredOn?: string;
}

const REFRESH_INTERVAL = MINUTE;
const PLUGIN_TIMEOUT = 30 * SECOND;
const roots = once(systemRoots);

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)$/.test(hostname);
}

/** Turns a kubeconfig into a kept-alive agent and headers, and follows the file when it is rewritten. */
export class Connection {
  private config?: { value: KubeConfig; stamp: string };
  private current?: { endpoint: Promise<Endpoint>; madeAt: number; made?: Endpoint };
  private transport?: { agent: Agent; identity: string };

  constructor(private readonly access: Access) {}

  endpoint(): Promise<Endpoint> {
    const stamp = "kubeconfigs" in this.access ? stampOf(this.access.kubeconfigs) : "";
    if (this.config && this.config.stamp !== stamp) this.forgetCredentials();
    if (!this.current || Date.now() - this.current.madeAt > REFRESH_INTERVAL) {
      const current: Connection["current"] = (this.current = { endpoint: this.connect(stamp), madeAt: Date.now() });
      current.endpoint.then(
        (made) => (current.made = made),
        () => this.current === current && this.forgetCredentials(),
      );
    }
    return this.current.endpoint;
  }

  /** The server refused these credentials. Of many requests that learn so at once, only the first renews them. */
  reject(endpoint: Endpoint): void {
    if (this.current?.made === endpoint) this.forgetCredentials();
  }

  /** The next request reads the kubeconfig again, and runs its credential plugin again. */
  forgetCredentials(): void {
    this.config = this.current = undefined;
  }

  /** Ends every open request. */
  dropSockets(): void {
    this.transport?.agent.destroy();
  }

  private async connect(stamp: string): Promise<Endpoint> {
    const config = (this.config ??= { value: this.load(), stamp }).value;
    const options: RequestOptions = { headers: impersonationHeadersOf(config) };
    await authenticate(config, options);
    const cluster = config.getCurrentCluster();
    const identity = JSON.stringify([cluster, String(options.ca), String(options.cert)]);
    if (this.transport?.identity !== identity) {
      // Watches must not stay on one cluster while writes go to another.
      this.dropSockets();
      this.transport = { agent: Object.assign(options.agent as Agent, { keepAlive: true }), identity };
    }
    const headers = options.headers as OutgoingHttpHeaders;
    // A token file usually ends in a newline.
    if (typeof headers.Authorization === "string") headers.Authorization = headers.Authorization.trim();
    return {
      server: new URL(cluster?.server ?? ""),
      identity: JSON.stringify([cluster?.server, String(options.ca)]),
      agent: this.transport.agent,
      secureContext: once(() =>
        createSecureContext({ ca: options.ca ?? roots(), cert: options.cert, key: options.key }),
      ),
      headers,
      auth: options.auth,
      namespace: config.getContextObject(config.currentContext)?.namespace,
      certificateExpiredOn: expiryOf(options.cert),
    };
  }

  private load(): KubeConfig {
    const config = "kubeconfigs" in this.access ? selectContext(this.access) : tokenConfig(this.access);
    const cluster = config.getCurrentCluster();
    if (!cluster || !URL.canParse(cluster.server)) {
      throw new Failure(
        "invalid",
        `The context ${config.currentContext} names no cluster with a valid server address.`,
      );
    }
    // The library ignores the environment. As in kubectl, loopback is never proxied by it.
    if (!cluster.proxyUrl && !isLoopback(new URL(cluster.server).hostname)) {
      Object.assign(cluster, { proxyUrl: getProxyForUrl(cluster.server) || undefined });
    }
    // Without a user the library also skips the cluster's CA.
    if (!config.getCurrentUser()) config.addUser({ name: config.getContextObject(config.currentContext)?.user ?? "" });
    return config;
  }
}

function selectContext({ kubeconfigs, context }: Extract<Access, { context: string }>): KubeConfig {
  const config = loadKubeconfig(kubeconfigs);
  if (!config.getContextObject(context)) {
    throw new Failure("not-found", `The kubeconfig has no context named ${context}.`, {
      cure: `It has ${listOf(
        config.contexts.map(({ name }) => name),
        8,
      )}.`,
    });
  }
  config.setCurrentContext(context);
  return config;
}

function tokenConfig({ server, caFile, token }: Extract<Access, { token: string }>): KubeConfig {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: "cluster", server, caFile, skipTLSVerify: false }, { name: "user", token });
  return config;
}

async function authenticate(config: KubeConfig, options: RequestOptions): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("it did not answer")), PLUGIN_TIMEOUT).unref();
  });
  try {
    informPlugin(config);
    await Promise.race([config.applyToHTTPSOptions(options), timeout]);
  } catch (error) {
    if (isFailure(error)) throw error;
    const plugin: unknown = config.getCurrentUser()?.exec?.command;
    // A parse error would quote the plugin's output, which may be a token.
    const reason = error instanceof SyntaxError ? "its output is not JSON" : maskText(messageOf(error).trim());
    throw new Failure(
      "unauthorized",
      plugin
        ? `The credential plugin ${String(plugin)} failed: ${reason}`
        : `The kubeconfig's credentials cannot be used: ${reason}`,
      { cure: "Check that kubectl works with this kubeconfig.", command: "kubectl version" },
    );
  } finally {
    clearTimeout(timer);
  }
}

function expiryOf(certificate: RequestOptions["cert"]): string | undefined {
  try {
    const validTo = new Date(new X509Certificate(String(certificate)).validTo);
    return validTo.getTime() < Date.now() ? validTo.toISOString().slice(0, 10) : undefined;
  } catch {
    return undefined;
  }
}
