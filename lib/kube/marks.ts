import type { NamespacedName } from "./refs";
import type { KubeObject } from "./types";

/** The labels and annotations by which controllers mark what is theirs. */
export const MARKS = {
  managedBy: "app.kubernetes.io/managed-by",
  releaseName: "meta.helm.sh/release-name",
  releaseNamespace: "meta.helm.sh/release-namespace",
  chart: "helmcharts.helm.cattle.io/chart",
  configHash: "helmcharts.helm.cattle.io/configHash",
  unmanaged: "helmcharts.helm.cattle.io/unmanaged",
  claimedBy: "helmcharts.cattle.io/managed-by",
  ownerGvk: "objectset.rio.cattle.io/owner-gvk",
  ownerName: "objectset.rio.cattle.io/owner-name",
  applied: "objectset.rio.cattle.io/applied",
  addonKinds: "addon.k3s.cattle.io/gvks",
  lastApplied: "kubectl.kubernetes.io/last-applied-configuration",
  /** On a chart while Refloat changes several objects. */
  unfinished: "helmcharts.refloat.io/unfinished",
  /** On a HelmChartConfig whose values have been copied to the keys of a coming chart. */
  copiedForUpgrade: "helmcharts.refloat.io/copied-for-upgrade",
  /** On the DaemonSets and pods that ServiceLB makes for a Service. */
  serviceLbName: "svccontroller.k3s.cattle.io/svcname",
  serviceLbNamespace: "svccontroller.k3s.cattle.io/svcnamespace",
  /** On a chart or Job that a dump does not hold, but that was worked out from the pod that this names. */
  inferredFrom: "helmcharts.refloat.io/inferred-from",
  /** Written only into snapshots, for facts whose source is masked away or was seen over time. */
  snapshotFacts: "refloat.io/facts",
} as const;

export const WRANGLER_PREFIX = "objectset.rio.cattle.io/";
/** With a claim's uid, the name of the pod by which local-path makes its volume. */
export const VOLUME_HELPER_PREFIX = "helper-pod-create-pvc-";
export const ADDON_NAMESPACE = "kube-system";
export const HELM_FINALIZERS = ["wrangler.cattle.io/on-helm-chart-remove", "wrangler.cattle.io/helm-controller"];

type Marked = Pick<KubeObject, "metadata">;

export function annotationOf(object: Marked, key: string): string | undefined {
  return object.metadata.annotations?.[key];
}

export function labelOf(object: Marked, key: string): string | undefined {
  return object.metadata.labels?.[key];
}

/** The name of the Addon that applied this object. Fleet and helm-controller use the same keys, hence the check. */
export function addonOf(object: Marked): string | undefined {
  return annotationOf(object, MARKS.ownerGvk) === "k3s.cattle.io/v1, Kind=Addon"
    ? annotationOf(object, MARKS.ownerName)
    : undefined;
}

/** The kinds that an Addon's file held when it was applied. */
export function appliedKindsOf(addon: Marked): Pick<KubeObject, "apiVersion" | "kind">[] {
  return [...(annotationOf(addon, MARKS.addonKinds) ?? "").matchAll(/\/?([^;,]+), Kind=(\w+)/g)].map(
    ([, apiVersion = "", kind = ""]) => ({ apiVersion, kind }),
  );
}

/** The Helm release that this object belongs to. */
export function releaseOf(object: Marked): NamespacedName | undefined {
  const name = annotationOf(object, MARKS.releaseName);
  return name ? { name, namespace: annotationOf(object, MARKS.releaseNamespace) ?? "" } : undefined;
}

/** The controller looks only at whether the annotation is there: even "false" counts. */
export function isUnmanaged(object: Marked): boolean {
  return annotationOf(object, MARKS.unmanaged) !== undefined;
}

/** For a chart that is not the cluster's own object, a sentence that says so. */
export function inferenceOf(chart: Marked): string | undefined {
  const pod = annotationOf(chart, MARKS.inferredFrom);
  return pod && `This HelmChart is inferred from the pod ${pod}, so its values and other settings are not known.`;
}
