import type { Intent } from "@/lib/change/intent";

/** The change whose review led to the Fork page. */
export interface Reviewed {
  title: string;
  intent: Intent;
  /** The name of the chart that it changes. */
  name: string;
}

export function reviewedKey(context: string | undefined): string {
  return `refloat/to-fork/${context ?? ""}`;
}
