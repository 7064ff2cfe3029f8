import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { releaseListing } from "@/lib/change/live-release";
import { apiPath } from "@/lib/cluster/client";
import { type DiscoveredResource, matchResources, unknownKind } from "@/lib/cluster/discovery";
import { fileNameOf } from "@/lib/diagnose/subjects/addon";
import { rivalsOf } from "@/lib/helm/conflicts";
import { releaseNameOf } from "@/lib/helm/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { unique, uniqueBy } from "@/lib/kube/collections";
import { Failure, ignoring, isFailure } from "@/lib/kube/failure";
import { groupOf, resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE, addonOf, annotationOf, MARKS, releaseOf, WRANGLER_PREFIX } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { describeRef, isObjectName, type NamespacedName, pathOf, refOf, subjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";
import type { HelmChart, JsonMap, KubeObject } from "@/lib/kube/types";
import { type AdoptionEntry, parseAdoptionEntries } from "./adopt-entries";
import { hasOpenJob, installJobOf, planRerun } from "./rerun";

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
  const resources = await draft.resources();
  const [found, faults]: [Found[], string[]] = [[], []];
  const absent: AdoptionEntry[] = [];
  for (const entry of entries) {
    try {
      const one = await find(draft, resources, entry, release);
      if (one) found.push(one);
      else absent.push(entry);
    } catch (error) {
      if (!isFailure(error, "invalid", "forbidden")) throw error;
      faults.push(error.message);
    }
  }
  if (faults.length > 0) throw new Failure("invalid", faults.join("\n"));
  const names = listOf(
    absent.map(({ kind, name }) => `${kind} ${name}`),
    8,
  );
  if (absent.length > 0)
    draft.notes.push({
      text: `Passed over ${countOf(absent.length, "object")} that Helm has yet to create: ${names}.`,
    });
  const unknown = unique(absent.map(({ kind }) => kind)).filter((kind) => matchResources(resources, kind).length === 0);
  if (unknown.length > 0) {
    const text = `This cluster has no kind ${listOf(unknown, 8)}. That is as it should be only if the chart brings the CRD.`;
    draft.notes.push({ text, isWarning: true });
  }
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

/** The file's full name counts, and an Addon's own name keeps only the part before the first dot. */
async function skipFileOf(draft: Draft, name: string): Promise<string> {
  const addon = await draft.original("Addon", { namespace: ADDON_NAMESPACE, name }).catch(unreadable);
  return addon?.spec?.source ? `${fileNameOf(addon)}.skip` : `FILE.skip (FILE is the full name of the file of ${name})`;
}

async function addonWarning(draft: Draft, addons: string[], detach: boolean): Promise<string> {
  const files = listOf(await Promise.all(addons.map((name) => skipFileOf(draft, name))), Infinity);
  const skip = `First create an empty ${files} beside the file in the manifests folder of every server`;
  return detach
    ? `The Addon ${listOf(addons)} would take it back at the next restart. ${skip}. Without the Addon's marks, disabling it no longer deletes the object.`
    : `The Addon ${listOf(addons)} still applies it: a restart reverts Helm's changes, and disabling the Addon deletes it. ${skip}, and detach it (--detach).`;
}

/** Those who have set more than labels and status, and whose values Helm 4 will not overwrite. */
function rivalManagersOf(object: KubeObject): string[] {
  return rivalsOf(object).flatMap(({ manager = "", fieldsV1 = {} }) =>
    Object.keys(fieldsV1).some((key) => key !== "f:metadata" && key !== "f:status") ? [manager] : [],
  );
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
      { expectedOwner: release, staysIn: disown ? await releaseListing(draft, object) : undefined },
    );
  }
  const changed = draft.finish().writes.length - before;
  if (changed < found.length)
    draft.notes.push({
      text: `${countOf(found.length - changed, "object")} ${disown ? "not in" : "already in"} ${pathOf(release)}, and left alone.`,
    });
  if (changed === 0 || disown) return;
  const consequence = `Once Helm has run, uninstalling ${release.name} deletes what is adopted here. So does a reinstall after a failed run.`;
  draft.notes.push({ text: consequence, isWarning: true });
  const rivals = unique(found.flatMap(({ object }) => rivalManagersOf(object)));
  if (rivals.length > 0) {
    draft.notes.push({
      text: `Fields here were set by ${listOf(rivals)}. Helm 4 fails where the chart gives one of them another value. To let the chart win, pass --force-conflicts, or in a HelmChart set forceConflicts with failurePolicy: retry.`,
      isWarning: true,
    });
  }
  const addons = unique(found.flatMap(({ object }) => addonOf(object) ?? []));
  if (addons.length > 0) draft.notes.push({ text: await addonWarning(draft, addons, detach), isWarning: true });
}

/** Undefined also on a cluster with no HelmCharts, or where they may not be listed. */
async function chartOfRelease({ context }: Draft, release: NamespacedName): Promise<HelmChart | undefined> {
  const request = { path: apiPath(resourceOf("HelmChart")), query: { fieldSelector: `metadata.name=${release.name}` } };
  const list = await context.client.json<{ items: HelmChart[] }>(request).catch(ignoring("not-found", "forbidden"));
  return list?.items.find((chart) => pathOf(releaseNameOf(chart)) === pathOf(release));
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
  const isDone = draft.finish().writes.length === 0;
  const chart = isDone && !rerun ? undefined : await chartOfRelease(draft, release);
  if (!chart) {
    if (rerun && !isDone)
      draft.notes.push({ text: "No HelmChart installs this release, so run Helm yourself afterwards." });
    return;
  }
  // An adoption that was cut off before its last step is finished by the same command.
  const job = await installJobOf(draft, chart);
  if (isDone && !annotationOf(chart, MARKS.unfinished) && !(job && isTrue(job, "Failed"))) return;
  draft.subject = subjectRef("HelmChart", chart.metadata);
  if (!disown) draft.adopting.push(draft.subject);
  if (rerun) await planRerun(draft, draft.subject);
  else if (!disown && (await hasOpenJob(draft, chart))) draft.unblocked.push(draft.subject);
}
