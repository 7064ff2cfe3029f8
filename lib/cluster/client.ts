import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { Failure, isFailure } from "@/lib/kube/failure";
import type { ApiResource } from "@/lib/kube/kinds";
import { SECOND } from "@/lib/kube/time";
import { type Access, Connection, type Endpoint, isLoopback } from "./connection";
import { failureOfNetwork, failureOfStatus } from "./errors";
import { inOwnTurn } from "./turns";

export interface ApiRequest {
  method?: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  accept?: string;
  /** Sent as JSON, unless it is a Buffer. */
  body?: object;
  contentType?: string;
  signal?: AbortSignal;
  /** How long the server may stay silent, before or during its answer. */
  timeoutMs?: number;
  /** Once the answer has begun, it may pause for any length of time. */
  isEndless?: boolean;
}

const DEFAULT_TIMEOUT = 30 * SECOND;
const CLOCK_TOLERANCE = 5 * SECOND;
const LONG_ANSWER_BYTES = 64 * 2 ** 10;
const MAX_THROTTLED_TRIES = 5;
const MAX_RETRY_AFTER = 30 * SECOND;

/** Names come from cluster data and from users, so none may change which path is called. */
function pathSegment(name: string): string {
  if (name === "" || name === "." || name === "..") throw new Failure("invalid", `"${name}" is not a valid name.`);
  return encodeURIComponent(name);
}

export function apiRoot(apiVersion: string): string {
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion.split("/").map(pathSegment).join("/")}`;
}

export function apiPath({ apiVersion, plural, namespaced }: ApiResource, namespace?: string, name?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${pathSegment(namespace)}` : "";
  return `${apiRoot(apiVersion)}${scope}/${plural}${name === undefined ? "" : `/${pathSegment(name)}`}`;
}

async function readAll(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export function parseAnswer<Result>({ buffer, byteOffset, length }: Uint8Array): Result {
  try {
    return JSON.parse(Buffer.from(buffer, byteOffset, length).toString()) as Result;
  } catch {
    throw new Failure(
      "unavailable",
      "The server's answer is not JSON. Is the address that of a Kubernetes API server?",
    );
  }
}

/** Sends plain JSON requests. The library's typed clients drop unknown fields and cannot stream safely. */
export class KubeClient {
  readonly connection: Connection;
  /** When the server last sent anything. */
  heardAt = 0;
  /** How far the API server's clock is ahead of this machine's. */
  clockOffset = 0;

  constructor(access: Access) {
    this.connection = new Connection(access);
  }

  async json<Result>(request: ApiRequest): Promise<Result> {
    const bytes = await this.bytes(request);
    return bytes.length > LONG_ANSWER_BYTES ? inOwnTurn(() => parseAnswer(bytes)) : parseAnswer(bytes);
  }

  bytes(request: ApiRequest): Promise<Buffer> {
    return readAll(this.stream(request));
  }

  /** Yields the body as it arrives. `onOpen` is called once the server has accepted the request. */
  async *stream(request: ApiRequest, onOpen?: () => void): AsyncGenerator<Buffer> {
    let endpoint = await this.endpoint();
    try {
      for (let tries = 1; ; tries++) {
        const response = await send(endpoint, request);
        const body =
          response.headers["content-encoding"] === "gzip"
            ? pipeline(response, createGunzip(), () => undefined)
            : response;
        const status = response.statusCode ?? 0;
        if (status < 300) {
          this.setClock(response.headers.date);
          onOpen?.();
          for await (const chunk of body as AsyncIterable<Buffer>) {
            this.heardAt = Date.now();
            yield chunk;
          }
          return;
        }
        const text = (await readAll(body)).toString();
        // After a 401 or 429 the server has done nothing, so even a write is safe to send again.
        if (status === 401 && tries === 1) {
          this.connection.reject(endpoint);
          endpoint = await this.endpoint();
        } else if (status === 429 && tries < MAX_THROTTLED_TRIES) {
          const wait = (Number(response.headers["retry-after"]) || 1) * SECOND;
          await delay(Math.min(wait, MAX_RETRY_AFTER), undefined, { signal: request.signal });
        } else throw failureOfStatus(status, text, endpoint);
      }
    } catch (error) {
      throw failureOfNetwork(error, endpoint);
    }
  }

  /** The header has whole seconds and was a while on its way, so a small difference means nothing. */
  private setClock(date: string | undefined): void {
    const offset = Date.parse(date ?? "") + SECOND / 2 - Date.now();
    if (Math.abs(offset - this.clockOffset) > CLOCK_TOLERANCE) this.clockOffset = offset;
  }

  /** A kubeconfig that is missing or locked must not pass for the server's word that an object is. */
  private endpoint(): Promise<Endpoint> {
    return this.connection.endpoint().catch((error: unknown) => {
      throw isFailure(error) ? new Failure("unauthorized", error.message, error.advice) : error;
    });
  }
}

function send(endpoint: Endpoint, request: ApiRequest): Promise<IncomingMessage> {
  const { server, agent, headers, auth } = endpoint;
  const { method = "GET", body, signal, timeoutMs = DEFAULT_TIMEOUT } = request;
  const url = new URL(server.origin + server.pathname.replace(/\/$/, "") + request.path);
  for (const [key, value] of Object.entries(request.query ?? {}))
    if (value !== undefined) url.searchParams.set(key, String(value));
  const payload = Buffer.isBuffer(body) ? body : body && JSON.stringify(body);

  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === "http:" ? http : https).request(url, {
      method,
      agent,
      ...(url.protocol === "https:" && { secureContext: endpoint.secureContext() }),
      auth,
      signal,
      headers: {
        ...headers,
        "User-Agent": "refloat",
        Accept: request.accept ?? "application/json, */*",
        ...(!isLoopback(url.hostname) && { "Accept-Encoding": "gzip" }),
        ...(payload && {
          "Content-Type":
            request.contentType ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json"),
          "Content-Length": Buffer.byteLength(payload),
        }),
      },
    });
    let incoming: IncomingMessage | undefined;
    const giveUp = (): void => {
      const error = Object.assign(new Error("timed out"), { code: "ETIMEDOUT" });
      reject(error);
      (incoming ?? outgoing).destroy(error);
      // Whatever silenced this socket has most likely silenced the idle ones too.
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
    };
    // The socket's own timeout starts only once it is connected.
    const connecting = setTimeout(giveUp, timeoutMs).unref();
    outgoing.setTimeout(request.isEndless ? 0 : timeoutMs, giveUp);
    outgoing.on("response", (response) => {
      clearTimeout(connecting);
      resolve((incoming = response));
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) => {
      clearTimeout(connecting);
      // The server may close an idle socket just as we reuse it.
      const isStaleSocket = !incoming && outgoing.reusedSocket && error.code === "ECONNRESET" && method === "GET";
      if (isStaleSocket) resolve(send(endpoint, request));
      else reject(error);
    });
    outgoing.end(payload);
  });
}
