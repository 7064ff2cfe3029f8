import { resourcesIn } from "@/lib/cluster/discovery";
import { listPages } from "@/lib/cluster/list";
import type { Source } from "@/lib/cluster/source";
import type { Answer, Want } from "@/lib/diagnose/wants";
import { rivalsOf, shownConflictsOf } from "@/lib/helm/conflicts";
import { identify, parseDocument, splitDocuments } from "@/lib/helm/rendered";
import { knownKindOf, resourceOf } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import { pathOf, refOf } from "@/lib/kube/refs";
import type { Releases } from "./releases";

/** Reads the live objects of releases. */

/** One request for a kind, however many charts hold it. It only saves reads: what it lacks is asked for by name. */
export async function listMembers(
  { client }: Source,
  want: Extract<Want, { type: "members" }>,
): Promise<Answer["members"]> {
  const members: Answer["members"] = new Map();
  if (!client) return members;
  const known = knownKindOf(want);
  const resource = known
    ? resourceOf(known)
    : (await resourcesIn(client, want.apiVersion)).find(({ kind }) => kind === want.kind);
  if (!resource) return members;
  const selection = { labels: { matchLabels: { [MARKS.managedBy]: "Helm" } }, metadataOnly: true };
  const keep: Parameters<typeof listPages>[3] = (page) => {
    for (const object of page)
      members.set(pathOf(refOf(object)), rivalsOf(object).length > 0 ? object.metadata.resourceVersion : undefined);
  };
  await listPages(client, resource, selection, keep, { fromCache: true });
  return members;
}

export async function readMember(
  source: Source,
  releases: Releases,
  { ref, release }: Extract<Want, { type: "member" }>,
): Promise<Answer["member"]> {
  const live = await source.getObject(ref);
  if (!live || !release || rivalsOf(live).length === 0) return live ? [] : null;
  const { manifest } = await releases.read(release);
  const document = splitDocuments(manifest ?? "").find((one) => {
    const { kind, name, namespace = release.record.namespace } = identify(one) ?? {};
    return kind === ref.kind && name === ref.name && namespace === ref.namespace;
  });
  return shownConflictsOf(parseDocument(document ?? "") ?? {}, live);
}
