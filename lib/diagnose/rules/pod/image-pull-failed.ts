import type { Rule } from "@/lib/diagnose/rule";
import { pullCheck } from "./pull-check";

export const imagePullFailed: Rule = {
  code: "image-pull-failed",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The job image cannot be pulled",
  meaning:
    "The pull fails for a reason that no other rule names, such as a rate limit or a full disk, or the Event that gave the reason has expired.",
  remedy: "Read containerd's log on the node.",
  chart: pullCheck("other"),
};
