import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Rule } from "@/lib/diagnose/rule";
import { jobNameOf, MAX_CHART_NAME_LENGTH } from "@/lib/helm/source";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

export const nameTooLong: Rule = {
  code: "name-too-long",
  stage: "declaration",
  severity: "error",
  title: "The name is too long",
  meaning: `The Job is named helm-install- plus the chart's name, and a Job's name holds 63 characters. With a name over ${MAX_CHART_NAME_LENGTH}, the Job cannot be created, and nothing reports it.`,
  remedy: "Create the chart again under a shorter name.",
  chart({ isToInstall, ref, object }) {
    const fault = isToInstall && SPEC_CHECKS["name-too-long"](object);
    if (!fault) return;
    return {
      summary: fault.summary,
      evidence: [fieldEvidence(object, fault.path, `The Job would be ${jobNameOf(object, "install")}`)],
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
