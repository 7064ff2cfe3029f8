import type { Rule } from "@/lib/diagnose/rule";
import { describeCopy, fileEvidence } from "@/lib/diagnose/servers/copies";
import { parseProblemOf, problemEvidence } from "@/lib/diagnose/servers/lint-rules";

export const configUnparsable: Rule = {
  code: "config-unparsable",
  stage: "server",
  severity: "error",
  title: "The configuration will stop the next start",
  meaning:
    "A server reads config.yaml, its drop-ins and registries.yaml only when it starts, and exits if it cannot read one. While it keeps running, nothing shows the fault.",
  remedy: "Fix the line before the server restarts or the machine reboots.",
  server(server) {
    const broken = server
      .settingsFiles()
      .filter(({ file }) => file.isUnparsable || (file.isDangling && file.path.includes("/config.yaml.d/")))
      .map((copy) => ({ copy, problem: parseProblemOf(copy, "config-unparsable") }));
    const [first] = broken;
    if (!first) return undefined;
    const fault = first.problem ? `does not parse at line ${first.problem.line}` : "cannot be read";
    return {
      summary: `${describeCopy(first.copy)} ${fault}, so the server cannot start`,
      evidence: broken.map(({ copy, problem }) =>
        problem
          ? problemEvidence(copy, problem)
          : fileEvidence(
              copy,
              copy.file.link ? `A link to ${copy.file.link}, which does not exist.` : "It has the wrong shape.",
            ),
      ),
      steps: broken.map(({ copy, problem }) => ({
        text: `${copy.file.isDangling ? "Remove" : "Fix"} ${copy.file.path} before any restart. ${problem?.suggestion ?? ""}`.trim(),
      })),
    };
  },
};
