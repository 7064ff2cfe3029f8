import type { FixOffer } from "@/lib/diagnose/fix";
import { patchSpec, simpleFix, valueFix } from "@/lib/diagnose/offers";
import { overridesOf } from "@/lib/diagnose/overrides";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { formatPath } from "@/lib/kube/json";
import { KINDS } from "@/lib/kube/kinds";
import { addonOf } from "@/lib/kube/marks";
import { describeRef, type ObjectRef } from "@/lib/kube/refs";
import type { Step } from "@/lib/site/step";
import { onHelmError } from "./helm-error";

const CONFLICT = /(\w+) "([^"]+)" in namespace "([^"]*)" exists and cannot be imported/;

/** No value renames these, so only one release can hold them. */
const FIXED_NAMES = ["CustomResourceDefinition", "APIService", "Namespace"];

function wayToShare(chart: ChartSubject, { kind, name }: ObjectRef): { step: Step; fixes: FixOffer[] } {
  const intro = `Two releases want one name, and only one can have the ${kind} ${name}.`;
  if (FIXED_NAMES.includes(kind))
    return { step: { text: `${intro} Turn it off in this chart's values.`, tool: "values" }, fixes: [] };
  const path = overridesOf(chart).find(
    ({ path, value }) =>
      /name(Override)?$/i.test(path.at(-1) ?? "") && typeof value === "string" && `${name}-`.startsWith(`${value}-`),
  )?.path;
  const key = path ? formatPath(path) : "fullnameOverride";
  const how = path ? `change ${key}, which gives it that name` : `most charts take ${key} for that`;
  return {
    step: { text: `${intro} To keep both, give this one's objects other names: ${how}.`, tool: "editor" },
    fixes: [{ ...valueFix(key), label: `Give its objects other names (${key})` }],
  };
}

export const ownershipConflict: Rule = {
  code: "ownership-conflict",
  stage: "apply",
  severity: "error",
  title: "An object exists and is not this release's",
  meaning:
    "Helm takes over an existing object only if three marks on it name this release. It reports one such object per run, so more may follow.",
  remedy: "Adopt the object into the release. If another release has it, give this one's objects other names.",
  chart: onHelmError(CONFLICT, ({ 1: kind = "", 2: name = "", 3: namespace = "", input }, chart) => {
    const object = { kind, namespace, name };
    const current = (key: string): string | undefined =>
      new RegExp(`${key}" must equal "[^"]*": current value is "([^"]*)"`).exec(input)?.[1];
    const [release, releaseNamespace, tool] = [
      current("release-name"),
      current("release-namespace"),
      current("managed-by"),
    ];
    const known = KINDS.find((one) => one === kind);
    const live =
      known && chart.world.peek({ type: "object", kind: known, name: object, version: chart.job?.metadata.uid ?? "" });
    const addon = live?.status === "ready" && live.value ? addonOf(live.value) : undefined;
    const releaseOwner =
      (release ?? releaseNamespace) &&
      `the release ${releaseNamespace ?? chart.release.namespace}/${release ?? chart.release.name}`;
    const owner = releaseOwner ?? (addon && `the Addon ${addon}`) ?? tool;
    const takesAll = simpleFix(
      "takeOwnership",
      "Take over every object (takeOwnership)",
      patchSpec(chart, { takeOwnership: true }),
    );
    const canTakeAll = chart.supports("takeOwnership") && !chart.spec.takeOwnership;
    const shared = releaseOwner ? wayToShare(chart, object) : undefined;
    const takeStep: Step = {
      text: `Adopt it only if ${releaseOwner} is gone or is being replaced by this one. That is refused until you override the owner (--override-owner).`,
      tool: "adopt",
    };
    return {
      summary: `${describeRef(object)} already exists${owner ? ` and belongs to ${owner}` : ", made outside Helm"}`,
      steps: [
        ...(shared ? [shared.step] : []),
        ...(kind === "Namespace"
          ? [
              {
                text: `The chart makes this namespace itself${chart.spec.createNamespace ? ", and so does createNamespace" : ""}. It is safer to turn that off in its values, if it has such a value: once adopted, the namespace and all in it go with an uninstall.`,
              },
            ]
          : []),
        shared ? takeStep : { text: "To adopt several objects at once, use the Adopt page.", tool: "adopt" },
        ...(canTakeAll
          ? [
              {
                text: "takeOwnership skips the check for every object of the chart, even those of other releases, and an uninstall then deletes them all.",
              },
            ]
          : []),
      ],
      fixes: [
        ...(shared?.fixes ?? []),
        simpleFix(
          "adopt",
          releaseOwner ? `Take ${kind} ${name} from ${releaseOwner}` : `Adopt ${kind} ${name}`,
          { type: "adopt", object },
          { type: "rerun" },
        ),
        ...(addon
          ? [
              simpleFix(
                "adopt-detach",
                `Adopt it and detach it from ${addon}`,
                { type: "adopt", object, detach: true },
                { type: "rerun" },
              ),
            ]
          : []),
        ...(canTakeAll ? [takesAll] : []),
      ],
    };
  }),
};
