import { randomBytes } from "node:crypto";
import { ignoreStatus, type Api } from "../api";
import type { AnyObject } from "../types";
import { NODE_NAME, paths, timestamp } from "./objects";
import { report } from "./report";

export type Recorder = (
  object: AnyObject,
  type: "Normal" | "Warning",
  reason: string,
  message: string,
) => Promise<void>;

/** Records Events as client-go does: a repeat raises the count, and a failure to record stops nothing. */
export function createRecorder(api: Api, component: string, host = NODE_NAME): Recorder {
  const seen = new Map<string, { name: string; count: number }>();

  const record: Recorder = async ({ apiVersion, kind, metadata }, type, reason, message) => {
    const { name, namespace, uid, resourceVersion } = metadata;
    const key = JSON.stringify([uid, reason, message]);
    const now = timestamp();
    const earlier = seen.get(key);
    if (earlier) {
      const patch = { count: ++earlier.count, lastTimestamp: now };
      if (await api.patch(paths.events(namespace, earlier.name), patch).catch(ignoreStatus(404))) return;
    }
    const eventName = `${name}.${randomBytes(8).toString("hex")}`;
    await api.create(paths.events(namespace), {
      metadata: { name: eventName },
      involvedObject: { apiVersion, kind, name, namespace, uid, resourceVersion },
      type,
      reason,
      message,
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
      source: { component, host },
      reportingComponent: component,
      reportingInstance: host,
    });
    seen.set(key, { name: eventName, count: 1 });
  };

  return (...event) => record(...event).catch((error: unknown) => report(`${component} event`, error));
}
