import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import type { Dashboard } from "@/e2e/support/dashboard";
import type { Delta } from "@/lib/server/overview-cache";

/** Opens the event stream as a tab does. Resolves, once the first event is in, to the way to close it. */
export async function followEvents({ origin, token }: Dashboard, onDelta: (delta: Delta) => void): Promise<() => void> {
  const request = get(`${origin}/api/events`, { agent: false, headers: { Authorization: `Bearer ${token}` } });
  const [response] = (await once(request, "response")) as [IncomingMessage];
  await new Promise<void>((opened) => {
    createInterface(response)
      .on("line", (line) => line.startsWith("data: ") && (onDelta(JSON.parse(line.slice(6)) as Delta), opened()))
      // Either end hangs up when it is done.
      .on("error", () => undefined);
  });
  return () => void request.destroy();
}
