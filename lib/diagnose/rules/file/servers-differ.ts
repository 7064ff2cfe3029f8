import type { Rule } from "@/lib/diagnose/rule";
import { type Copy, fileEvidence, isApplied } from "@/lib/diagnose/servers/copies";
import { isShipped } from "@/lib/diagnose/servers/packaged";
import { groupBy } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";

/** The first line that the other copy does not have. Absent if they differ only where they are masked. */
function ownLineOf({ file }: Copy, other: Copy): number | undefined {
  const theirs = new Set(other.file.text?.split("\n").map((line) => line.trim()));
  const at = file.text?.split("\n").findIndex((line) => /^\s*[^\s#]/.test(line) && !theirs.has(line.trim())) ?? -1;
  return at === -1 ? undefined : at + 1;
}

export const serversDiffer: Rule = {
  code: "servers-differ",
  stage: "file",
  severity: "warning",
  title: "The servers hold different copies of the file",
  meaning:
    "Nothing copies manifest files between servers. Each applies its own when it starts, and the last one wins, so the objects change back and forth as the servers restart.",
  remedy: "Put the same file on every server that has it.",
  addon(addon) {
    const all = addon.copies().filter((copy) => copy.file.checksum && isApplied(addon.world.view, copy));
    // Two files of one Addon on one server are a fault of their own.
    const copies = [...groupBy(all, ({ server }) => server).values()].flatMap((own) => (own.length === 1 ? own : []));
    const versions = [...groupBy(copies, ({ file }) => file.digest ?? file.checksum).values()];
    if (versions.length < 2) return undefined;
    const namesOf = (some: Copy[]): string => listOf(some.map(({ server }) => server.metadata.name));
    const inForce = versions.find((some) => some.some(({ file }) => file.checksum === addon.object.spec?.checksum));
    const isPackaged = versions.every(([{ server, file }]) => isShipped(server, file));
    return {
      summary: `${addon.fileName} differs between ${listOf(versions.map(([{ server }]) => server.metadata.name))}`,
      evidence: versions.map((some, i) => {
        const note = `As on ${namesOf(some)}. ${some === inForce ? "This copy was applied last." : "This copy is not the one in force."}`;
        return fileEvidence(some[0], note, ownLineOf(some[0], versions[i === 0 ? 1 : 0]?.[0] ?? some[0]));
      }),
      steps: [
        {
          text: isPackaged
            ? "Each server writes this file from its own version and settings. Finish upgrading the servers, and give them the same config.yaml."
            : `Decide which copy is right${inForce ? ` (the cluster now has that of ${namesOf(inForce)})` : ""}, and put it on the others. A server applies its file as soon as that changes.`,
        },
      ],
    };
  },
};
