import { fieldEvidence } from "@/lib/diagnose/evidence";
import { serverLogCommand } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";

export const manifestNeverApplied: Rule = {
  code: "manifest-never-applied",
  stage: "file",
  severity: "error",
  title: "The file has never been applied",
  meaning:
    "A server saves a file's checksum only after applying all of it. This Addon has none, and no Event is left to say why: Events expire after an hour.",
  remedy: "Read the server's log for the file's name, or paste the file into the editor.",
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
