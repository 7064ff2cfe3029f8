import { groupBy } from "@/lib/kube/collections";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";

export interface RootGroup<Item> {
  root: Item;
  blocked: Item[];
}

/** Groups subjects under the one that each finally waits for. In a cycle, the first by key stands for all. */
export function groupByRoot<Item extends SubjectRef>(
  items: readonly Item[],
  blockerOf: (item: Item) => string | undefined,
): RootGroup<Item>[] {
  const byKey = new Map(items.map((item) => [keyOf(item), item]));
  const rootOf = (item: Item): Item => {
    const chain = [item];
    for (let last = item; ;) {
      const next = byKey.get(blockerOf(last) ?? "");
      if (!next) return last;
      if (chain.includes(next)) return chain.slice(chain.indexOf(next)).reduce((a, b) => (keyOf(a) < keyOf(b) ? a : b));
      chain.push((last = next));
    }
  };
  return [...groupBy(items, rootOf)].map(([root, members]) => ({
    root,
    blocked: members.filter((member) => member !== root),
  }));
}

export interface Cause<Item> {
  /** The fault of the cluster that the roots share, if it is one. */
  fault?: string;
  groups: [RootGroup<Item>, ...RootGroup<Item>[]];
}

/** Puts the groups whose roots show one cluster fault together, before all others. */
export function groupByFault<Item>(
  groups: readonly RootGroup<Item>[],
  faultOf: (item: Item) => string | undefined,
): Cause<Item>[] {
  return [...groupBy(groups, (group) => faultOf(group.root) ?? group).values()]
    .map((members) => ({ fault: faultOf(members[0].root), groups: members }))
    .sort((a, b) => Number(!a.fault) - Number(!b.fault));
}
