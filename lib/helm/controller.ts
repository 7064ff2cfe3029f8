import { parseImage } from "@/lib/kube/image";
import type { HelmChart, HelmChartConfig, HelmChartConfigSpec, Schema } from "@/lib/kube/types";
import { FIRST_IMAGE_WITH } from "@/lib/kube/version-facts";
import coerce from "semver/functions/coerce.js";

/** What helm-controller and its job image do with a release. Nothing else in Refloat interprets a failure policy. */

export type Policy = "reinstall" | "abort" | "retry";
/** A HelmChart or HelmChartConfig, of which only the spec counts. */
type Declared = Pick<HelmChart | HelmChartConfig, "spec">;

export interface Capabilities {
  helm: 3 | 4;
  /** The policies that both the CRD and the job image know. */
  policies: Policy[];
  canForceConflicts: boolean;
  /** The controller replaces a finished Job until the release is deployed with the hash of its settings. */
  repairsRelease: boolean;
  /** The job image writes that hash. Without it, a controller that repairs never stops. */
  labelsRelease: boolean;
  /** The unfinished statuses that the job image marks as failed before it acts. */
  resets: string[];
}

export type ReleaseState =
  | "absent"
  | "deployed"
  /** An upgrade was cut off. It is tried again under any policy. */
  | "interrupted"
  /** The failure policy decides. */
  | "failed"
  /** The job image tries a plain install, which Helm refuses while the records hold the name. */
  | "name-taken";

export interface Run {
  state: ReleaseState;
  /** `reinstall` uninstalls first. `abort` and `refuse` fail on every try, and change nothing. */
  action: "install" | "upgrade" | "reinstall" | "abort" | "refuse";
  /** What the try after a failed one does. */
  onFailure: Policy;
  /** The policy that would keep a failed release and, if it can, move it on. Absent where that holds already. */
  saferPolicy?: Policy;
}

function versionOf(image: string | undefined): ReturnType<typeof coerce> {
  return coerce(/^v?\d+\.\d+\.\d+/.exec(parseImage(image ?? "")?.tag ?? "")?.[0]);
}

/** Whether a klipper-helm image is older than another, by their tags. False where a tag is no version. */
export function isImageOlder(image: string, other: string): boolean {
  const floor = versionOf(other);
  return floor !== null && versionOf(image)?.compare(floor) === -1;
}

/**
 * From the HelmChart CRD's schema and the chart's job image. Where one of them is hidden, or the tag is no version,
 * the two are taken to be of one age.
 */
export function capabilitiesOf(schema: Schema | undefined, jobImage: string | undefined): Capabilities {
  const fields = schema?.properties;
  const version = versionOf(jobImage);
  const isRecent = !fields || "forceConflicts" in fields;
  const imageHas = (ability: keyof typeof FIRST_IMAGE_WITH, byDefault = isRecent): boolean =>
    version ? version.compare(FIRST_IMAGE_WITH[ability]) >= 0 : byDefault;
  const hasAbort = (!fields || "failurePolicy" in fields) && imageHas("failurePolicy", true);
  const hasRetry = isRecent && imageHas("retry");
  // The first controller with forceConflicts passed it as a flag, and later ones leave it to the image.
  const passesForce = fields && !("serverSide" in fields) ? imageHas("helm4") : imageHas("applySettings");
  return {
    helm: imageHas("helm4") ? 4 : 3,
    policies: ["reinstall", ...(hasAbort ? ["abort" as const] : []), ...(hasRetry ? ["retry" as const] : [])],
    canForceConflicts: isRecent && passesForce,
    repairsRelease: fields ? isRecent : imageHas("configHash"),
    labelsRelease: imageHas("configHash"),
    resets: [
      ...["pending-install", "pending-upgrade", "pending-rollback"],
      ...(imageHas("resetsUninstalling", true) ? ["uninstalling"] : []),
      ...(imageHas("resetsSuperseded", true) ? ["superseded"] : []),
    ],
  };
}

/** The config's setting wins, even one that the API server filled in. */
export function settingOf<Field extends "failurePolicy" | "serverSide" | "forceConflicts">(
  field: Field,
  chart: Declared,
  config?: Declared,
): HelmChartConfigSpec[Field] {
  const override = config?.spec?.[field];
  return override || override === false ? override : chart.spec?.[field];
}

/** The policy as it is written. What it leads to is `onFailure`. */
export function failurePolicyOf(chart: Declared, config?: Declared): string {
  return settingOf("failurePolicy", chart, config) || "reinstall";
}

/** Whether a config takes away the protection that its chart asks for. */
export function weakensPolicy(chart: Declared, config: Declared): boolean {
  return ["abort", "retry"].includes(failurePolicyOf(chart)) && failurePolicyOf(chart, config) === "reinstall";
}

/** `status` is that of the newest record, if there is one. */
export function releaseStateOf(status: string | undefined, { resets }: Capabilities): ReleaseState {
  if (status === undefined) return "absent";
  if (status === "deployed") return "deployed";
  if (resets.includes(status))
    return status === "pending-upgrade" || status === "superseded" ? "interrupted" : "failed";
  return status === "failed" || status === "unknown" ? "failed" : "name-taken";
}

/** What the next try of a Job with this policy does. */
export function nextRun(status: string | undefined, policy: string, capabilities: Capabilities): Run {
  const { policies } = capabilities;
  // An image stops at a policy that it does not know, unless it knows of none.
  const onFailure = policies.find((one) => one === policy) ?? (policies.includes("abort") ? "abort" : "reinstall");
  const state = releaseStateOf(status, capabilities);
  const actions = {
    absent: "install",
    deployed: "upgrade",
    interrupted: "upgrade",
    failed: onFailure === "retry" ? "upgrade" : onFailure,
    "name-taken": "refuse",
  } as const;
  const [action, safest] = [actions[state], policies.at(-1)];
  const wouldHelp = safest !== onFailure && (onFailure === "reinstall" || action === "abort");
  return { state, action, onFailure, saferPolicy: wouldHelp ? safest : undefined };
}

/**
 * How Helm sends a run's objects. Only `server-side` fails on a field that another manager holds. Helm fails every
 * `forced-on-client` run, since only a server-side apply can force, and the job image passes both settings on.
 */
export type ApplyMethod = "client-side" | "server-side" | "forced" | "forced-on-client";

/** `wasServerSide` is what the newest record says, which `serverSide: auto` follows in an upgrade. */
export function applyMethodOf(
  { action }: Pick<Run, "action">,
  { chart, config }: { chart: Declared; config?: Declared },
  wasServerSide: boolean,
  { helm, canForceConflicts }: Capabilities,
): ApplyMethod {
  const setting = (canForceConflicts && settingOf("serverSide", chart, config)) || "auto";
  const isServerSide = setting === "auto" ? action !== "upgrade" || wasServerSide : setting === "true";
  const isForced = canForceConflicts && settingOf("forceConflicts", chart, config);
  if (isForced && setting === "false") return "forced-on-client";
  if (helm === 3 || !isServerSide) return "client-side";
  return isForced ? "forced" : "server-side";
}
