import { formatPath } from "@/lib/kube/json";
import { flagValues, nodeArgsOf } from "@/lib/kube/nodes";
import { describeRef, refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { eventTime } from "@/lib/kube/time";
import type { KubeEvent, KubeNode, KubeObject } from "@/lib/kube/types";
import type { Evidence, LogLocation } from "./finding";
import type { LogExcerpt } from "./log-digest";
import type { World } from "./world";

export function fieldEvidence(object: KubeObject, path: string[], text: string): Evidence {
  const source = `${path.length > 0 ? `${formatPath(path)} of ` : ""}${describeRef(refOf(object))}`;
  return { source, text, field: { object: refOf(object), path } };
}

export function statusEvidence(object: KubeObject, text: string): Evidence {
  return { source: `Status of ${describeRef(refOf(object))}`, text };
}

export function argumentEvidence(node: KubeNode, flag: string): Evidence {
  const text = flagValues(nodeArgsOf(node), flag).map((value) =>
    value === "true" ? `--${flag}` : `--${flag} ${value}`,
  );
  return { source: `Start-up arguments of ${node.metadata.name}`, text: text.join(" ") };
}

export function messageOfEvent(event: KubeEvent): string {
  return (event.message ?? "").replace(/^\(combined from similar events\): /, "");
}

export function eventEvidence(event: KubeEvent): Evidence {
  const { kind, name } = event.involvedObject ?? {};
  return { source: `Event ${event.reason} on ${kind} ${name}`, text: messageOfEvent(event) };
}

export function logEvidence(log: LogLocation, { text, line }: LogExcerpt): Evidence {
  return {
    source: `Log of ${log.pod}${log.previous ? " (previous attempt)" : ""}, line ${line}`,
    text,
    log: { ...log, line },
  };
}

/** Times have whole seconds, so the store's order breaks ties. */
export function compareEvents(a: KubeEvent, b: KubeEvent): number {
  return (
    eventTime(a) - eventTime(b) || Number(a.metadata.resourceVersion ?? 0) - Number(b.metadata.resourceVersion ?? 0)
  );
}

/** Oldest first, without those of an earlier object of the same name. */
export function eventsAbout({ view }: Pick<World, "view">, object: KubeObject): KubeEvent[] {
  const { uid } = object.metadata;
  return view
    .find("Event", INDEX.about(refOf(object)))
    .filter(({ involvedObject }) => !uid || !involvedObject?.uid || involvedObject.uid === uid)
    .sort(compareEvents);
}
