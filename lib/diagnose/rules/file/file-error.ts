import { messageOfEvent } from "@/lib/diagnose/evidence";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import { eventTime, MINUTE } from "@/lib/kube/time";
import type { KubeEvent } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";

/** The part of an Addon's Warning after "… failed: ". */
export function fileErrorOf(event: KubeEvent): string {
  return messageOfEvent(event).replace(/^.*? at "[^"]*" failed: /s, "");
}

/** Each server has its own copy of the file, so name the one that complained. */
export function describeFile(addon: AddonSubject, event: KubeEvent): string {
  return `${addon.fileName}${event.source?.host ? ` on ${event.source.host}` : ""}`;
}

export function fileSteps(addon: AddonSubject, event: KubeEvent): Step[] {
  const steps: Step[] = [
    {
      text: `Fix ${addon.path} on ${event.source?.host ?? "the server"}. The server reads it again within 15 seconds; nothing needs a restart.`,
    },
    {
      text: "Refloat cannot read files on nodes. Paste the file into the editor to see each fault at its line.",
      tool: "paste",
    },
  ];
  // A failing file is reported again at least every five minutes.
  if (addon.object.spec?.checksum && !addon.world.isWithin(15 * MINUTE, eventTime(event))) {
    steps.push({
      text: "This Warning has stopped recurring. If the edit was undone, the finding clears when the Event expires, within an hour.",
    });
  }
  return steps;
}
