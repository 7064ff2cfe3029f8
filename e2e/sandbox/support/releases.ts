import { gunzipSync, gzipSync } from "node:zlib";
import type { Api } from "../api";
import type { KubeObject } from "../types";
import { paths } from "./objects";

export interface ReleaseRef {
  namespace: string;
  name: string;
  /** Helm's storage driver: `secret` unless it says `configmap`. */
  driver?: string;
  /** Look at this revision only. */
  revision?: number;
}

const storage = ({ driver }: ReleaseRef): typeof paths.secrets =>
  driver === "configmap" ? paths.configMaps : paths.secrets;

export const revisionOf = (record: KubeObject | undefined): number => Number(record?.metadata.labels?.version ?? 0);

/** The Secret or ConfigMap that holds a release's highest revision. Its labels give `status` and `version`. */
export async function newestRecord(api: Api, release: ReleaseRef): Promise<KubeObject | undefined> {
  const selector = encodeURIComponent(
    `owner=helm,name=${release.name}${release.revision ? `,version=${release.revision}` : ""}`,
  );
  const records = await api.list(`${storage(release)(release.namespace)}?labelSelector=${selector}`);
  return records.sort((a, b) => revisionOf(b) - revisionOf(a))[0];
}

/** Rewrites the status of the newest revision, in its label and in its body. */
export async function setReleaseStatus(api: Api, release: ReleaseRef, status: string): Promise<void> {
  const record = await newestRecord(api, release);
  const stored = record?.data?.release;
  if (!record || !stored) throw new Error(`Release ${release.namespace}/${release.name} has no record`);
  // A Secret wraps Helm's own base64 in a second layer.
  const inSecret = record.kind === "Secret";
  const packed = Buffer.from(inSecret ? atob(stored) : stored, "base64");
  const body = JSON.parse(gunzipSync(packed).toString()) as { info: { status: string } };
  body.info.status = status;
  const encoded = gzipSync(JSON.stringify(body)).toString("base64");
  await api.patch(storage(release)(release.namespace, record.metadata.name), {
    metadata: { labels: { status } },
    data: { release: inSecret ? btoa(encoded) : encoded },
  });
}
