import type { FailureCode } from "@/lib/kube/failure";
import { SECOND } from "@/lib/kube/time";
import { safeFailureOf } from "@/lib/redact/text";

const STATUSES: Record<FailureCode, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  refused: 403,
  "not-found": 404,
  conflict: 409,
  internal: 500,
  unreachable: 503,
  unavailable: 503,
};
/** Proxies close a connection that stays quiet. */
const KEEP_ALIVE = 20 * SECOND;

export function jsonResponse(value: object | string, status = 200): Response {
  const body = typeof value === "string" ? value : JSON.stringify(value);
  return new Response(body, { status, headers: { "Content-Type": "application/json", "Cache-Control": "no-store" } });
}

export function failureResponse(error: unknown, status?: number): Response {
  const info = safeFailureOf(error);
  return jsonResponse({ error: info }, status ?? STATUSES[info.code]);
}

/**
 * Streams what `produce` yields. It is asked for more only as the reader takes it, so a reader that has stopped costs
 * no memory. `produce` must end once its signal aborts.
 */
export function streamResponse(
  request: Request,
  contentType: string,
  produce: (signal: AbortSignal) => AsyncGenerator<string>,
): Response {
  // `no-transform` turns off compression, which would hold chunks back.
  const headers = { "Content-Type": contentType, "Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no" };
  if (request.method === "HEAD") return new Response(null, { headers });
  const stopper = new AbortController();
  const chunks = produce(stopper.signal);
  const encoder = new TextEncoder();
  let keepAlive: NodeJS.Timeout | undefined;
  const stop = (): void => {
    clearInterval(keepAlive);
    stopper.abort();
    void chunks.return(undefined);
  };
  request.signal.addEventListener("abort", stop);
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      // Headers are held until the first chunk. A blank line means nothing in either stream format.
      controller.enqueue(encoder.encode("\n"));
      keepAlive = setInterval(
        () => (controller.desiredSize ?? 0) > 0 && controller.enqueue(encoder.encode("\n")),
        KEEP_ALIVE,
      ).unref();
    },
    async pull(controller) {
      const { done, value } = await chunks.next().catch((error: unknown) => (stop(), Promise.reject(error)));
      if (stopper.signal.aborted) return;
      if (!done) return controller.enqueue(encoder.encode(value));
      stop();
      controller.close();
    },
    cancel: stop,
  });
  return new Response(body, { headers });
}
