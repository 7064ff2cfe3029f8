import { MINUTE } from "@/lib/kube/time";
import { LRUCache } from "lru-cache";
import { createHmac } from "node:crypto";
import type { Applied } from "./apply";
import type { Inventory } from "./losses";
import type { ChangeContext } from "./plan";

/** What recent writes came to, for a caller whose reply was lost and for telling losses afterwards. */

export interface Receipt {
  applied: Promise<Applied>;
  inventories: Inventory[];
  isPending: boolean;
}

/** Next gives each bundle its own copy of this module. */
function receipts(): LRUCache<string, Receipt> {
  const holder = globalThis as { __refloatReceipts?: LRUCache<string, Receipt> };
  return (holder.__refloatReceipts ??= new LRUCache({ max: 200, ttl: 24 * 60 * MINUTE }));
}

/** Each user has their own. */
function keyOf({ secret }: ChangeContext, fingerprint: string): string {
  return createHmac("sha256", secret).update(fingerprint).digest("hex");
}

export function receiptOf(context: ChangeContext, fingerprint: string): Receipt | undefined {
  return receipts().get(keyOf(context, fingerprint));
}

/** An apply that throws has written nothing, and leaves no receipt. */
export function keepReceipt(
  context: ChangeContext,
  fingerprint: string,
  apply: (inventories: Inventory[]) => Promise<Applied>,
): Promise<Applied> {
  const [key, inventories]: [string, Inventory[]] = [keyOf(context, fingerprint), []];
  const receipt = { applied: apply(inventories), inventories, isPending: true };
  receipts().set(key, receipt);
  receipt.applied.then(
    () => (receipt.isPending = false),
    () => receipts().delete(key),
  );
  return receipt.applied;
}

/** A new preview with the same fingerprint shows that the earlier write has been taken back. */
export function dropReceipt(context: ChangeContext, fingerprint: string): void {
  if (!receiptOf(context, fingerprint)?.isPending) receipts().delete(keyOf(context, fingerprint));
}
