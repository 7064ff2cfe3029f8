import type { Applied } from "@/lib/change/apply";

/** What this tab last wrote. It is stored before the request goes out, so that a lost reply can be asked for again. */
export interface Written {
  title: string;
  fingerprint: string;
  sentAt: number;
  /** Absent until the reply has come. */
  applied?: Applied;
  isUndoRefused?: boolean;
}

export const APPLY_KEY = ["apply"];

export function lastWriteKey(context: string | undefined): string {
  return `refloat/last-apply/${context ?? ""}`;
}
