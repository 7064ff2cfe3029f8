import type { ApiSubjectRef, ObjectRef, SubjectRef } from "@/lib/kube/refs";
import type { JsonMap } from "@/lib/kube/types";

/** What a fix asks because it cannot know. */
export interface Question {
  id: string;
  label: string;
  input: "text" | "secret" | "multiline" | "archive";
  help?: string;
  /** Filled in for the user to correct; never used unseen. */
  suggestion?: string;
  isOptional?: boolean;
}

export type Answers = Record<string, string | undefined>;

/** What a fix does, as data. `lib/change` turns actions into a plan. All but `patch` act on the finding's chart. */
export type Action =
  | { type: "patch"; object: ApiSubjectRef; patch: JsonMap }
  /** Creates the object, or adds these fields to the one that exists. */
  | { type: "ensure"; object: ObjectRef & { kind: "Secret" | "ConfigMap" | "Namespace" }; fields: JsonMap }
  /** Sets one key in the values that win, or with no `value` removes it wherever it is set. An override is the config's alone. */
  | { type: "value"; path: string[]; value?: JsonMap[string]; isOverride?: boolean }
  /** Sets the failure policy on whichever object wins; by default, to the safest that the cluster has. */
  | { type: "policy"; policy?: string }
  /** Lets Helm overwrite fields that others hold, under the safest policy. */
  | { type: "force-conflicts" }
  | { type: "restore-values"; revision: number }
  | { type: "adopt"; object: ObjectRef; detach?: boolean }
  | { type: "rename"; name: string }
  | { type: "host"; name: string; address: string }
  /** Moves a subject's values into the HelmChartConfig of another chart. */
  | { type: "move-values"; from: SubjectRef; to: SubjectRef }
  | { type: "free-release" }
  /** Deletes the HelmChart, or ends its deletion, and leaves the release installed. */
  | { type: "keep-release" }
  | { type: "rerun" };

export interface FixOffer {
  id: string;
  label: string;
  questions?: Question[];
  /** It helps only once the finding's steps have been taken. */
  followsSteps?: boolean;
  /** Throws a Failure if an answer cannot be used. */
  actions(answers: Answers): Action[];
}

/** An offer as it goes to a page or a report. */
export type FixSummary = Omit<FixOffer, "actions">;
