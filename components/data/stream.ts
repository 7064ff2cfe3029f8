import type { Delta } from "@/lib/server/overview-cache";

/** `lost`: the stream to Refloat's own server broke. */
export type StreamMessage = Delta | "lost";

const RECONNECT_MS = 2000;

function listen(url: string, signal: AbortSignal, onMessage: (message: StreamMessage) => void): void {
  if (signal.aborted) return;
  const source = new EventSource(url);
  const close = (): void => source.close();
  signal.addEventListener("abort", close);
  source.onmessage = ({ data }: MessageEvent<string>) => onMessage(JSON.parse(data) as Delta);
  source.onerror = () => {
    // The browser reconnects by itself only after some kinds of failure.
    close();
    signal.removeEventListener("abort", close);
    onMessage("lost");
    setTimeout(() => listen(url, signal, onMessage), RECONNECT_MS);
  };
}

/**
 * Follows the server's events until `signal` aborts. A browser allows six connections to a server, so one tab holds
 * the stream and passes its events to the others.
 */
export function followStream(url: string, signal: AbortSignal, onMessage: (message: StreamMessage) => void): void {
  // Locks exist only on HTTPS and loopback.
  if (!("locks" in navigator)) return listen(url, signal, onMessage);
  const channel = new BroadcastChannel(url);
  channel.onmessage = ({ data }: MessageEvent<StreamMessage>) => onMessage(data);
  signal.addEventListener("abort", () => channel.close());
  const lead = (): Promise<unknown> => {
    listen(url, signal, (message) => (channel.postMessage(message), onMessage(message)));
    return new Promise((release) => (signal.aborted ? release(undefined) : signal.addEventListener("abort", release)));
  };
  navigator.locks.request(url, { signal }, lead).catch(() => undefined);
}
