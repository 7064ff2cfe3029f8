import type { ObjectRef, SubjectRef } from "@/lib/kube/refs";
import type { FileLocation } from "@/lib/kube/server";
import type { Code } from "@/lib/manifest/code";
import type { Step } from "@/lib/site/step";
import type { FixOffer } from "./fix";

export const STATES = ["stuck", "warning", "working", "unknown", "healthy"] as const;
export type State = (typeof STATES)[number];
export type Severity = "error" | "warning" | "info";

/** One attempt of one container. */
export interface LogLocation {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
  /** Its number, which still names it once a restart has changed what `previous` means. */
  attempt?: number;
  line?: number;
}

/** A file on a server, and perhaps a line of it. */
export interface ServerLocation extends FileLocation {
  server: string;
}

/** Something that the cluster said, quoted. */
export interface Evidence {
  /** Where it was read, for people. */
  source: string;
  text: string;
  field?: { object: ObjectRef; path: string[] };
  log?: LogLocation;
  file?: ServerLocation;
}

/** What a rule reports. */
export interface Detection {
  /** What is wrong, in a sentence that stands alone. Subjects with the same summary are grouped. */
  summary: string;
  /** Where a pod is at fault, the name of its trouble, such as `out-of-memory`. */
  reason?: string;
  evidence: Evidence[];
  /** Replaces the rule's general explanation. */
  why?: string;
  steps?: Step[];
  fixes?: FixOffer[];
  blockedBy?: SubjectRef;
  /** The fault of a node or of the cluster behind it, as a sentence. Subjects with the same one are shown together. */
  fault?: string;
  /** Set while the error is expected to clear by itself: what the subject waits for. It is then working, not stuck. */
  awaits?: string;
}

/** A detection to which its caller adds the main evidence. */
export type DetectionDraft = Omit<Detection, "evidence"> & { evidence?: Evidence[] };

export interface Finding extends Omit<Detection, "awaits"> {
  code: Code;
  severity: Severity;
  why: string;
  steps: Step[];
  fixes: FixOffer[];
  /** Subjects that wait for one another in a ring, starting with this one. */
  cycle?: SubjectRef[];
}

export interface Verdict extends SubjectRef {
  state: State;
  /** Root cause first. */
  findings: Finding[];
  /** For `working`, what it waits for; for `unknown`, what could not be read. */
  activity?: string;
  /** What could not be checked, and what would settle it. */
  unchecked: string[];
}
