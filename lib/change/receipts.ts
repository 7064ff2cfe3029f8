import type { NamespacedName } from "@/lib/kube/refs";
import { MINUTE } from "@/lib/kube/time";
import { LRUCache } from "lru-cache";
import { createHmac } from "node:crypto";
import type { Applied } from "./apply";
import type { Inventory } from "./losses";
import type { ChangeContext } from "./plan";

/** What recent writes came to, for a caller whose reply was lost and for telling losses afterwards. */

/** The charts that an apply runs one at a time, in order, and how many have had their turn. Empty for any other apply. */
export interface Run {
  fingerprint: string;
  title: string;
  charts: NamespacedName[];
  finished: number;
}

/** What an apply fills in as it goes, and the way to stop it. */
export interface Underway {
  inventories: Inventory[];
  run: Run;
  stopper: AbortController;
}

export interface Receipt extends Underway {
  applied: Promise<Applied>;
  cluster: string;
  isPending: boolean;
  startedAt: number;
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

/** This user's bulk runs on this cluster, newest first. */
export function bulkReceiptsOf(context: ChangeContext): Receipt[] {
  return [...receipts().entries()]
    .filter(
      ([key, { run, cluster }]) =>
        run.charts.length > 0 && cluster === context.cluster && key === keyOf(context, run.fingerprint),
    )
    .map(([, receipt]) => receipt)
    .sort((a, b) => b.startedAt - a.startedAt);
}

/** An apply that throws has written nothing, and leaves no receipt. */
export function keepReceipt(
  context: ChangeContext,
  fingerprint: string,
  apply: (underway: Underway) => Promise<Applied>,
): Promise<Applied> {
  const key = keyOf(context, fingerprint);
  const run = { fingerprint, title: "", charts: [], finished: 0 };
  const underway: Underway = { inventories: [], run, stopper: new AbortController() };
  const receipt = {
    ...underway,
    applied: apply(underway),
    cluster: context.cluster,
    isPending: true,
    startedAt: Date.now(),
  };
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
