import type { Rule } from "@/lib/diagnose/rule";
import { pullCheck } from "./pull-check";

export const imageRegistryPlainHttp: Rule = {
  code: "image-registry-plain-http",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The registry speaks only HTTP",
  meaning: "A node uses HTTPS for every registry, unless registries.yaml gives it an http:// endpoint.",
  remedy: "Add an http:// endpoint for the registry in registries.yaml on each node.",
  chart: pullCheck("plain-http"),
};
