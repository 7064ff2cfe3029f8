import { isAscii } from "node:buffer";
import { gzipSync } from "node:zlib";
import * as z from "zod/mini";
import { Failure } from "@/lib/kube/failure";
import type { DataObject, JsonMap } from "@/lib/kube/types";
import { applyDelta } from "./delta";
import { gunzipWithin, isGzip } from "./tar";

/** A record holds at most 1 MiB of gzip; real ones unpack to a few MiB. */
const MAX_RELEASE_BYTES = 64 * 2 ** 20;

const text = z.nullish(z.string());
const map = z.nullish(z.custom<JsonMap>((value) => typeof value === "object" && !Array.isArray(value)));
const files = z.nullish(z.array(z.looseObject({ name: z.string(), data: text })));

const releaseSchema = z.looseObject({
  name: z.string(),
  info: z.nullish(z.looseObject({ status: text, description: text, notes: text, last_deployed: text })),
  chart: z.nullish(
    z.looseObject({
      metadata: z.nullish(
        z.looseObject({
          name: text,
          version: text,
          dependencies: z.nullish(z.array(z.looseObject({ name: text, alias: text, condition: text }))),
        }),
      ),
      values: map,
      templates: files,
      files,
      schema: text,
    }),
  ),
  config: map,
  /** Only in a snapshot: which values the chart read before its templates were masked. */
  refloatValueUse: z.optional(z.unknown()),
  /** Only in a snapshot, in place of an old revision's manifest: how it differs from that of the record named. */
  refloatManifest: z.optional(
    z.object({ base: z.string(), delta: z.array(z.union([z.string(), z.tuple([z.number(), z.number()])])) }),
  ),
  manifest: text,
  /** `ssa` or `csa`, from Helm 4 on. */
  apply_method: text,
  hooks: z.nullish(
    z.array(
      z.looseObject({
        name: text,
        kind: text,
        manifest: text,
        events: z.nullish(z.array(z.string())),
        last_run: z.nullish(z.looseObject({ phase: text })),
      }),
    ),
  ),
});

/** The body of a release record. File contents and the schema are base64. */
export type Release = z.infer<typeof releaseSchema>;

export function fromBase64(encoded: string | null | undefined): string {
  return Buffer.from(encoded ?? "", "base64").toString();
}

export function toBase64(plain: string): string {
  return Buffer.from(plain).toString("base64");
}

export function decodeRelease(record: DataObject): Release {
  const what = `The release record ${record.metadata.name}`;
  const stored = record.data?.release;
  if (typeof stored !== "string") throw new Failure("invalid", `${what} holds no release.`);
  const bytes = Buffer.from(
    record.kind === "Secret" ? Buffer.from(stored, "base64").toString("latin1") : stored,
    "base64",
  );
  const json = isGzip(bytes) ? gunzipWithin(bytes, MAX_RELEASE_BYTES, what) : bytes;
  try {
    return releaseSchema.parse(JSON.parse(json.toString(isAscii(json) ? "latin1" : "utf8")));
  } catch {
    throw new Failure("invalid", `${what} is damaged: it does not decode to a release.`);
  }
}

/** Puts back the manifest that a snapshot keeps as a difference from `base`. */
export function withManifestFrom({ refloatManifest, ...release }: Release, base: Release | undefined): Release {
  if (!refloatManifest) return release;
  const manifest = base?.manifest ? applyDelta(base.manifest, refloatManifest.delta, MAX_RELEASE_BYTES) : undefined;
  if (manifest === undefined) throw new Failure("invalid", "The snapshot's copy of this revision is damaged.");
  return { ...release, manifest };
}

/** The `data.release` of a record of this kind. One that goes to a cluster must be small, to fit in 1 MiB. */
export function encodeRelease(release: Release, kind: string, aim: "small" | "quick" = "small"): string {
  const stored = gzipSync(JSON.stringify(release), aim === "quick" ? { level: 1 } : {}).toString("base64");
  return kind === "Secret" ? toBase64(stored) : stored;
}
