import { compareEvents, eventsAbout } from "@/lib/diagnose/evidence";
import type { AnySubject } from "@/lib/diagnose/judge";

import { podsOf } from "@/lib/diagnose/subjects/run";
import { uniqueBy } from "@/lib/kube/collections";
import { keyOf, refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import type { KubeEvent, KubeObject } from "@/lib/kube/types";
import { isChart } from "./kinds";

/** Events about a subject and all that was made for it, oldest first. */
export function relatedEventsOf(subject: AnySubject): KubeEvent[] {
  const { world } = subject;
  const objects: KubeObject[] = [subject.object, ...subject.workloads()];
  if (isChart(subject)) {
    objects.push(...world.view.find("Job", INDEX.chart(subject.ref)), ...podsOf(world.view, subject.object));
  }
  const podWarnings = subject
    .workloads()
    .flatMap((workload) => world.view.find("Event", INDEX.podWarnings(refOf(workload))));
  const events = [...objects.flatMap((object) => eventsAbout(world, object)), ...podWarnings];
  return uniqueBy(events, (event) => keyOf(refOf(event))).sort(compareEvents);
}
