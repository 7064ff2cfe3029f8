import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Rule } from "@/lib/diagnose/rule";
import { jobNameOf, MAX_CHART_NAME_LENGTH } from "@/lib/helm/source";

export const nameTooLong: Rule = {
  code: "name-too-long",
  stage: "declaration",
  severity: "error",
  title: "The name is too long",
  meaning: `The Job is named helm-install- plus the chart's name, and a Job's name holds 63 characters. With a name over ${MAX_CHART_NAME_LENGTH}, the Job cannot be created, and nothing reports it.`,
  remedy: "Create the chart again under a shorter name.",
  chart({ isToInstall, ref, object }) {
    if (!isToInstall || ref.name.length <= MAX_CHART_NAME_LENGTH) return;
    return {
      summary: `The name has ${ref.name.length} characters, and its Job allows ${MAX_CHART_NAME_LENGTH}`,
      evidence: [fieldEvidence(object, ["metadata", "name"], `The Job would be ${jobNameOf(object, "install")}`)],
      steps: [{ text: "If a file on a server defines it, change the name there instead." }],
      fixes: [
        {
          id: "rename",
          label: "Create it under a shorter name",
          questions: [
            {
              id: "name",
              label: "Name",
              input: "text",
              suggestion: ref.name.slice(0, MAX_CHART_NAME_LENGTH).replace(/-[^-]*$/, ""),
            },
          ],
          actions: ({ name = "" }) => [{ type: "rename", name }],
        },
      ],
    };
  },
};
