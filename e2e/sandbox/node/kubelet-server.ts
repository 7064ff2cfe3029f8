import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import { listen, type Listener } from "../support/ports";
import type { Log, PodLogs } from "./logs";

export interface LogSource {
  find(podKey: string): PodLogs | undefined;
  isHanging(): boolean;
}

/** The one kubelet endpoint that the API server needs for `kubectl logs`. */
export function startKubeletServer(cert: string, key: string, source: LogSource): Promise<Listener> {
  return listen(createServer({ cert, key }, (request, response) => serve(source, request, response)));
}

function serve(source: LogSource, request: IncomingMessage, response: ServerResponse): void {
  const { pathname, searchParams } = new URL(request.url ?? "/", "https://kubelet");
  const [, endpoint, namespace, pod, container] = pathname.split("/");
  const refuse = (status: number, message: string): void => void response.writeHead(status).end(message);
  if (endpoint !== "containerLogs") return refuse(404, "404 page not found");
  if (source.isHanging()) return;

  const logs = source.find(`${namespace}/${pod}`);
  if (!logs) return refuse(404, `pod "${pod}" does not exist`);
  const previous = searchParams.get("previous") === "true";
  const log = previous ? logs.previous : (logs.replacement ?? logs.current);
  if (log) return send(log, searchParams, response);
  const subject = `container "${container}" in pod "${pod}"`;
  refuse(
    400,
    previous ? `previous terminated ${subject} not found` : `${subject} is waiting to start: ${logs.waiting}`,
  );
}

function send(log: Log, query: URLSearchParams, response: ServerResponse): void {
  let budget = Number(query.get("limitBytes") ?? Infinity);
  const write = (text: string): void => {
    const bytes = Buffer.from(text).subarray(0, budget);
    budget -= bytes.length;
    response.write(bytes);
    if (budget === 0) end();
  };
  const end = (): void => {
    log.off("data", write).off("end", end);
    if (!response.writableEnded) response.end();
  };

  response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
  log.on("data", write).on("end", end);
  response.on("close", end);
  const lines = log.text.split(/(?<=\n)/);
  write(lines.slice(Math.max(0, lines.length - Number(query.get("tailLines") ?? Infinity))).join(""));
  if (log.ended || query.get("follow") !== "true") end();
}
