import { isVitalKind } from "@/lib/change/stakes";
import type { KubeClient } from "@/lib/cluster/client";
import { listPages } from "@/lib/cluster/list";
import type { Source } from "@/lib/cluster/source";
import { UPGRADE_CODES } from "@/lib/diagnose/upgrade-codes";
import { identify, parseDocument, type RenderedObject, renderedObjectsOf, splitDocuments } from "@/lib/helm/rendered";
import { releaseNameOf } from "@/lib/helm/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { groupBy } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import { groupOf } from "@/lib/kube/kinds";
import { annotationOf } from "@/lib/kube/marks";
import { describeRef } from "@/lib/kube/refs";
import { countOf, listOf, sh } from "@/lib/kube/text";
import type { KubeObject } from "@/lib/kube/types";
import { RESOURCE_POLICY } from "@/lib/rehearsal/cluster-reader";
import { kindsDefinedBy } from "@/lib/rehearsal/render";
import type { ObjectChange, Run } from "@/lib/rehearsal/run";
import { type UpgradeFinding, upgradeFindingOf } from "./finding";

/** The objects that a new chart no longer has, and that its upgrade therefore deletes. */

const MAX_LISTED = 12;

/**
 * From the two manifests alone: the objects that go, and the CRDs that come. An upgrade goes by the mark on the live
 * object, where that can be seen.
 */
export async function changesBetween(
  source: Source,
  { chart, upgrades }: Run,
  manifest: string,
): Promise<ObjectChange[]> {
  const home = releaseNameOf(chart).namespace;
  const idOf = ({ apiVersion, kind, name, namespace = home }: RenderedObject): string =>
    [groupOf(apiVersion), kind, namespace, name].join("/");
  const staying = new Set(renderedObjectsOf(manifest).map(idOf));
  const old = renderedObjectsOf(upgrades?.release.manifest ?? "");
  const changes = splitDocuments(manifest).flatMap((document): ObjectChange[] => {
    const crd = identify(document);
    if (crd?.kind !== "CustomResourceDefinition" || old.some((one) => idOf(one) === idOf(crd))) return [];
    const after = parseDocument(document) as KubeObject | undefined;
    return [{ action: "create", object: { kind: crd.kind, namespace: "", name: crd.name }, after }];
  });
  for (const dropped of old.filter((one) => !staying.has(idOf(one)))) {
    const { kind, name, namespace = "", isKept } = dropped;
    const live = await source.getObject({ ...dropped, namespace: namespace || home }).catch(unreadable);
    if (live ? annotationOf(live, RESOURCE_POLICY) === "keep" : isKept) continue;
    changes.push({ action: "delete", object: { kind, name, namespace: live?.metadata.namespace ?? namespace } });
  }
  return changes;
}

/** Undefined if the object is no CRD, or its kind cannot be listed. */
async function countOfKind(client: KubeClient | undefined, crd: KubeObject | undefined): Promise<number | undefined> {
  const [kind] = kindsDefinedBy([crd]);
  if (!client || !kind) return undefined;
  const resource = { ...kind, plural: String(getIn(crd, ["spec", "names", "plural"])), namespaced: false };
  let count = 0;
  const listed = await listPages(client, resource, { metadataOnly: true }, (page) => (count += page.length)).catch(
    unreadable,
  );
  return listed === undefined ? undefined : count;
}

function listed(lines: string[]): string {
  return [
    ...lines.slice(0, MAX_LISTED),
    ...(lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : []),
  ].join("\n");
}

export async function deletionFindingsOf(
  title: string,
  changes: readonly ObjectChange[],
  client?: KubeClient,
): Promise<UpgradeFinding[]> {
  const deleted = await Promise.all(
    changes
      .filter(({ action }) => action === "delete")
      .map(async ({ object, before }) => ({ object, count: await countOfKind(client, before) })),
  );
  if (deleted.length === 0) return [];
  const vital = deleted.filter(({ object, count }) => isVitalKind(object.kind) && count !== 0);
  const lines = [...vital, ...deleted.filter((one) => !vital.includes(one))].map(
    ({ object, count }) => `${describeRef(object)}${count === undefined ? "" : `, with ${countOf(count, "object")}`}`,
  );
  const evidence = [{ source: "In today's release, and not in the new one", text: listed(lines) }];
  if (vital.length === 0) {
    const names = deleted.map(({ object }) => describeRef(object));
    const summary = `${title} deletes ${listOf(names, 2)}. No stored data goes with that`;
    return [upgradeFindingOf(UPGRADE_CODES.objectsDeleted, { severity: "info", summary, evidence })];
  }
  const objects = vital.map(({ object }) => object);
  const commands = [...groupBy(objects, ({ namespace }) => namespace)].map(([namespace, some]) => {
    const names = some.map(({ kind, name }) => sh`${`${kind.toLowerCase()}/${name}`}`).join(" ");
    return `kubectl annotate ${names}${namespace && sh` --namespace ${namespace}`} ${RESOURCE_POLICY}=keep`;
  });
  // A CRD whose objects were not counted may have none.
  const isCertain = vital.some(({ object, count }) => count ?? object.kind !== "CustomResourceDefinition");
  return [
    upgradeFindingOf(UPGRADE_CODES.objectsDeleted, {
      severity: isCertain ? "error" : "warning",
      summary: `${title} deletes ${listOf(objects.map(describeRef), 2)}, with all that is stored there`,
      evidence,
      steps: [
        { text: "Mark them to be kept. The upgrade then leaves them in place.", command: commands.join("\n") },
        { text: "The new version may no longer read them. Move what they hold to the kinds that replace them." },
      ],
    }),
  ];
}
