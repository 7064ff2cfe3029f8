import type { HeldField } from "@/lib/helm/conflicts";
import type { ReleaseFacts } from "@/lib/helm/release-facts";
import type { Revision } from "@/lib/helm/revisions";
import type { SecretData } from "@/lib/helm/secret-data";
import type { Kind } from "@/lib/kube/kinds";
import type { ApiRef, NamespacedName } from "@/lib/kube/refs";
import type { JsonMap, KubeObject, LabelSelector } from "@/lib/kube/types";
import type { LogLocation } from "./finding";
import type { LogDigest } from "./log-digest";

/** Evidence that costs a request. Equal wants share one answer, so `version` says when an answer is outdated. */
export type Want =
  | { type: "log"; log: LogLocation; version: string }
  | { type: "output"; log: LogLocation; version: string }
  | { type: "defaults"; record: Revision["record"]; version: string }
  | { type: "release"; record: Revision["record"]; version: string }
  | { type: "secret"; name: NamespacedName; version: string }
  | { type: "members"; apiVersion: string; kind: string; version: string }
  /** With `release`, the object is held against that manifest. */
  | { type: "member"; ref: ApiRef; release?: Pick<Revision, "record" | "resourceVersion">; version: string }
  | { type: "object"; kind: Kind; name: NamespacedName; isProofNeeded?: boolean; version: string }
  | { type: "objects"; kind: Kind; namespace?: string; labels?: LabelSelector; whole?: boolean; version: string };

export interface Answer {
  log: LogDigest;
  /** The last lines of an application's log. */
  output: { lines: string[]; firstLine: number };
  /** The chart's own values. */
  defaults: JsonMap;
  release: ReleaseFacts;
  /** Read only to be masked. */
  secret: SecretData;
  /** The objects of one kind that Helm made, by path. Those that another manager has written have their version. */
  members: Map<string, string | undefined>;
  /** The fields that another manager holds with another value; null if the object does not exist. */
  member: Omit<HeldField, "object">[] | null;
  /** Null if it does not exist. */
  object: KubeObject | null;
  objects: KubeObject[];
}

export type Fetched<Value> =
  | { status: "ready"; value: Value }
  | { status: "pending" }
  /** `isDamaged`: it was read, and makes no sense. */
  | { status: "failed"; reason: string; isDamaged?: boolean };

export type EvidenceReader = <Wanted extends Want>(want: Wanted) => Fetched<Answer[Wanted["type"]]>;

export function releaseWant({ record, resourceVersion }: Revision): Extract<Want, { type: "release" }> {
  return { type: "release", record, version: resourceVersion };
}
