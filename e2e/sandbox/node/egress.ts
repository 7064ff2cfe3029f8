import { createServer, request as forward } from "node:http";
import { connect } from "node:net";
import { listen, type Listener } from "../support/ports";
import { report } from "../support/report";
import { isLoopback, type Resolver } from "./cluster-dns";

/**
 * The proxy through which Helm reaches every host that is not loopback. Helm thus never looks a name up itself,
 * yet still checks certificates against that name. Only loopback addresses lie behind it.
 */
export function startEgressProxy(resolve: Resolver): Promise<Listener> {
  async function route(target: string): Promise<{ host: string; port: number; path: string } | undefined> {
    if (!URL.canParse(target)) return undefined;
    const { hostname, port, pathname, search } = new URL(target);
    const host = await resolve(hostname).catch((error: unknown) => report("cluster DNS", error));
    return host && isLoopback(host) ? { host, port: Number(port || 80), path: pathname + search } : undefined;
  }

  const server = createServer(async (request, response) => {
    const target = await route(request.url ?? "");
    if (!target) return void response.writeHead(502).end();
    const upstream = forward({ ...target, method: request.method, headers: request.headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(upstream.on("error", () => response.destroy()));
  });

  server.on("connect", async (request, client) => {
    client.on("error", () => client.destroy());
    const target = await route(`http://${request.url}`);
    if (!target) return void client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    const upstream = connect(target.port, target.host, () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    upstream.on("error", () => client.destroy());
    client.on("close", () => upstream.destroy());
  });

  return listen(server);
}

/** Go's words for why a pod cannot connect to the host of `url`, or nothing if that host is on loopback. */
export async function dialFailure(url: string, resolve: Resolver, nameserver: string): Promise<string | undefined> {
  if (!URL.canParse(url)) return undefined;
  const { protocol, hostname, port } = new URL(url);
  const address = await resolve(hostname);
  if (!address) return `dial tcp: lookup ${hostname} on ${nameserver}:53: no such host`;
  return isLoopback(address)
    ? undefined
    : `dial tcp ${address}:${port || (protocol === "http:" ? 80 : 443)}: i/o timeout`;
}
