import type { Source } from "@/lib/cluster/source";
import { decodeRelease, type Release } from "@/lib/helm/record";
import type { Revision } from "@/lib/helm/revisions";
import { Failure } from "@/lib/kube/failure";
import { keyOf } from "@/lib/kube/refs";
import { LRUCache } from "lru-cache";

const CACHE_BYTES = 16 * 2 ** 20;
/** Records are gzip under two layers of base64; this is roughly what they grow by when decoded. */
const EXPANSION = 6;

/** Decodes release records, and keeps the last few for pages that show one. Bodies are not masked. */
export class Releases {
  private readonly bodies: LRUCache<string, Release, Revision["record"]>;

  constructor(source: Source) {
    this.bodies = new LRUCache({
      maxSize: CACHE_BYTES,
      // A body that is evicted while on its way must still reach those who wait for it.
      ignoreFetchAbort: true,
      fetchMethod: async (_key, _stale, { context: ref, options }) => {
        const record = await source.get(ref.kind, ref);
        if (!record) throw new Failure("not-found", `The release record ${ref.name} is gone.`);
        options.size = Math.min(CACHE_BYTES, (record.data?.release?.length ?? 0) * EXPANSION + 1);
        return decodeRelease(record);
      },
    });
  }

  read({ record, resourceVersion }: Pick<Revision, "record" | "resourceVersion">): Promise<Release> {
    return this.bodies.forceFetch(`${keyOf(record)}@${resourceVersion}`, { context: record });
  }
}
