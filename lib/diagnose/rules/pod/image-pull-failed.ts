import type { Rule } from "@/lib/diagnose/rule";
import { sh } from "@/lib/kube/text";
import { pullCheck } from "./pull-check";

export const imagePullFailed: Rule = {
  code: "image-pull-failed",
  stage: "pod",
  severity: "error",
  title: "The job image cannot be pulled",
  meaning:
    "The pull fails for a reason that no other rule names, such as a rate limit or a full disk, or the Event that gave the reason has expired.",
  remedy: "Read containerd's log on the node.",
  chart: pullCheck("other", (image, chart) => [
    {
      text: `Read the full error on ${chart.pod?.spec?.nodeName ?? "the node"}.`,
      command: sh`grep -F -- ${image} ${`/var/lib/rancher/${chart.distribution()}/agent/containerd/containerd.log`} | tail`,
    },
    { text: "A mirror avoids a public registry's rate limit.", tool: "registries" },
  ]),
};
