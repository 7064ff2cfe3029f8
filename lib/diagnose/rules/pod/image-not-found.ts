import type { Rule } from "@/lib/diagnose/rule";
import { pullCheck } from "./pull-check";

export const imageNotFound: Rule = {
  code: "image-not-found",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The registry lacks the job image",
  meaning:
    "The registry answered, but has no image of this name and tag for the node's CPU. With a mirror, a wrong rewrite or path looks the same.",
  remedy: "Correct jobImage, or copy the image to the mirror.",
  chart: pullCheck("not-found"),
};
