import { argumentEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { configFileOf } from "@/lib/diagnose/network";
import type { Rule } from "@/lib/diagnose/rule";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import { disabledComponentsOf, flagOf, nodeArgsOf } from "@/lib/kube/nodes";
import { listOf, sh } from "@/lib/kube/text";
import type { HelmChart, KubeNode } from "@/lib/kube/types";
import { disableNamesOfFile } from "@/lib/site/server/scan";

/** A server removes what it disables only if it finds the file. */
function detectUnremoved({ world, index, ref }: AddonSubject, server: KubeNode): Detection | undefined {
  const charts = world.view.find("HelmChart", index).filter(({ metadata }) => !metadata.deletionTimestamp);
  if (charts.length === 0) return undefined;
  const remove = ({ metadata }: HelmChart): string =>
    sh`kubectl delete helmchart ${metadata.name} --namespace ${metadata.namespace ?? ""}`;
  return {
    summary: `${ref.name} is disabled on every server, but still installed`,
    why: "A server removes a disabled addon only if its file is still in the manifests folder. Once the file is gone, the objects stay.",
    evidence: [argumentEvidence(server, "disable")],
    steps: [
      {
        text: "If a restart of a server has not removed it, this uninstalls it.",
        command: charts.map(remove).join("\n"),
      },
    ],
  };
}

export const disableMismatch: Rule = {
  code: "disable-mismatch",
  stage: "file",
  severity: "warning",
  title: "The servers disagree on disabling it",
  meaning:
    "Each server applies its own disable list when it starts. One that disables the addon deletes its objects, which uninstalls a chart, and one that does not installs it again.",
  remedy: "Give every server the same disable list.",
  addon(addon) {
    // A server without an API server applies no files.
    const servers = addon.world.view
      .list("Node")
      .filter((node) => nodeArgsOf(node)[0] === "server" && flagOf(node, "disable-apiserver") !== "true");
    const entryOf = (node: KubeNode): string | undefined =>
      disabledComponentsOf(node).find((name) => disableNamesOfFile(addon.path).includes(name));
    const [off, on] = [servers.filter(entryOf), servers.filter((node) => !entryOf(node))];
    const [first] = off;
    if (!first) return;
    if (on.length === 0) return detectUnremoved(addon, first);
    const names = (nodes: KubeNode[]): string => listOf(nodes.map(({ metadata }) => metadata.name));
    const file = configFileOf(addon.distribution());
    return {
      summary: `${entryOf(first)} is disabled on ${names(off)} but not on ${names(on)}, so it comes and goes as they restart`,
      evidence: off.map((node) => argumentEvidence(node, "disable")),
      steps: [
        { text: `To remove it, add ${entryOf(first)} to disable in ${file} on ${names(on)}, and restart each.` },
        { text: `To keep it, take it out of disable on ${names(off)} before their next start.`, tool: "nodes" },
      ],
    };
  },
};
