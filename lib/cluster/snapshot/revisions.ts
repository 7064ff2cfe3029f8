import { deltasFrom } from "@/lib/helm/delta";
import { decodeRelease, encodeRelease, type Release, withManifestFrom } from "@/lib/helm/record";
import { storedSecretsOf } from "@/lib/helm/release-facts";
import { identify, type RenderedObject, renderedObjectsOf } from "@/lib/helm/rendered";
import { isPresent, once, uniqueBy } from "@/lib/kube/collections";
import { labelOf } from "@/lib/kube/marks";
import { keyOf } from "@/lib/kube/refs";
import { threaded } from "@/lib/kube/threaded";
import type { DataObject } from "@/lib/kube/types";
import { type Knowledge, rememberingMasker } from "@/lib/redact/known";
import { maskObject } from "@/lib/redact/object";
import { maskRelease, maskRevision } from "@/lib/redact/release";
import { knowledgeOf, type SecretHolders } from "@/lib/redact/subject";

/** Masks the records of one release for a snapshot. */

export interface MaskedRevisions {
  /** As JSON. */
  records: string[];
  hasDeltas: boolean;
  /** The chart's secrets, those of its revisions included. */
  knowledge: Knowledge;
  hooks: RenderedObject[];
  /** What the revisions that may be in force have made. */
  rendered: RenderedObject[];
}

/** A shorter manifest is kept as it is, so that a small snapshot opens in every Refloat. */
const DELTA_FROM_LENGTH = 32 * 2 ** 10;

function attempt(read: () => Release): Release | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function distinct(objects: RenderedObject[]): RenderedObject[] {
  return uniqueBy(objects, (one) => `${one.apiVersion}/${keyOf({ ...one, namespace: one.namespace ?? "" })}`);
}

/** `records` are newest first. Only the newest and the deployed one keep their chart; the rest keep what History shows. */
export const maskRevisions = threaded(
  "Masking the release",
  (records: DataObject[], holders: SecretHolders): MaskedRevisions => {
    const [newest] = records;
    const whole = [newest, records.find((record) => labelOf(record, "status") === "deployed")];
    const byName = new Map<string, Release | undefined>();
    for (const record of records) {
      const release = attempt(() => {
        const decoded = decodeRelease(record);
        const full = withManifestFrom(decoded, byName.get(decoded.refloatManifest?.base ?? ""));
        return whole.includes(record) ? full : { ...full, chart: full.chart && { metadata: full.chart.metadata } };
      });
      byName.set(record.metadata.name, release);
    }
    const bodyOf = (record: DataObject): Release | undefined => byName.get(record.metadata.name);
    const bodies = records.map(bodyOf).filter(isPresent);
    const knowledge = knowledgeOf({ ...holders, releases: bodies.map(storedSecretsOf) });
    const masker = rememberingMasker([knowledge]);

    let base = "";
    let hasDeltas = false;
    const deltaOf = once(() => deltasFrom(base));
    const mask = (record: DataObject, release: Release): Release => {
      const masked = whole.includes(record) ? maskRelease(release, masker) : maskRevision(release, masker);
      const manifest = masked.manifest ?? "";
      if (record === newest) base = manifest;
      if (whole.includes(record) || !newest || !base || manifest.length < DELTA_FROM_LENGTH) return masked;
      hasDeltas = true;
      return { ...masked, manifest: "", refloatManifest: { base: newest.metadata.name, delta: deltaOf()(manifest) } };
    };
    const saved = records.map((record) => {
      const [release, { data: _, ...rest }] = [bodyOf(record), record];
      // A record that does not decode cannot be masked; an empty one is just as damaged.
      const encoded = release ? encodeRelease(mask(record, release), record.kind, "quick") : "";
      // Base64 needs no escapes, and looking for them is slow.
      return `${JSON.stringify(maskObject(rest, masker)).slice(0, -1)},"data":{"release":"${encoded}"}}`;
    });

    const inForce = records.filter((record) => !/^(superseded|uninstalled)$/.test(labelOf(record, "status") ?? ""));
    const hooks = bodies
      .flatMap((release) => release.hooks ?? [])
      .flatMap((hook) => identify(hook.manifest ?? "") ?? []);
    const rendered = inForce.flatMap((record) => renderedObjectsOf(bodyOf(record)?.manifest ?? ""));
    // A substring keeps its whole parent alive; the copy lets the manifests go.
    const named = structuredClone({ knowledge, hooks: distinct(hooks), rendered: distinct(rendered) });
    return { records: saved, hasDeltas, ...named };
  },
);
