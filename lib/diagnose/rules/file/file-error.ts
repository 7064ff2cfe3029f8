import { messageOfEvent } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { fileEvidence } from "@/lib/diagnose/servers/copies";
import { type Logged, scanFaultsOf, serversOfCluster } from "@/lib/diagnose/servers/log";
import { type AddonSubject, isLostRace } from "@/lib/diagnose/subjects/addon";
import { eventTime, MINUTE } from "@/lib/kube/time";
import type { KubeEvent } from "@/lib/kube/types";
import { addonNameOf } from "@/lib/site/server/scan";
import type { Step } from "@/lib/site/step";

export const REREAD = "The server reads it again within 15 seconds; nothing needs a restart.";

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
      text: `Fix ${addon.path} on ${event.source?.host ?? "the server"}. ${REREAD}`,
    },
  ];
  if (addon.copies().length === 0)
    steps.push({
      text: "To see each fault at its line, paste the file into the editor, or start Refloat with --server-files.",
      tool: "paste",
    });
  // A failing file is reported again at least every five minutes.
  if (addon.object.spec?.checksum && !addon.world.isWithin(15 * MINUTE, eventTime(event))) {
    steps.push({
      text: "This Warning has stopped recurring. If the edit was undone, the finding clears when the Event expires, within an hour.",
    });
  }
  return steps;
}

/** What a server's log says of the file now. Events are throttled and expire, but each failed scan is logged. */
export function loggedFaultOf(addon: AddonSubject): (Logged & { path: string }) | undefined {
  const { world, object, ref } = addon;
  const appliedAt = object.spec?.checksum ? (object.facts?.specChangedAt ?? 0) : 0;
  const isUndone = ({ line, server, error }: Logged): boolean =>
    addon
      .copies()
      .some(
        (copy) =>
          copy.server === server &&
          copy.file.checksum === object.spec?.checksum &&
          (isLostRace(error) || (copy.file.modifiedAt ?? 0) > line.time),
      );
  if (addon.isGivenUp()) return undefined;
  return serversOfCluster(world)
    .flatMap((server) => scanFaultsOf(world, server))
    .find((one) => !one.isAbort && addonNameOf(one.path) === ref.name && one.line.time > appliedAt && !isUndone(one));
}

/** The object of the file that the API server's refusal names. */
export function refusedObjectEvidence(addon: AddonSubject, error: string, host?: string): Evidence[] {
  const [, name, kind] = /failed to \w+ (?:\S+\/)?(\S+) \S*, Kind=(\w+)/.exec(error) ?? [];
  const copy = addon.copies().find(({ server }) => server.metadata.name === host);
  const object = copy?.file.objects?.find((one) => one.kind === kind && one.name === name);
  return copy && object ? [fileEvidence(copy, `The ${kind} ${name} starts here.`, object.line)] : [];
}
