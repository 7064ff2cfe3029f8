import { isPackaged } from "@/lib/diagnose/overrides";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import {
  type ApplyMethod,
  applyMethodOf,
  type Capabilities,
  capabilitiesOf,
  failurePolicyOf,
  nextRun,
  type Run,
} from "@/lib/helm/controller";
import { firstOf } from "@/lib/kube/collections";
import { mapValues } from "@/lib/kube/json";
import { addonOf } from "@/lib/kube/marks";
import { flagOf, flagValues, isServer, nodeArgsOf } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import type { HelmChart, HelmChartConfig, HelmChartSpec, KubeNode } from "@/lib/kube/types";
import { hasReached, type Version } from "@/lib/kube/version";
import { CONTROLLERS, POLICY_DEFAULTED, REPAIRING_CONTROLLER } from "@/lib/kube/version-facts";
import type { NewChart, ReleaseCharts } from "./release-charts";

/** A HelmChart as the upgrade leaves it, and what the new controller then does with it. */
export interface NextChart {
  now: ChartSubject;
  /** The upgrade brings a new chart and a new file for it. */
  isReplaced: boolean;
  /** That chart, if the user gave it. */
  given?: NewChart;
  chart: HelmChart;
  config?: HelmChartConfig;
  capabilities: Capabilities;
  run: Run;
  applyMethod: ApplyMethod;
}

/** The job image that a server's flags fix for every chart. */
export function clusterJobImageOf(nodes: readonly KubeNode[]): { flag: string; image: string } | undefined {
  return firstOf(nodes.filter(isServer), (node) => {
    const passed = flagValues(nodeArgsOf(node), "helm-controller-arg").join("\n");
    const [own, image] = [flagOf(node, "helm-job-image"), /default-job-image=(\S+)/.exec(passed)?.[1]];
    return own ? { flag: "helm-job-image", image: own } : image ? { flag: "helm-controller-arg", image } : undefined;
  });
}

export function capabilitiesAt(version: Version, pinnedImage?: string): Capabilities {
  const { fields = [], jobImage = "v0.6.0" } = CONTROLLERS.find(({ since }) => hasReached(version, since)) ?? {};
  const properties = Object.fromEntries(fields.map((field) => [field, {}]));
  return capabilitiesOf({ properties }, pinnedImage || `rancher/klipper-helm:${jobImage}`);
}

/** k3s fills these in as it writes its own files. */
function filledIn(text: string, registry: string): string {
  return text
    .replaceAll("%{SYSTEM_DEFAULT_REGISTRY_RAW}%", registry)
    .replaceAll("%{SYSTEM_DEFAULT_REGISTRY}%", registry && `${registry}/`);
}

/** A field that the new file does not set stays as it is, and so do the `global` keys that RKE2 adds at each start. */
function specAfter({ spec, world }: ChartSubject, to: Version, shipped: HelmChartSpec | undefined): HelmChartSpec {
  if (!shipped)
    return hasReached(to, REPAIRING_CONTROLLER) ? { ...spec, failurePolicy: "retry", forceConflicts: true } : spec;
  const registry = firstOf(world.view.list("Node"), (node) => flagOf(node, "system-default-registry")) ?? "";
  const set = mapValues(shipped.set ?? {}, (value) => (typeof value === "string" ? filledIn(value, registry) : value));
  const valuesContent = shipped.valuesContent ? filledIn(shipped.valuesContent, registry) : spec.valuesContent;
  return { ...spec, ...shipped, valuesContent, set: { ...spec.set, ...set } };
}

/** A chart that Refloat does not know as packaged is one if the release has it, unless it is the user's copy of one. */
function isShipped(now: ChartSubject, given: NewChart | undefined): boolean {
  if (isPackaged(now)) return true;
  const isBundled = now.sourceType === "inline" || Boolean(now.spec.chart?.includes("%{KUBERNETES_API}%"));
  return Boolean(given) && isBundled && !(addonOf(now.object) && isPackagedName(now.ref.name));
}

export function nextChartOf(now: ChartSubject, to: Version, charts?: ReleaseCharts): NextChart {
  const given = charts?.charts.get(now.ref.name);
  const isReplaced = isShipped(now, given);
  const chart = isReplaced ? { ...now.object, spec: specAfter(now, to, given?.spec) } : now.object;
  // The API server fills in a CRD's default whenever it reads the object.
  const isDefaulted = now.config && !now.config.spec?.failurePolicy && hasReached(to, POLICY_DEFAULTED);
  const config =
    now.config && isDefaulted
      ? { ...now.config, spec: { ...now.config.spec, failurePolicy: "reinstall" } }
      : now.config;
  const capabilities = capabilitiesAt(
    to,
    chart.spec?.jobImage || clusterJobImageOf(now.world.view.list("Node"))?.image,
  );
  const run = nextRun(now.newest?.status, failurePolicyOf(chart, config), capabilities);
  const applyMethod = applyMethodOf(run, { chart, config }, now.releaseFacts()?.wasServerSide ?? false, capabilities);
  return { now, isReplaced, given: isReplaced ? given : undefined, chart, config, capabilities, run, applyMethod };
}
