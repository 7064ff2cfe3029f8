import type { Rule } from "@/lib/diagnose/rule";
import { pullCheck } from "./pull-check";

export const imageRegistryUntrusted: Rule = {
  code: "image-registry-untrusted",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The node does not trust the registry",
  meaning:
    "The registry's certificate comes from a CA that the node does not know, names another host, or has expired.",
  remedy: "Give the CA as ca_file in registries.yaml on each node, under the registry's exact host and port.",
  chart: pullCheck("untrusted"),
};
