import { listRecords, readRecord, type RecordVersion, versionKeyOf } from "@/lib/cluster/records";
import type { Source } from "@/lib/cluster/source";
import { inOwnTurn } from "@/lib/cluster/turns";
import { decodeRelease, type Release, withManifestFrom } from "@/lib/helm/record";
import { type ReleaseFacts, releaseFactsOf, type RevisionFacts, revisionFactsOf } from "@/lib/helm/release-facts";
import { threaded } from "@/lib/kube/threaded";
import type { DataObject } from "@/lib/kube/types";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";

const CACHE_BYTES = 16 * 2 ** 20;
/** Records are gzip under two layers of base64; this is roughly what they grow by when decoded. */
const EXPANSION = 6;
/** A smaller record is decoded in about the time that copying the result between threads takes. */
const HEAVY_BYTES = 64 * 2 ** 10;
const READS_AT_ONCE = 8;
const BATCH = { most: 64, bytes: 4 * 2 ** 20, atOnce: 2 };

const sizeOf = (record: DataObject): number => record.data?.release?.length ?? 0;

function decoder<Result>(name: string, reduce: (release: Release) => Result): (record: DataObject) => Promise<Result> {
  const work = (record: DataObject): Result => reduce(decodeRelease(record));
  const onThread = threaded(name, work);
  return (record) => (sizeOf(record) > HEAVY_BYTES ? onThread(record) : inOwnTurn(() => work(record)));
}

export const decodeWhole = decoder("Decoding the release", (release) => release);
const decodeFacts = decoder("Reading the release", releaseFactsOf);
const decodeRevision = decoder("Reading the revision", revisionFactsOf);
const withManifest = threaded("Restoring the manifest", (release: Release, base: DataObject) =>
  withManifestFrom(release, decodeRelease(base)),
);

interface Asked extends RecordVersion {
  resolve(facts: ReleaseFacts): void;
  reject(error: unknown): void;
}

/** Reads and decodes release records. Nothing that it gives is masked. */
export class Releases {
  /** The last few, for pages that show one. */
  private readonly bodies: LRUCache<string, Release, RecordVersion>;
  private readonly asked: Asked[] = [];
  private readonly batches = pLimit(BATCH.atOnce);
  private readonly reads = pLimit(READS_AT_ONCE);
  /** The mean size of the records in the last batch. Nothing else tells a record's size before it is read. */
  private recordBytes = BATCH.bytes / READS_AT_ONCE;

  constructor(private readonly source: Source) {
    this.bodies = new LRUCache({
      maxSize: CACHE_BYTES,
      // A body that is evicted while on its way must still reach those who wait for it.
      ignoreFetchAbort: true,
      fetchMethod: async (_key, _stale, { context, options }) => {
        const record = await readRecord(source, context.record);
        options.size = Math.min(CACHE_BYTES, sizeOf(record) * EXPANSION + 1);
        const release = await decodeWhole(record);
        if (!release.refloatManifest) return release;
        const base = await readRecord(source, { ...context.record, name: release.refloatManifest.base });
        return withManifest(release, base);
      },
    });
  }

  read(version: RecordVersion): Promise<Release> {
    return this.bodies.forceFetch(versionKeyOf(version), { context: version });
  }

  /** What a list of revisions needs. */
  revision({ record }: RecordVersion): Promise<RevisionFacts> {
    return this.reads(async () => decodeRevision(await readRecord(this.source, record)));
  }

  /** What rules need. Those that are asked for together are read together. */
  facts(version: RecordVersion): Promise<ReleaseFacts> {
    return new Promise((resolve, reject) => {
      this.asked.push({ ...version, resolve, reject });
      void this.batches(() => this.readBatch());
    });
  }

  /** Drops what has not been started. */
  close(): void {
    this.batches.clearQueue();
  }

  private async readBatch(): Promise<void> {
    const batch = this.asked.splice(0, Math.min(BATCH.most, Math.ceil(BATCH.bytes / this.recordBytes)));
    if (batch.length === 0) return;
    const listing = listRecords(this.source, batch);
    let bytes = 0;
    const factsOf = async (one: Asked): Promise<ReleaseFacts> => {
      const record = (await listing).get(versionKeyOf(one)) ?? (await this.reads(readRecord, this.source, one.record));
      bytes += sizeOf(record);
      return decodeFacts(record);
    };
    await Promise.all(batch.map((one) => factsOf(one).then(one.resolve, one.reject)));
    this.recordBytes = bytes / batch.length;
  }
}
