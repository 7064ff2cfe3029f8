import { fieldEvidence } from "@/lib/diagnose/evidence";
import { serverLogCommand } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { fileEvidence } from "@/lib/diagnose/servers/copies";
import { scanFaultsOf, serverLogEvidence } from "@/lib/diagnose/servers/log";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { serviceOf } from "@/lib/kube/nodes";
import { listOf, sh } from "@/lib/kube/text";
import { baseNameOf } from "@/lib/manifest/file-name";
import { addonNameOf } from "@/lib/site/server/scan";

export const manifestNeverApplied: Rule = {
  code: "manifest-never-applied",
  stage: "file",
  severity: "error",
  title: "The file has never been applied",
  meaning:
    "A server saves a file's checksum only after applying all of it. This Addon has none, and no Event is left to say why: Events expire after an hour.",
  remedy: "Read the server's log for the file's name, or paste the file into the editor.",
  server(server, earlier) {
    const { world, ref } = server;
    if (earlier.some(({ code }) => code === "manifest-scan-blocked" || code === "config-unparsable")) return undefined;
    const copies = server
      .unmade()
      .filter(({ file }) => !file.isUnparsable && !world.isWithin(PATIENCE, file.modifiedAt ?? 0));
    if (copies.length === 0) return undefined;
    const logged = scanFaultsOf(world, server.object).filter(({ path }) =>
      copies.some(({ file }) => file.path === path),
    );
    return {
      summary: `${listOf(copies.map(({ file }) => baseNameOf(file.path)))} on ${ref.name} ${copies.length === 1 ? "has" : "have"} no Addon`,
      why: "A server makes an Addon of each file within 15 seconds. Either its service is not running, or the Addon was deleted, and then it comes back only when the file changes.",
      evidence: [
        ...copies.slice(0, 8).map((copy) => fileEvidence(copy, `There is no Addon ${addonNameOf(copy.file.path)}.`)),
        ...logged.map((one) => serverLogEvidence(one, `${one.path}: ${one.error}`)),
      ],
      steps: [
        {
          text: `See that the service runs on ${ref.name}.`,
          command: sh`systemctl status ${serviceOf(server.distribution())}`,
        },
        {
          text: "If it does, this has it apply the file.",
          command: copies.map(({ file }) => sh`touch -h ${file.path}`).join("\n"),
        },
      ],
    };
  },
  addon: (addon) =>
    addon.overdueOn("file") && {
      summary: `${addon.fileName} has never been applied`,
      evidence: [fieldEvidence(addon.object, ["spec"], `source: ${addon.path}\nchecksum: (none)`)],
      steps: [
        {
          text: "Read the reason in the log of each server.",
          command: serverLogCommand(addon.distribution(), addon.path),
        },
        { text: "Or paste the file into the editor, which runs the same checks.", tool: "paste" },
      ],
    },
};
