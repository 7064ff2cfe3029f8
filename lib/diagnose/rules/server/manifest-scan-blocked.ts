import type { Rule } from "@/lib/diagnose/rule";
import { fileEvidence } from "@/lib/diagnose/servers/copies";
import { scanFaultsOf, serverLogEvidence } from "@/lib/diagnose/servers/log";
import { unique } from "@/lib/kube/collections";
import { listOf, sh } from "@/lib/kube/text";
import { baseNameOf } from "@/lib/manifest/file-name";

export const manifestScanBlocked: Rule = {
  code: "manifest-scan-blocked",
  stage: "server",
  severity: "error",
  title: "One entry stops the server from applying any file",
  meaning:
    "A server lists its whole manifests folder before it applies anything. A link to nothing, under any name, ends that with an error. No new file or edit is applied, and no Addon shows it.",
  remedy: "Remove the link, or put back what it points to.",
  server(subject) {
    const { object: server, world, ref } = subject;
    const dangling = (server.manifests ?? []).filter(({ isDangling }) => isDangling);
    // Where the listing shows the folder, it is newer than the log.
    const logged = scanFaultsOf(world, server).filter(
      ({ isAbort, path }) => isAbort && (!subject.canSee(path) || dangling.some((file) => file.path === path)),
    );
    const paths = unique([...dangling, ...logged].map(({ path }) => path));
    if (paths.length === 0) return undefined;
    return {
      summary: `${ref.name} applies no manifest file: ${listOf(paths.map(baseNameOf))} ${paths.length === 1 ? "leads" : "lead"} nowhere`,
      evidence: [
        ...dangling.map((file) => fileEvidence({ server, file }, `A link to ${file.link}, which does not exist.`)),
        ...logged.map((one) => serverLogEvidence(one)),
      ],
      steps: [
        {
          text: `Put back what it points to, or remove the link on ${ref.name}. Within 15 seconds the server then applies every edit that has been waiting.`,
          command: paths.map((path) => sh`rm ${path}`).join("\n"),
        },
      ],
    };
  },
};
