import type { Detection, Evidence } from "@/lib/diagnose/finding";
import type { KeyQuery } from "@/lib/helm/find-value";
import type { Json } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import type { PodOwner, TroubledPod } from "./troubled-pod";

export const REASON_GROUPS = {
  scheduling: "Scheduling",
  volumes: "Volumes",
  "start-up": "Start-up",
  crashes: "Crashes",
  services: "Beyond pods",
} as const;

/** An edit of the pod's declaration. Who declares the pod decides how it is made: by a value, in a file, or not at all. */
export interface Change {
  /** An imperative with no full stop: "Raise the memory limit". */
  text: string;
  /** The field of the pod or its claim, for where no value is found. */
  field: string;
  /** Where charts keep this setting, likeliest first. */
  keys: KeyQuery[];
  /** The container that it concerns, whose name may be part of the key. */
  container?: string;
  /** The value to suggest, given the one in force, the one that it overrides, and the chart's default. */
  to?(current: Json | undefined, beneath: Json | undefined, byDefault: Json | undefined): Json | undefined;
  /** Without a key, say nothing of it. */
  needsKey?: boolean;
}

export interface Explanation extends Pick<Detection, "blockedBy" | "awaits" | "fault" | "why" | "fixes"> {
  /** Completes "… is not ready: …". */
  summary: string;
  evidence: (Evidence | false | undefined)[];
  /** In the order in which to try them. They are not masked, so they quote no log. */
  steps: (Step | Change | false | undefined)[];
}

/** One way in which a pod fails, whether it is a workload's, a hook's or the install pod. */
export interface Reason {
  name: string;
  group: keyof typeof REASON_GROUPS;
  title: string;
  meaning: string;
  remedy: string;
  /** It often clears by itself, so it counts only once the pod has had its two minutes. */
  isPatient?: boolean;
  /** It says only that something is slow, so it counts only once the wait has run out. */
  isLastResort?: boolean;
  pod?(pod: TroubledPod): Explanation | undefined;
  /** For trouble that leaves no unready pod to look at. */
  owner?(owner: PodOwner): Explanation | undefined;
}
