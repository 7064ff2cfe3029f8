import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Rule } from "@/lib/diagnose/rule";
import { sh } from "@/lib/kube/text";

export const fileGone: Rule = {
  code: "file-gone",
  stage: "file",
  severity: "info",
  title: "The file is on no server",
  meaning:
    "Removing a manifest file removes nothing from the cluster. Its Addon and its objects stay, but no server applies them again, so changes made through the API now last.",
  remedy: "Put the file back, or delete the objects that you no longer want and then the Addon.",
  addon: (addon) =>
    addon.isFileGone() && {
      summary: `${addon.fileName} is on no server; its objects stay`,
      evidence: [fieldEvidence(addon.object, ["spec", "source"], addon.path)],
      steps: [
        {
          text: "If it is not coming back, this removes the Addon alone, and none of its objects.",
          command: sh`kubectl delete addon ${addon.ref.name} --namespace ${addon.ref.namespace}`,
        },
      ],
    },
};
