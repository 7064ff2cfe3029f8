import { MARKS } from "@/lib/kube/marks";
import { threaded } from "@/lib/kube/threaded";
import type { DataObject, Facts, KubeObject } from "@/lib/kube/types";
import { type Knowledge, rememberingMasker } from "@/lib/redact/known";
import { maskObject } from "@/lib/redact/object";
import type { Masker } from "@/lib/redact/tree";
import { type IncludedObject, isReleaseRecord } from "./contents";

/** Masks the objects and logs of a snapshot. */

export interface ToMask extends Pick<IncludedObject, "object" | "known"> {
  /** What only the watch cache knows of it. */
  facts?: Pick<Facts, "declaredKeys" | "formerOwners">;
}

function maskedObjectOf({ object, facts }: ToMask, masker: Masker): KubeObject {
  if (isReleaseRecord(object)) {
    // It is no chart's, so its secrets are not known.
    const { data: _, ...rest } = object as DataObject;
    return { ...maskObject(rest, masker), data: { release: "" } } as DataObject;
  }
  const masked = maskObject(object, masker);
  if (!facts?.declaredKeys && !facts?.formerOwners) return masked;
  const annotations = { ...masked.metadata.annotations, [MARKS.snapshotFacts]: JSON.stringify(facts) };
  return { ...masked, metadata: { ...masked.metadata, annotations } };
}

/** Gives each as JSON. */
export const maskObjects = threaded("Masking objects", (entries: ToMask[]): string[] => {
  const maskers = new Map<Knowledge[], Masker>();
  return entries.map((entry) => {
    const masker = maskers.get(entry.known) ?? rememberingMasker(entry.known);
    maskers.set(entry.known, masker);
    return JSON.stringify(maskedObjectOf(entry, masker));
  });
});

/** It is masked whole before its end is taken, since a private key is known only by its first line. */
export const maskLog = threaded("Masking a log", (text: string, known: Knowledge[], lastLines?: number): string => {
  const masked = rememberingMasker(known).text(text);
  return lastLines
    ? masked
        .split("\n")
        .slice(-1 - lastLines)
        .join("\n")
    : masked;
});
