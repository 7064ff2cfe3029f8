import { abortReasonOf, wayOutOfAbort } from "@/lib/diagnose/offers";
import { type HeldField, whoHasSet } from "@/lib/helm/conflicts";
import { failurePolicyOf, type Policy } from "@/lib/helm/controller";
import { layersOf, mergeLayers, usesSecrets } from "@/lib/helm/layers";
import { releaseNameOf } from "@/lib/helm/source";
import { formatPath, getIn, jsonEqual, leavesOf } from "@/lib/kube/json";
import { isUnmanaged } from "@/lib/kube/marks";
import { describeRef, keyOf, type NamespacedName, pathOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { type Declaration, hasValues, isActedOn } from "./declarations";
import type { Draft } from "./draft";
import { type Forecast, forecastOf } from "./forecast";
import { reusedValuesOf } from "./live-release";
import type { Rehearsal } from "./rehearsal/report";
import { adoptedBy, type Doomed, doomedBy, hasRole, heldFieldsOf } from "./stakes";

/** What the controller and Helm will do about a plan, for the person who is to allow it. */
export interface Outcome {
  chart: NamespacedName;
  /** `blocked`: a Job runs, and does nothing. `unknown`: the release cannot be read. */
  action: "nothing" | "install" | "upgrade" | "reinstall" | "uninstall" | "blocked" | "unknown";
  summary: string;
  ifItFails?: string;
  /** The user must type the chart's name. */
  mayUninstall: boolean;
  /** What that uninstall would delete, volumes and CRDs first. */
  deletes: Doomed[];
  /** A policy that would keep the release, or let it move on. */
  saferPolicy?: Policy;
  /** No loss is foreseen, but a failure would delete something vital. */
  isSaferPolicyAdvised?: boolean;
  wayOut?: Step;
  /** Fields that others hold, on which Helm will fail. */
  conflicts?: HeldField[];
  /** `forceConflicts` would get past them. */
  canForceConflicts?: boolean;
  /** Fields that others hold, and that Helm will set back. */
  overwrites?: HeldField[];
  /** Helm is running now, and the change would cut it off. */
  running?: { isAwaited: boolean; text: string };
  /** What could not be looked at, and so could make this wrong. */
  unchecked?: string[];
  /** Present wherever the Job starts Helm. */
  rehearsal?: Rehearsal;
  /** The loss is not an uninstall: the upgrade itself deletes something vital. */
  isDeletionOnly?: boolean;
  /** Nor is it Helm's doing: `chart` names an Addon, whose file has lost the objects. */
  isPrune?: boolean;
}

type Prediction = Pick<Outcome, "action" | "summary"> & Partial<Outcome>;

const IF_IT_FAILS: Record<Policy, string> = {
  reinstall: "the next try uninstalls the release and installs it anew",
  abort: "the release stays as it is until you step in",
  retry: "it is tried again and nothing is uninstalled",
};

/** Given no values at all, Helm keeps those of the last revision; given any, it drops them. */
async function reuseOf(draft: Draft, { before, after }: Forecast, chart: HelmChart): Promise<string> {
  if (hasValues(before) && hasValues(after)) return "";
  const stored = await reusedValuesOf(draft, chart);
  if (!hasValues(after) && (stored ? Object.keys(stored).length > 0 : hasValues(before)))
    return " No values are left, and Helm then keeps those of the last deployed revision. To be rid of them, keep one value, such as a default.";
  const given = mergeLayers(layersOf(chart, after.config));
  const dropped = leavesOf(stored ?? {}).filter(({ path }) => getIn(given, path) === undefined);
  if (dropped.length === 0) return "";
  const keys = listOf(dropped.map(({ path }) => formatPath(path)));
  const unless = usesSecrets(chart, after.config) ? ", unless valuesSecrets sets them" : "";
  return ` Helm has been reusing values of an earlier revision, and now drops these${unless}: ${keys}.`;
}

function renderedFrom({ chart, config }: Declaration): unknown {
  const { repo, chart: name, version, chartContent } = chart?.spec ?? {};
  return chart && [repo, name, version, chartContent, mergeLayers(layersOf(chart, config))];
}

/** Why a failure leads where it does. */
function reasonOf({ run, after }: Forecast, chart: HelmChart): string {
  const policy = failurePolicyOf(chart, after.config);
  if (run.onFailure === "abort") return abortReasonOf(policy);
  return policy === run.onFailure
    ? `the failure policy is ${policy}`
    : "the job image is too old to know a failure policy";
}

function runningOf({ helm, waitsForHelm, job, run }: Forecast): Outcome["running"] {
  if (typeof helm !== "object") return undefined;
  const after =
    job !== "install"
      ? "can leave the release unfinished"
      : run.action === "reinstall"
        ? "ends its work half way"
        : "the next run then takes over";
  return {
    isAwaited: waitsForHelm,
    text: waitsForHelm
      ? "Helm is running for this chart now. Apply waits until it has ended, and checks all this again."
      : `Helm is running for this chart now. This does not wait: it cuts Helm off, and ${after}.`,
  };
}

async function uninstalling(draft: Draft, forecast: Forecast, release: string): Promise<Prediction> {
  const { revisions, run } = forecast;
  const isThere = !revisions || run.state !== "absent";
  return {
    action: "uninstall",
    summary: isThere ? `A Job uninstalls the release ${release}.` : "A Job runs, and finds no release to uninstall.",
    mayUninstall: isThere,
    deletes: await doomedBy(draft, forecast),
  };
}

function blocked(forecast: Forecast, chart: HelmChart): Prediction {
  const { run, revisions = [] } = forecast;
  const status = revisions[0]?.status;
  if (run.action === "refuse") {
    return {
      action: "blocked",
      summary: `The release's newest record says ${status}. The Job then tries a first install, which Helm refuses on every try, since the name is taken.`,
      wayOut: { text: "Use the fix on the chart's page instead, which clears the way first." },
    };
  }
  const intro = "No policy here moves a failed release on and keeps it.";
  return {
    action: "blocked",
    summary: `The release is ${status} and ${reasonOf(forecast, chart)}, so the Job does nothing. This change alone has no effect.`,
    wayOut: run.saferPolicy ? undefined : wayOutOfAbort({ revisions, release: releaseNameOf(chart) }, intro),
  };
}

async function upgrading(draft: Draft, forecast: Forecast, chart: HelmChart): Promise<Prediction> {
  const { before, after, run, revisions = [], release, applyMethod, capabilities, waitsForHelm } = forecast;
  const from = waitsForHelm || !revisions[0] ? "" : ` from revision ${revisions[0].number}`;
  const summary = `A Job upgrades the release ${pathOf(releaseNameOf(chart))}${from}.${await reuseOf(draft, forecast, chart)}`;
  if (applyMethod === "client-side") return { action: "upgrade", summary };
  const isLoss = run.onFailure === "reinstall";
  const failing = (cause: string): Prediction => ({
    action: isLoss ? "reinstall" : "upgrade",
    summary: `The upgrade will fail${cause}. Then ${IF_IT_FAILS[run.onFailure]}, because ${reasonOf(forecast, chart)}.`,
    ifItFails: undefined,
    mayUninstall: isLoss,
  });
  if (applyMethod === "forced-on-client")
    return failing(': Helm refuses forceConflicts together with serverSide: "false"');

  const { held: all, unread } = await heldFieldsOf(draft, forecast);
  const held = all.filter(({ object }) => !draft.accepted.has(keyOf(object)));
  const hidden = revisions[0] && !release ? "the release's record" : listOf(unread.map(describeRef));
  const unchecked = hidden ? [`Whether someone else holds a field that the chart sets: ${hidden} cannot be read.`] : [];
  if (held.length === 0) return { action: "upgrade", summary, unchecked };
  if (applyMethod === "forced") return { action: "upgrade", summary, unchecked, overwrites: held };
  // Only a rehearsal knows what other values or another version will render.
  const rendersSame = draft.restoredManifest !== undefined || jsonEqual(renderedFrom(before), renderedFrom(after));
  const unless = rendersSame ? "" : ", unless this change gives the fields below the values that they have now";
  return {
    ...failing(`${unless}: Helm may not overwrite what ${whoHasSet(held.map(({ manager }) => manager))}`),
    conflicts: held,
    canForceConflicts: capabilities.canForceConflicts,
    unchecked,
  };
}

async function running(draft: Draft, forecast: Forecast, chart: HelmChart): Promise<Prediction> {
  const { before, run, revisions, waitsForHelm } = forecast;
  const release = releaseNameOf(chart);
  if (!revisions) {
    const mayUninstall = run.onFailure === "reinstall";
    const risk = mayUninstall ? " If it has failed, the Job uninstalls it first." : "";
    return {
      action: "unknown",
      summary: `A Job runs, but you may not read the release's records.${risk}`,
      mayUninstall,
    };
  }
  switch (run.action) {
    case "install": {
      const old = before.chart && releaseNameOf(before.chart).namespace;
      const leftBehind =
        old && old !== release.namespace ? ` A release in ${old} stays there, and is no longer managed.` : "";
      return { action: "install", summary: `A Job installs the release ${pathOf(release)}.${leftBehind}` };
    }
    case "upgrade":
      return upgrading(draft, forecast, chart);
    case "reinstall":
      return {
        action: "reinstall",
        summary: `The release is ${waitsForHelm ? "failing" : revisions[0]?.status} and ${reasonOf(forecast, chart)}, so the Job uninstalls it first and then installs it anew.`,
        mayUninstall: true,
      };
    default:
      return { ...blocked(forecast, chart), ifItFails: undefined };
  }
}

async function predict(draft: Draft, forecast: Forecast): Promise<Prediction> {
  const { name, chart, job, run } = forecast;
  const nothing = (summary: string): Prediction => ({ action: "nothing", summary });
  if (!chart) return nothing(`No Job runs: there is no HelmChart ${pathOf(name)}.`);
  if (!isActedOn(chart))
    return nothing(
      `No Job runs, and any release stays installed: the chart ${isUnmanaged(chart) ? "is unmanaged" : "has no source"}.`,
    );
  if (job === "delete") return uninstalling(draft, forecast, pathOf(releaseNameOf(chart)));

  const isDestructive = run.onFailure === "reinstall";
  const adopted = isDestructive ? await adoptedBy(draft, forecast) : [];
  if (!job && adopted.length === 0) return nothing("No Job runs: nothing that goes into the Job changes.");
  const prediction: Prediction = {
    saferPolicy: run.saferPolicy,
    ifItFails: `If Helm fails part way, ${IF_IT_FAILS[run.onFailure]}, because ${reasonOf(forecast, chart)}.`,
    ...(job ? await running(draft, forecast, chart) : nothing("No Job runs now.")),
  };
  if (!isDestructive) return prediction;

  const deletes = await doomedBy(draft, forecast);
  if (prediction.mayUninstall) return { ...prediction, deletes };
  if (adopted.length > 0) {
    const summary = `${prediction.summary} One failed run then deletes what the release has adopted: ${listOf(adopted.map(describeRef))}.`;
    return { ...prediction, summary, mayUninstall: true, deletes };
  }
  const holdsVital = deletes.some(({ isVital }) => isVital) || (await hasRole(draft, forecast));
  return { ...prediction, isSaferPolicyAdvised: holdsVital && run.saferPolicy !== undefined };
}

export async function outcomeOf(draft: Draft, name: NamespacedName): Promise<Outcome> {
  const forecast = await forecastOf(draft, name);
  const prediction = await predict(draft, forecast);
  const unchecked = [
    ...(prediction.unchecked ?? []),
    ...(forecast.helm === "hidden" ? ["Whether Helm is running now: you may not list the Job's pods."] : []),
  ];
  return {
    chart: forecast.name,
    mayUninstall: false,
    deletes: [],
    ...prediction,
    running: runningOf(forecast),
    unchecked,
  };
}
