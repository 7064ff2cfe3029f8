import type { Release } from "@/lib/helm/record";
import type { ObjectRef } from "@/lib/kube/refs";
import type { HelmChart, JsonMap, KubeObject } from "@/lib/kube/types";
import type { Version } from "@/lib/kube/version";
import type { ExtraKind } from "./cluster-reader";

/** What a Job would ask of Helm. Nothing here is masked. */
export interface Run {
  chart: HelmChart;
  /** Every layer, merged. */
  values: JsonMap;
  /** For an upgrade: the release that Helm starts from, and the number of the newest revision. */
  upgrades?: { release: Release; newest: number };
  /** For a reinstall: the release that goes first. */
  uninstalls?: Release;
  /** Whether the Job's image holds Helm 4. */
  isHelm4: boolean;
  isServerSide: boolean;
  forcesConflicts: boolean;
  /** What the change itself writes before the Job runs, by API path. Undefined for an object that it deletes. */
  planned: ReadonlyMap<string, KubeObject | undefined>;
  /** For a run that comes after an upgrade of the cluster. */
  future?: FutureCluster;
}

/** How Helm will find the cluster changed. */
export interface FutureCluster {
  version: Version;
  /** The kinds that other charts will have defined by then. */
  kinds: ExtraKind[];
}

/** An error that the Job's Helm would meet, in Helm's own words. */
export interface HelmError {
  message: string;
  object?: ObjectRef;
  /** The object as it is in the cluster, and as the chart wants it. */
  live?: KubeObject;
  sent?: KubeObject;
  /** The value at fault, where that is certain. */
  valuePath?: (string | number)[];
  /** Helm meets it after it has stored the new revision, and so leaves the release `failed`. */
  failsRelease: boolean;
  isWhileFetching?: boolean;
  /** It may be a passing fault of the API server, unless a rule knows it. */
  isDoubtful?: boolean;
}

export interface ObjectChange {
  action: "create" | "change" | "delete";
  object: ObjectRef;
  before?: KubeObject;
  after?: KubeObject;
}
