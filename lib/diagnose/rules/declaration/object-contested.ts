import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import type { Rule } from "@/lib/diagnose/rule";
import { addonApplies, fileNameOf } from "@/lib/diagnose/subjects/addon";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { firstOf, isPresent } from "@/lib/kube/collections";
import { ADDON_NAMESPACE, addonOf } from "@/lib/kube/marks";
import { isPackagedName } from "@/lib/kube/packaged";
import { INDEX } from "@/lib/kube/state";
import { createdAt, SECOND } from "@/lib/kube/time";
import type { Addon, HelmChart, HelmChartConfig } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";

/** Whether the object was there before its owner's file was applied. */
function wasTakenOver(object: HelmChart | HelmChartConfig, holder: Addon): boolean {
  if (createdAt(object) !== createdAt(holder)) return createdAt(object) < createdAt(holder);
  // Files are applied within one second. Then its one apply must be what raised the object's generation.
  const isAppliedOnce = (holder.metadata.generation ?? 0) <= 2;
  const isUnedited = (object.facts?.specChangedAt ?? Infinity) <= (holder.facts?.specChangedAt ?? 0);
  // Before the CRD had defaults, writing the status raised the generation too.
  return isAppliedOnce && isUnedited && object.spec?.failurePolicy !== undefined;
}

/** Another Addon whose file defines this object too. */
function rivalOf(
  { world: { view } }: ChartSubject,
  object: HelmChart | HelmChartConfig,
  owner: string,
): Addon | undefined {
  const kind = object.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig";
  const { formerOwners = [] } = object.facts ?? {};
  const referenced = (object.metadata.ownerReferences ?? [])
    .filter((reference) => reference.kind === "Addon")
    .map(({ name }) => name);
  const isLinked = (name: string): boolean => formerOwners.includes(name) || referenced.includes(name);
  // A first apply leaves the generation at 1; being taken over by a file that differs does not.
  if ((object.metadata.generation ?? 1) < 2 && formerOwners.length === 0 && referenced.every((name) => name === owner))
    return undefined;

  const holder = view.get("Addon", { namespace: ADDON_NAMESPACE, name: owner });
  const isMadeBy = (addon: Addon): boolean =>
    holder !== undefined &&
    wasTakenOver(object, holder) &&
    createdAt(addon) <= createdAt(object) &&
    createdAt(object) <= (addon.facts?.specChangedAt ?? createdAt(addon)) + 2 * SECOND;

  return view.list("Addon").find((addon) => {
    const { name } = addon.metadata;
    if (name === owner || !addonApplies(addon, kind)) return false;
    if (formerOwners.includes(name) && formerOwners.includes(owner)) return true;
    // Its file holds an object of this kind, yet it owns none: some other file took it.
    const isEmptyHanded = view.find(kind, INDEX.addon(name)).length === 0;
    return (
      isEmptyHanded &&
      (isLinked(name) ||
        isMadeBy(addon) ||
        `-${name}-`.includes(`-${object.metadata.name.replace(/^rke2-/, "")}-`) ||
        (name === "managed-chart-config" && kind === "HelmChartConfig"))
    );
  });
}

/** A server deletes what its owner's file drops, so the file that stays must own the object first. */
function stepsFor({ config }: ChartSubject, kind: string, holder: Addon, rival: Addon): Step[] {
  const isRancher = ({ metadata }: Addon): boolean => metadata.name === "managed-chart-config";
  const generated = [holder, rival].find((one) => isRancher(one) || isPackagedName(one.metadata.name));
  const [kept, dropped] = generated === rival ? [rival, holder] : [holder, rival];
  const [keep, drop] = [fileNameOf(kept), fileNameOf(dropped)];
  const loss = kind === "HelmChart" ? "deletes the HelmChart, which uninstalls the release" : `deletes the ${kind}`;
  const place = isRancher(kept)
    ? "the cluster's chartValues in Rancher"
    : generated
      ? "the chart's HelmChartConfig"
      : keep;
  const change =
    generated && kind === "HelmChart" && !config
      ? `In ${drop}, change kind: HelmChart to kind: HelmChartConfig, and keep only valuesContent in its spec. Leave ${keep} as it is.`
      : `Copy the settings that you want from ${drop} to ${place}, then remove the ${kind} from ${drop}.`;
  if (kept === holder)
    return [
      {
        text: `${change} That is safe while ${keep} is the one that applied it last; taking it out of ${keep} ${loss}.`,
      },
    ];
  return [
    {
      text: `Do not edit ${drop} yet: it applied the ${kind} last, so taking it out of there now ${loss}. First add a comment line to ${keep} on a server, and wait until this finding says that ${keep} applied it last. Until the next step, the chart runs without the settings of ${drop}.`,
    },
    { text: change },
  ];
}

export const objectContested: Rule = {
  code: "object-contested",
  stage: "declaration",
  severity: "warning",
  title: "Two files define the same object",
  meaning:
    "Each file's apply overwrites the other's, so the settings depend on which came last, and can flip at any restart.",
  remedy:
    "Keep the object in one file. To change a packaged chart, use a HelmChartConfig rather than a second HelmChart.",
  chart: (chart) =>
    firstOf([chart.object, chart.config].filter(isPresent), (object): Detection | undefined => {
      const owner = addonOf(object);
      const rival = owner && rivalOf(chart, object, owner);
      const holder = owner && chart.world.view.get("Addon", { namespace: ADDON_NAMESPACE, name: owner });
      if (!rival || !holder) return undefined;
      return {
        summary: `Both ${fileNameOf(holder)} and ${fileNameOf(rival)} define its ${object.kind}`,
        evidence: [
          fieldEvidence(holder, ["spec", "source"], `${holder.spec?.source} applied it last.`),
          fieldEvidence(
            rival,
            ["spec", "source"],
            `${rival.spec?.source} also holds a ${object.kind}, which it no longer owns.`,
          ),
        ],
        steps: stepsFor(chart, object.kind, holder, rival),
      };
    }),
};
