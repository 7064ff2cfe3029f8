import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import type { JsonObject, KubeObject } from "./types";

/** The API server said no, or, with status 0, could not be reached. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface PatchOptions {
  subresource?: string;
  /** A strategic merge patch, which only built-in kinds take. */
  strategic?: boolean;
}

export interface Api {
  /** Gives `undefined` on 404. */
  get<T = KubeObject>(path: string): Promise<T | undefined>;
  list<T = KubeObject>(path: string): Promise<T[]>;
  create<T = KubeObject>(path: string, body: object): Promise<T>;
  /** A JSON merge patch. The third argument is a subresource, or options. */
  patch<T = KubeObject>(path: string, body: object, options?: string | PatchOptions): Promise<T>;
  /** Deletes in the background, unless `options` says otherwise. A 404 is success. */
  delete(path: string, options?: JsonObject): Promise<void>;
  /** For what is not JSON, such as a log. */
  text(path: string): Promise<string>;
  /** For a watch, or a followed log. */
  stream(path: string, signal?: AbortSignal): Promise<IncomingMessage>;
  /** The same connections, writing under another field manager. */
  as(fieldManager: string): Api;
  close(): void;
}

interface Call {
  method?: string;
  body?: object;
  contentType?: string;
  signal?: AbortSignal;
}

export function createApi(server: string, caPem: string, token: string): Api {
  return client(server, token, new Agent({ keepAlive: true, ca: caPem }), "sandbox");
}

function client(server: string, token: string, agent: Agent, fieldManager: string): Api {
  const unreachable = (error: Error): never => {
    throw new ApiError(0, error.message);
  };

  async function open(path: string, call: Call = {}): Promise<IncomingMessage> {
    const { method = "GET", body, contentType = "application/json", signal } = call;
    const payload = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${token}`,
      // The API server takes the default field manager from the user agent.
      "user-agent": fieldManager,
      "content-type": contentType,
      "content-length": Buffer.byteLength(payload),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(server + path, { method, agent, headers, signal }, resolve)
        .on("error", reject)
        .end(payload);
    }).catch(unreachable);
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const answer = await text(response).catch(unreachable);
    const isJson = response.headers["content-type"]?.includes("json");
    throw new ApiError(status, isJson ? (JSON.parse(answer) as { message: string }).message : answer);
  }

  const read = async (path: string, call?: Call): Promise<string> => text(await open(path, call)).catch(unreachable);
  const json = async <T>(path: string, call?: Call): Promise<T> => JSON.parse(await read(path, call)) as T;

  return {
    get: <T>(path: string) => json<T>(path).catch(ignoreStatus(404)),
    async list<T>(path: string) {
      const { apiVersion, kind, items } = await json<{ apiVersion: string; kind: string; items: T[] }>(path);
      // Lists of built-in kinds leave the type off their items.
      return items.map((item) => ({ apiVersion, kind: kind.replace(/List$/, ""), ...item }));
    },
    create: (path, body) => json(path, { method: "POST", body }),
    patch(path, body, options = {}) {
      const { subresource, strategic }: PatchOptions = typeof options === "string" ? { subresource: options } : options;
      const contentType = `application/${strategic ? "strategic-" : ""}merge-patch+json`;
      return json(subresource ? `${path}/${subresource}` : path, { method: "PATCH", body, contentType });
    },
    async delete(path, options) {
      const body = { propagationPolicy: "Background", ...options };
      await read(path, { method: "DELETE", body }).catch(ignoreStatus(404));
    },
    text: (path) => read(path),
    stream: (path, signal) => open(path, { signal }),
    as: (manager) => client(server, token, agent, manager),
    close: () => agent.destroy(),
  };
}

/** For `.catch()`: turns the given statuses into `undefined`, and passes every other error on. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}
