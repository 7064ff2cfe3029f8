import { eventEvidence } from "@/lib/diagnose/evidence";
import type { Rule } from "@/lib/diagnose/rule";
import type { Step } from "@/lib/site/step";
import { describeFile, fileErrorOf, fileSteps } from "./file-error";

export const manifestUnparsable: Rule = {
  code: "manifest-unparsable",
  stage: "file",
  severity: "error",
  title: "The file is not valid YAML",
  meaning:
    "A server applies each file in its manifests folder. This one does not parse, so nothing in it is applied. If an earlier version was applied, that version stays in force.",
  remedy: "Fix the file on the server named. Paste it into the editor to see the fault at its line.",
  addon(addon) {
    const warning = addon.warning();
    if (!warning || !/^(Parse|Read)ManifestFailed$/.test(warning.reason ?? "")) return;
    const error = fileErrorOf(warning);
    const line = /\bline (\d+)/.exec(error)?.[1];
    const problem =
      warning.reason === "ReadManifestFailed"
        ? "cannot be read"
        : /is missing in|cannot unmarshal/.test(error) || !/yaml|json/i.test(error)
          ? "holds something that is not a Kubernetes object"
          : "is not valid YAML";
    const hint: Step[] = /did not find expected key|invalid map key|unsupported map key/.test(error)
      ? [
          {
            text: `Look for a template placeholder such as {{ NAME }} that nothing filled in, or for wrong indentation${line ? `, at or after line ${line}` : ""}.`,
          },
        ]
      : [];
    return {
      summary: `${describeFile(addon, warning)} ${problem}${line ? ` near line ${line}` : ""}`,
      evidence: [eventEvidence(warning)],
      steps: [...hint, ...fileSteps(addon, warning)],
    };
  },
};
