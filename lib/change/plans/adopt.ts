import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { type DiscoveredResource, discoverResources, matchResources, unknownKind } from "@/lib/cluster/discovery";
import { unique, uniqueBy } from "@/lib/kube/collections";
import { Failure, isFailure } from "@/lib/kube/failure";
import { groupOf } from "@/lib/kube/kinds";
import { addonOf, MARKS, releaseOf, WRANGLER_PREFIX } from "@/lib/kube/marks";
import { describeRef, isObjectName, type NamespacedName, pathOf, refOf, subjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { countOf, listOf } from "@/lib/kube/text";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { type AdoptionEntry, parseAdoptionEntries } from "./adopt-entries";
import { planRerun } from "./rerun";

interface Found {
  resource: DiscoveredResource;
  object: KubeObject;
}

const MAX_RELEASE_NAME = 53;

async function find(
  draft: Draft,
  resources: DiscoveredResource[],
  entry: AdoptionEntry,
  release: NamespacedName,
): Promise<Found | undefined> {
  const matches = uniqueBy(matchResources(resources, entry.kind), ({ apiVersion }) => groupOf(apiVersion));
  // A chart that brings its own CRD renders kinds that do not exist yet.
  if (matches.length === 0 && !entry.isOptional) throw unknownKind(resources, entry.kind);
  const name = { namespace: entry.namespace ?? release.namespace, name: entry.name };
  for (const resource of entry.isKindExact ? matches : matches.slice(0, 1)) {
    if (resource.namespaced && !name.namespace) {
      throw new Failure(
        "invalid",
        `A ${resource.kind} lives in a namespace: write NAMESPACE/${entry.kind}/${entry.name}.`,
      );
    }
    const object = await draft.original(resource, name);
    if (object) return { resource, object };
  }
  if (entry.isOptional) return undefined;
  throw new Failure("invalid", `${describeRef({ ...name, kind: matches[0]?.kind ?? entry.kind })} does not exist.`);
}

/** Every entry is looked at, so that all faults are reported at once. */
async function findAll(draft: Draft, entries: AdoptionEntry[], release: NamespacedName): Promise<Found[]> {
  const resources = await discoverResources(draft.context.client);
  const [found, faults]: [Found[], string[]] = [[], []];
  let absent = 0;
  for (const entry of entries) {
    try {
      const one = await find(draft, resources, entry, release);
      if (one) found.push(one);
      else absent++;
    } catch (error) {
      if (!isFailure(error, "invalid", "forbidden")) throw error;
      faults.push(error.message);
    }
  }
  if (faults.length > 0) throw new Failure("invalid", faults.join("\n"));
  if (absent > 0) draft.notes.push({ text: `Passed over ${countOf(absent, "object")} that Helm has yet to create.` });
  return uniqueBy(found, ({ object }) => object.metadata.uid ?? "");
}

function marksOf(release: NamespacedName | undefined): { labels: JsonMap; annotations: JsonMap } {
  return {
    labels: { [MARKS.managedBy]: release ? "Helm" : null },
    annotations: { [MARKS.releaseName]: release?.name ?? null, [MARKS.releaseNamespace]: release?.namespace ?? null },
  };
}

function withoutAddonMarks({ metadata }: KubeObject, marks: ReturnType<typeof marksOf>): JsonMap {
  const removals = (map: object = {}): JsonMap =>
    Object.fromEntries(
      Object.keys(map)
        .filter((key) => key.startsWith(WRANGLER_PREFIX))
        .map((key) => [key, null]),
    );
  const others = metadata.ownerReferences
    ?.filter(({ kind }) => kind !== "Addon")
    .map((reference) => ({ ...reference }));
  return {
    labels: { ...removals(metadata.labels), ...marks.labels },
    annotations: { ...removals(metadata.annotations), ...marks.annotations },
    ...(others && { ownerReferences: others.length > 0 ? others : null }),
  };
}

function addonWarning(addons: string[], detach: boolean): string {
  const files = listOf(addons.map((name) => `${name}.yaml.skip`));
  const skip = `First create an empty ${files} beside the file in the manifests folder of every server`;
  return detach
    ? `The Addon ${listOf(addons)} would take it back at the next restart. ${skip}. Without the Addon's marks, disabling it no longer deletes the object.`
    : `The Addon ${listOf(addons)} still applies it: a restart reverts Helm's changes, and disabling the Addon deletes it. ${skip}, and detach it (--detach).`;
}

/** Puts Helm's three marks on each object, or with `disown` takes this release's marks off. */
export async function adoptObjects(
  draft: Draft,
  release: NamespacedName,
  entries: AdoptionEntry[],
  { detach = false, disown = false },
): Promise<void> {
  const found = await findAll(draft, entries, release);
  const before = draft.finish().writes.length;
  for (const { resource, object } of found) {
    const owner = releaseOf(object);
    if (disown && (!owner || pathOf(owner) !== pathOf(release))) continue;
    const marks = marksOf(disown ? undefined : release);
    await draft.patch(
      resource,
      refOf(object),
      { metadata: detach && addonOf(object) ? withoutAddonMarks(object, marks) : marks },
      { expectedOwner: release },
    );
  }
  const changed = draft.finish().writes.length - before;
  if (changed < found.length)
    draft.notes.push({
      text: `${countOf(found.length - changed, "object")} ${disown ? "not in" : "already in"} ${pathOf(release)}, and left alone.`,
    });
  if (changed === 0) return;
  const consequence = disown
    ? "If Helm has run since the adoption, its stored manifest still lists them, and an uninstall still deletes them."
    : `Once Helm has run, uninstalling ${release.name} deletes what is adopted here. So does a reinstall after a failed upgrade.`;
  draft.notes.push({ text: consequence, isWarning: true });
  const addons = unique(found.flatMap(({ object }) => addonOf(object) ?? []));
  if (addons.length > 0 && !disown) draft.notes.push({ text: addonWarning(addons, detach), isWarning: true });
}

export async function planAdoption(draft: Draft, intent: IntentOf<"adopt">): Promise<void> {
  const { release, objects, rerun, disown } = intent;
  if (!isObjectName(release.name) || release.name.length > MAX_RELEASE_NAME || !isObjectName(release.namespace)) {
    throw new Failure("invalid", `"${pathOf(release)}" is not a release. Write NAMESPACE/NAME, in lower case.`);
  }
  draft.title = disown
    ? `Take objects out of the release ${pathOf(release)}`
    : `Adopt into the release ${pathOf(release)}`;
  await adoptObjects(draft, release, parseAdoptionEntries(objects), intent);
  const [chart] =
    rerun && draft.finish().writes.length > 0
      ? (await draft.context.inspector()).source.state.find("HelmChart", INDEX.release(release))
      : [];
  if (!chart) return;
  draft.subject = subjectRef("HelmChart", chart.metadata);
  await planRerun(draft, draft.subject);
}
