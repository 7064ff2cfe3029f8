export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export function uniqueBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Item[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Each with how many items came before it. */
export function* chunksOf<Item>(items: readonly Item[], size: number): Generator<[done: number, chunk: Item[]]> {
  for (let done = 0; done < items.length; done += size) yield [done, items.slice(done, done + size)];
}

export function isPresent<Item>(item: Item | undefined | null | false | "" | 0): item is Item {
  return Boolean(item);
}

/** The first result that `find` gives for any item. */
export function firstOf<Item, Result>(
  items: Iterable<Item>,
  find: (item: Item) => Result | undefined,
): Result | undefined {
  for (const item of items) {
    const result = find(item);
    if (result !== undefined) return result;
  }
  return undefined;
}

/** Computes on first use, once. */
export function once<Value>(compute: () => Value): () => Value {
  let result: { value: Value } | undefined;
  return () => (result ??= { value: compute() }).value;
}

const REMEMBERED = 10_000;

/**
 * Keeps the results for texts that come again and again. It forgets all at once when it is full, which costs much less
 * than an LRU cache's bookkeeping on each hit.
 */
export function remembering<Result>(compute: (text: string) => Result, maxLength = 100): (text: string) => Result {
  const known = new Map<string, Result>();
  return (text) => {
    if (text.length > maxLength) return compute(text);
    const held = known.get(text);
    if (held !== undefined) return held;
    if (known.size >= REMEMBERED) known.clear();
    // A substring keeps its whole parent alive; the copy lets it go.
    const copy = ` ${text}`.slice(1);
    const result = compute(copy);
    known.set(copy, result);
    return result;
  };
}
