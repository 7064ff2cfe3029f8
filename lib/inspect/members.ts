import { parseAnswer } from "@/lib/cluster/client";
import { resourcesIn } from "@/lib/cluster/discovery";
import { collectionRequest } from "@/lib/cluster/list";
import type { Source } from "@/lib/cluster/source";
import type { Answer, Want } from "@/lib/diagnose/wants";
import { rivalsOf, shownConflictsOf } from "@/lib/helm/conflicts";
import { identify, parseDocument, splitDocuments } from "@/lib/helm/rendered";
import { knownKindOf, resourceOf } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import { type ApiRef, pathOf, refOf } from "@/lib/kube/refs";
import { threaded } from "@/lib/kube/threaded";
import type { KubeObject } from "@/lib/kube/types";
import type { Releases } from "./releases";

/** Reads the live objects of releases. */

const LONG_LIST_BYTES = 2 ** 20;

function membersIn(list: Uint8Array): Answer["members"] {
  const { items } = parseAnswer<{ items: KubeObject[] | null }>(list);
  return new Map(
    (items ?? []).map((one) => [
      pathOf(refOf(one)),
      rivalsOf(one).length > 0 ? one.metadata.resourceVersion : undefined,
    ]),
  );
}

const membersOnThread = threaded("Reading the list", membersIn);

/** One request for a kind, however many charts hold it. It only saves reads: what it lacks is asked for by name. */
export async function listMembers(
  { client }: Source,
  want: Extract<Want, { type: "members" }>,
): Promise<Answer["members"]> {
  if (!client) return new Map();
  const known = knownKindOf(want);
  const resource = known
    ? resourceOf(known)
    : (await resourcesIn(client, want.apiVersion)).find(({ kind }) => kind === want.kind);
  if (!resource) return new Map();
  const selection = { labels: { matchLabels: { [MARKS.managedBy]: "Helm" } }, metadataOnly: true };
  const request = collectionRequest(resource, selection, "PartialObjectMetadataList");
  // From the API server's watch cache, which answers in one piece.
  const list = await client.bytes({ ...request, query: { ...request.query, resourceVersion: "0" } });
  return list.length > LONG_LIST_BYTES ? membersOnThread(list) : membersIn(list);
}

/** The document that a release's manifest has for an object, held against the live one. */
const conflictsWith = threaded(
  "Comparing the object",
  (manifest: string, home: string, ref: ApiRef, live: KubeObject) => {
    const document = splitDocuments(manifest).find((one) => {
      const { kind, name, namespace = home } = identify(one) ?? {};
      return kind === ref.kind && name === ref.name && namespace === ref.namespace;
    });
    return shownConflictsOf(parseDocument(document ?? "") ?? {}, live);
  },
);

export async function readMember(
  source: Source,
  releases: Releases,
  { ref, release }: Extract<Want, { type: "member" }>,
): Promise<Answer["member"]> {
  const live = await source.getObject(ref);
  if (!live || !release || rivalsOf(live).length === 0) return live ? [] : null;
  const { manifest } = await releases.read(release);
  return conflictsWith(manifest ?? "", release.record.namespace, ref, live);
}
