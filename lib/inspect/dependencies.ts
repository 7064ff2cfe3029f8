/** Which subjects read which topics, so that a change outdates only the verdicts that it touches. */
export class Dependencies {
  private readonly readers = new Map<string, Set<string>>();
  private readonly topics = new Map<string, ReadonlySet<string>>();

  constructor(private readonly onUnread: (topic: string) => void) {}

  readersOf(topic: string): Iterable<string> {
    return this.readers.get(topic) ?? [];
  }

  set(reader: string, topics: ReadonlySet<string>): void {
    for (const topic of this.topics.get(reader) ?? []) {
      const readers = this.readers.get(topic);
      if (topics.has(topic) || !readers?.delete(reader) || readers.size > 0) continue;
      this.readers.delete(topic);
      this.onUnread(topic);
    }
    for (const topic of topics) this.readers.set(topic, (this.readers.get(topic) ?? new Set()).add(reader));
    if (topics.size > 0) this.topics.set(reader, topics);
    else this.topics.delete(reader);
  }
}
