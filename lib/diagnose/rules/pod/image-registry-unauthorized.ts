import type { Rule } from "@/lib/diagnose/rule";
import { pullCheck } from "./pull-check";

export const imageRegistryUnauthorized: Rule = {
  code: "image-registry-unauthorized",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The registry wants a login",
  meaning:
    "The install pod cannot carry a pull secret: dockerRegistrySecret is for OCI charts only. So the login must be on the node. Some registries also answer this way for a repository that does not exist.",
  remedy: "Add auth for the registry in registries.yaml on each node.",
  chart: pullCheck("unauthorized"),
};
