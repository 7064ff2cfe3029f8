import type { Rule } from "@/lib/diagnose/rule";
import { pullCheck } from "./pull-check";

export const imageRegistryUnreachable: Rule = {
  code: "image-registry-unreachable",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The node cannot reach the registry",
  meaning:
    "The node pulls images itself, with its own DNS and routes; CoreDNS plays no part. Only one endpoint's error is shown, so a mirror that lacks the image can look like this too.",
  remedy: "Use a job image on a registry that the node can reach, set up a mirror, or load the image from a tarball.",
  chart: pullCheck("unreachable"),
};
