import { releaseNameOf } from "@/lib/helm/source";
import { unique } from "@/lib/kube/collections";
import { type Kind, resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { type ClusterState, TOPIC } from "@/lib/kube/state";
import { listOf } from "@/lib/kube/text";
import { Feed, type FeedContext } from "./feed";
import { WATCHED } from "./watched";

const MAX_FALLBACK_NAMESPACES = 20;

interface KindFeeds {
  wide: Feed;
  /** By namespace, while the cluster-wide feed is forbidden. */
  narrow: Map<string, Feed>;
}

/** One feed for each watched kind. Where one is forbidden, it falls back to the namespaces that matter. */
export class WatchCache {
  private readonly kinds: KindFeeds[];
  private readonly context: FeedContext;
  private readonly state: ClusterState;
  private readonly unsubscribe: () => void;
  private named: string[] = [];

  /** `namespaces` are the user's own, to try first. */
  constructor(
    context: FeedContext,
    private readonly namespaces: () => string[],
  ) {
    this.state = context.state;
    this.context = { ...context, onChange: () => (this.adjust(), context.onChange()) };
    this.kinds = WATCHED.map((watched) => ({ wide: new Feed(watched, this.context), narrow: new Map() }));
    this.unsubscribe = this.state.subscribe((topics) => {
      const isNarrowed = topics.includes(TOPIC.kind("HelmChart")) && this.kinds.some(({ narrow }) => narrow.size > 0);
      if (isNarrowed && this.kinds.every(({ wide }) => wide.phase !== "starting"))
        queueMicrotask(this.context.onChange);
    });
  }

  feeds(): Feed[] {
    return this.kinds.flatMap(({ wide, narrow }) => [wide, ...narrow.values()]);
  }

  isInstalled(kind: Kind): boolean {
    return !this.feeds().some((feed) => feed.watched.kind === kind && feed.phase === "absent");
  }

  lookIn(namespaces: string[]): void {
    if (namespaces.every((one) => this.named.includes(one))) return;
    this.named = unique([...namespaces, ...this.named]).slice(0, MAX_FALLBACK_NAMESPACES);
    this.context.onChange();
  }

  stop(): void {
    this.unsubscribe();
    for (const feed of this.feeds()) feed.stop();
    this.kinds.length = 0;
  }

  private adjust(): void {
    for (const { wide, narrow } of this.kinds) {
      const { kind } = wide.watched;
      if (wide.phase === "forbidden" && resourceOf(kind).namespaced) {
        for (const namespace of this.fallbackNamespaces()) {
          if (narrow.has(namespace) || narrow.size >= MAX_FALLBACK_NAMESPACES) continue;
          narrow.set(namespace, new Feed({ ...wide.watched, namespace }, this.context));
        }
      } else if (wide.phase === "current") {
        for (const feed of narrow.values()) feed.stop();
        narrow.clear();
      }
      this.reportCoverage({ wide, narrow });
    }
  }

  private fallbackNamespaces(): string[] {
    const targets = this.state.list("HelmChart").map((chart) => releaseNameOf(chart).namespace);
    return unique([...this.namespaces(), ...this.named, ADDON_NAMESPACE, ...targets]);
  }

  private reportCoverage({ wide, narrow }: KindFeeds): void {
    const { kind } = wide.watched;
    if (wide.phase === "current" || wide.phase === "absent") return this.state.setCoverage(kind, {});
    if (wide.phase === "broken" && !wide.hasListed && narrow.size === 0) {
      return this.state.setCoverage(kind, { gap: `${kind}s could not be read: ${wide.failure?.message}` });
    }
    if (wide.phase !== "forbidden") return;
    const namespaces = [...narrow]
      .filter(([, feed]) => feed.hasListed && feed.phase !== "forbidden")
      .map(([name]) => name);
    const where = namespaces.length > 0 ? ` outside ${listOf(namespaces)}` : "";
    const gap = `You may not read ${kind}s${where}: that needs list and watch on ${resourceOf(kind).plural}.`;
    this.state.setCoverage(kind, { namespaces, gap });
  }
}
