import { Failure, type FailureInfo } from "@/lib/kube/failure";
import { NO_NAMESPACE, type SubjectRef } from "@/lib/kube/refs";

/** The browser's one way to the server. */

export type Query = Record<string, string | number | boolean | undefined>;

export function withQuery(path: string, query: Query): string {
  const [base = "", hash] = path.split("#");
  const [route = "", search] = base.split("?");
  const parameters = new URLSearchParams(search);
  for (const [key, value] of Object.entries(query))
    if (value !== undefined && value !== "") parameters.set(key, String(value));
  return `${route}${parameters.size > 0 ? `?${parameters}` : ""}${hash ? `#${hash}` : ""}`;
}

export function subjectPath({ kind, namespace, name }: SubjectRef, part = ""): string {
  return `/subjects/${[kind, namespace || NO_NAMESPACE, name].map(encodeURIComponent).join("/")}${part && `/${part}`}`;
}

const SERVER_DOWN = "Refloat's server does not answer.";

/** As opposed to a cluster that the server cannot reach. */
export function isServerDown(error: unknown): boolean {
  return error instanceof Error && error.message === SERVER_DOWN;
}

function asServerDown(signal: AbortSignal | undefined): (error: unknown) => never {
  return (error) => {
    if (signal?.aborted) throw error;
    throw new Failure("unreachable", SERVER_DOWN, { cure: "Check that it is still running." });
  };
}

/** Sends JSON if there is a body. Throws the server's Failure. */
export async function request(
  url: string,
  { body, signal }: { body?: object; signal?: AbortSignal } = {},
): Promise<Response> {
  const init = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { ...init, signal }).catch(asServerDown(signal));
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => ({}))) as { error?: FailureInfo };
  throw new Failure(error?.code ?? "internal", error?.message ?? `The server answered ${response.status}.`, {
    cure: error?.cure,
    command: error?.command,
  });
}

export async function requestJson<Result>(url: string, options?: Parameters<typeof request>[1]): Promise<Result> {
  return (await request(url, options)).json() as Promise<Result>;
}

/** Yields each line of a stream of JSON lines as it arrives. */
export async function* readJsonLines<Line>(url: string, options?: Parameters<typeof request>[1]): AsyncGenerator<Line> {
  const reader = (await request(url, options)).body?.pipeThrough(new TextDecoderStream()).getReader();
  const read = async (): Promise<ReadableStreamReadResult<string> | undefined> =>
    reader?.read().catch(asServerDown(options?.signal));
  let partial = "";
  for (let next = await read(); next && !next.done; next = await read()) {
    const lines = (partial + next.value).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) yield JSON.parse(line) as Line;
  }
}

/** Reads a download, and tells how many bytes have come. */
export async function readBlob({ body }: Response, onProgress: (bytes: number) => void): Promise<Blob> {
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      onProgress((bytes += chunk.length));
      next.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(counter)).blob().catch(() => {
    throw new Failure("unavailable", "The download broke off. Nothing was saved.", {
      cure: "The command tells why: refloat snapshot FILE.tar.gz",
    });
  });
}

export function saveFile(fileName: string, content: string | Blob): void {
  const url = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10_000);
}
