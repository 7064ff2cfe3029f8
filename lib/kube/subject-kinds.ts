import type { ApiSubjectKind } from "./kinds";

export type SubjectKind = ApiSubjectKind | "Server";

/** What pages and commands need to know of a kind of subject. How it is judged is its class in `lib/diagnose/subjects`. */
export interface SubjectDescriptor {
  /** Its object opens in the editor. */
  isEditable: boolean;
  /** It leads to pods, which have logs and images. */
  hasPods: boolean;
  /** The kind of the object that goes with it by having its name and namespace. */
  partner?: ApiSubjectKind;
  /** Its place in a list, among subjects of one name. */
  rank: number;
  /** What `healthy` has been shown to mean. */
  proof: string;
}

export const SUBJECTS: Record<SubjectKind, SubjectDescriptor> = {
  Addon: {
    isEditable: false,
    hasPods: true,
    rank: 1,
    proof: "Its file is applied, and the workloads in it are ready.",
  },
  HelmChart: {
    isEditable: true,
    hasPods: true,
    partner: "HelmChartConfig",
    rank: 0,
    proof: "Its Job has finished, its release is deployed, and its workloads are ready.",
  },
  HelmChartConfig: {
    isEditable: true,
    hasPods: false,
    partner: "HelmChart",
    rank: 2,
    proof: "Its chart exists, and its values parse.",
  },
  Server: {
    isEditable: false,
    hasPods: false,
    rank: 3,
    proof: "What was read of its configuration, its manifests folder and its log shows no fault.",
  },
};

export const SUBJECT_KINDS = Object.keys(SUBJECTS) as SubjectKind[];

export function isSubjectKind(kind: string): kind is SubjectKind {
  return Object.hasOwn(SUBJECTS, kind);
}
