import { toRevisions } from "@/lib/helm/revisions";
import { groupBy } from "@/lib/kube/collections";
import { labelOf } from "@/lib/kube/marks";
import { type NamespacedName, pathOf, refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { DEFAULT_HELM_TIMEOUT } from "./subjects/wait";
import type { World } from "./world";

/** A release whose uninstall stopped half way, and that no HelmChart declares. It is no subject, so it has no verdict. */
export interface Leftover extends NamespacedName {
  summary: string;
  steps: Step[];
}

/** The delete Job succeeds even if the uninstall fails, as on a pre-delete hook. The HelmChart then goes. */
export function leftoversOf(world: World): Leftover[] {
  const { view } = world;
  return (["Secret", "ConfigMap"] as const).flatMap((kind) => {
    const releases = view
      .find(kind, INDEX.uninstalling)
      .map((record) => ({ namespace: refOf(record).namespace, name: labelOf(record, "name") ?? "" }));
    return [...groupBy(releases, pathOf).values()].flatMap(([release]): Leftover[] => {
      const [newest] = toRevisions(view.find(kind, INDEX.release(release)), kind);
      const mayBeDeclared = view.gapOf("HelmChart") || view.find("HelmChart", INDEX.release(release)).length > 0;
      if (mayBeDeclared || newest?.status !== "uninstalling" || world.isWithin(DEFAULT_HELM_TIMEOUT, newest.changedAt))
        return [];
      const helm = `${kind === "ConfigMap" ? "HELM_DRIVER=configmap " : ""}helm `;
      const { name, namespace } = release;
      const steps = [
        {
          text: "To finish removing it, without the hooks that most often stop an uninstall:",
          command: helm + sh`uninstall ${name} --namespace ${namespace} --no-hooks`,
        },
        {
          text: "Or to keep it, mark it deployed again. Do so before you declare it anew: a HelmChart's first run would uninstall it.",
          command: helm + sh`rollback ${name} ${newest.number} --namespace ${namespace} --no-hooks`,
        },
      ];
      const summary = `The release ${pathOf(release)} was left half uninstalled, and no HelmChart declares it. What it held may still be running`;
      return [{ ...release, summary, steps }];
    });
  });
}
