/** Which subjects read which topics, so that a change outdates only the verdicts that it touches. */
export class Dependencies {
  private readonly readers = new Map<string, Set<string>>();
  private readonly topics = new Map<string, ReadonlySet<string>>();

  constructor(private readonly onUnread: (topic: string) => void) {}

  readersOf(topic: string): Iterable<string> {
    return this.readers.get(topic) ?? [];
  }

  set(reader: string, topics: ReadonlySet<string>): void {
    const before = this.topics.get(reader);
    for (const topic of before ?? []) {
      const readers = topics.has(topic) ? undefined : this.readers.get(topic);
      if (!readers?.delete(reader) || readers.size > 0) continue;
      this.readers.delete(topic);
      this.onUnread(topic);
    }
    for (const topic of topics)
      if (!before?.has(topic) && !this.readers.get(topic)?.add(reader)) this.readers.set(topic, new Set([reader]));
    if (topics.size > 0) this.topics.set(reader, topics);
    else this.topics.delete(reader);
  }
}
