import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type Api } from "../api";
import type { AnyObject } from "../types";
import { report } from "./report";

/**
 * Calls `onChange` for every object under `path`, and again whenever one changes or goes, until `signal` aborts.
 * It lists again after any break, so it outlives a restart of the API server.
 */
export function watch<T extends AnyObject>(
  api: Api,
  path: string,
  signal: AbortSignal,
  onChange: (object: T, gone: boolean) => void,
): void {
  const known = new Map<string | undefined, T>();

  function deliver(object: T, gone: boolean): void {
    if (gone) known.delete(object.metadata.uid);
    else known.set(object.metadata.uid, object);
    if (!signal.aborted) onChange(object, gone);
  }

  async function listAndWatch(): Promise<void> {
    const list = await api.get<{ metadata: { resourceVersion: string }; items: T[] }>(path);
    if (!list) throw new ApiError(404, "not served");
    const present = new Set(list.items.map((item) => item.metadata.uid));
    for (const [uid, object] of known) if (!present.has(uid)) deliver(object, true);
    for (const item of list.items) deliver(item, false);

    const query = `${path.includes("?") ? "&" : "?"}watch=true&resourceVersion=${list.metadata.resourceVersion}`;
    const response = await api.stream(path + query, signal);
    await new Promise((resolve) => {
      response.on("close", resolve);
      createInterface({ input: response })
        .on("error", resolve)
        .on("line", (line) => {
          const event = JSON.parse(line) as { type: string; object: T };
          if (event.type !== "ERROR") deliver(event.object, event.type === "DELETED");
        });
    });
  }

  void (async () => {
    while (!signal.aborted) {
      await listAndWatch().catch((error: unknown) => report(`watch ${path}`, error));
      await sleep(250, undefined, { ref: false });
    }
  })();
}
