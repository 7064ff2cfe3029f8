import { keyOf, type SubjectRef } from "@/lib/kube/refs";

/** What the user has typed and not yet applied. */
export interface Draft {
  text: string;
  /** The object's text when editing began. Absent for a new object. */
  base?: string;
  /** Where the text came from, if not from typing. */
  note?: string;
  /** What a merge found no place for. */
  lostComments?: string[];
}

export function draftKey(context: string | undefined, subject: SubjectRef | "new" | "paste"): string {
  return `refloat/draft/${context ?? ""}/${typeof subject === "string" ? subject : keyOf(subject)}`;
}
