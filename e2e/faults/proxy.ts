import { createServer as createPlainServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, createServer, request as send } from "node:https";
import { connect, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import type { ControlPlane } from "@/e2e/sandbox";
import { listen, LOOPBACK } from "@/e2e/sandbox/support/ports";
import { MINUTE, SECOND } from "@/lib/kube/time";

export interface Exchange {
  method: string;
  /** May be changed before it is forwarded. */
  url: URL;
  token?: string;
  at: number;
  isWatch: boolean;
  isOpen: boolean;
  response: ServerResponse;
  /** Sends it on to the API server, and gives the answer without passing it back. */
  forward(): Promise<IncomingMessage>;
  /** Answers in the API server's place. */
  refuse(status: number, headers?: Record<string, string>): true;
}

/** Gives true if it has dealt with the request. Otherwise the request passes. */
export type Fault = (exchange: Exchange) => unknown;

export interface FaultProxy {
  server: string;
  kubeconfig: string;
  seen: Exchange[];
  fault?: Fault;
  watches(): Exchange[];
  /** Sets the cluster's clock ahead to the start of a minute, for a test that counts. Evidence is renewed on the minute. */
  startMinute(): void;
  /** What is open now stays open, and never carries another byte. */
  freeze(): void;
  /** Resets every connection. */
  cut(): void;
  close(): Promise<void>;
}

/** Stands between Refloat and the API server, on loopback. */
export async function startFaultProxy(plane: ControlPlane): Promise<FaultProxy> {
  const agent = new Agent({ ca: plane.caPem, keepAlive: true });
  const sockets = new Set<Socket>();
  const frozen = new WeakSet<Socket>();
  let clockOffset = 0;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", headers, socket } = request;
    const body = await buffer(request);
    // Only the path and query are taken from the request, so nothing but the API server is ever called.
    const url = new URL(plane.server + request.url);
    const exchange: Exchange = {
      method,
      url,
      token: headers.authorization?.replace("Bearer ", ""),
      at: Date.now(),
      isWatch: url.searchParams.has("watch"),
      isOpen: true,
      response,
      forward: () =>
        new Promise((resolve, reject) => {
          const options = { method, agent, headers: { ...headers, host: url.host } };
          send(url, options, resolve).on("error", reject).end(body);
        }),
      refuse(status, extra) {
        response.writeHead(status, { "content-type": "application/json", ...extra });
        response.end(JSON.stringify({ kind: "Status", code: status, message: `refused with ${status}` }));
        return true;
      },
    };
    response.on("close", () => (exchange.isOpen = false));
    proxy.seen.push(exchange);
    if (frozen.has(socket) || (await proxy.fault?.(exchange)) === true) return;
    const answer = await exchange.forward();
    if (!exchange.isOpen) return void answer.destroy();
    response.on("close", () => answer.destroy());
    answer.headers.date = new Date(Date.now() + clockOffset).toUTCString();
    if (!frozen.has(socket)) response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    for await (const chunk of answer) if (!frozen.has(socket) && !response.writableEnded) response.write(chunk);
    if (!frozen.has(socket)) response.end();
  }

  const server = createServer({ cert: plane.certPem, key: plane.keyPem }, (request, response) => {
    handle(request, response).catch(() => frozen.has(request.socket) || response.writableEnded || response.destroy());
  });
  server.on("secureConnection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const listener = await listen(server);
  const address = `https://${LOOPBACK}:${listener.port}`;
  const proxy: FaultProxy = {
    server: address,
    kubeconfig: plane.writeKubeconfig({ server: address }),
    seen: [],
    watches: () => proxy.seen.filter(({ isWatch, isOpen }) => isWatch && isOpen),
    startMinute() {
      // Refloat ignores an offset of a few seconds, and the header has only whole ones.
      const [least, intoMinute] = [10 * SECOND, 2 * SECOND];
      clockOffset = Math.ceil((Date.now() + least) / MINUTE) * MINUTE + intoMinute - Date.now();
    },
    freeze: () => sockets.forEach((socket) => frozen.add(socket)),
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close: () => listener.close().then(() => agent.destroy()),
  };
  return proxy;
}

export interface Tunnel {
  url: string;
  /** The `host:port` of each CONNECT. */
  asked: string[];
  close(): Promise<void>;
}

/** An HTTP proxy that leads to the API server, whatever name it is asked for. */
export async function startTunnel(plane: ControlPlane): Promise<Tunnel> {
  const asked: string[] = [];
  const server = createPlainServer().on("connect", (request, client) => {
    asked.push(request.url ?? "");
    const upstream = connect(Number(new URL(plane.server).port), LOOPBACK, () => {
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    upstream.on("error", () => client.destroy());
    client.on("error", () => undefined).on("close", () => upstream.destroy());
  });
  const { port, close } = await listen(server);
  return { url: `http://${LOOPBACK}:${port}`, asked, close };
}
