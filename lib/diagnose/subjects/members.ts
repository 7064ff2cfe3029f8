import type { Answer, Fetched } from "@/lib/diagnose/wants";
import { applyMethodOf } from "@/lib/helm/controller";
import { isShortLived } from "@/lib/helm/rendered";
import { isWorkloadKind, knownKindOf, pluralOf, resourceOf } from "@/lib/kube/kinds";
import { type ApiRef, pathOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { MINUTE } from "@/lib/kube/time";
import type { ChartSubject } from "./chart";
import { SERVICE_KINDS } from "./services";

/** How the objects of an installed release fare. */

const RECHECK_BY_NAME = 5 * MINUTE;

export interface Members {
  missing: ApiRef[];
  /** Fields that another manager holds, where the next run would fail on them. */
  conflicts: (NonNullable<Answer["member"]>[number] & { ref: ApiRef })[];
}

/** Undefined if it has not been seen. `rivalry` changes with the object, and is absent while only Helm has written it. */
function sightingOf(
  { world }: ChartSubject,
  ref: ApiRef,
  lists: Map<string, Fetched<Answer["members"]>>,
): { rivalry?: string } | undefined {
  const kind = knownKindOf(ref);
  if (
    kind &&
    (isWorkloadKind(kind) || SERVICE_KINDS.some((one) => one === kind)) &&
    !world.view.gapOf(kind, ref.namespace)
  ) {
    const object = world.view.get(kind, resourceOf(kind).namespaced ? ref : { ...ref, namespace: "" });
    return object && { rivalry: object.facts?.rivalry };
  }
  const type = `${ref.apiVersion}/${ref.kind}`;
  const listed =
    lists.get(type) ??
    world.peek({ type: "members", apiVersion: ref.apiVersion, kind: ref.kind, version: `${world.period(MINUTE)}` });
  lists.set(type, listed);
  if (listed.status === "pending") return {};
  const path = listed.status === "ready" && [pathOf(ref), ref.name].find((one) => listed.value.has(one));
  return path ? { rivalry: listed.value.get(path) } : undefined;
}

export function membersOf(chart: ChartSubject): Members {
  const { world, newest, object, config } = chart;
  const members: Members = { missing: [], conflicts: [] };
  const facts = chart.isToInstall && chart.isInstalled ? chart.releaseFacts() : undefined;
  if (!facts || !newest) return members;
  const method = applyMethodOf(chart.nextRun(), { chart: object, config }, facts.wasServerSide, chart.controller());
  const release =
    method === "server-side" ? { record: newest.record, resourceVersion: newest.resourceVersion } : undefined;
  const unread = new Set<string>();
  const lists = new Map<string, Fetched<Answer["members"]>>();
  for (const rendered of facts.objects.filter((one) => !isShortLived(one))) {
    const { apiVersion, kind, name, namespace = chart.release.namespace } = rendered;
    const ref = { apiVersion, kind, namespace, name };
    const sighting = sightingOf(chart, ref, lists);
    if (sighting && !(release && sighting.rivalry)) continue;
    const version = sighting?.rivalry ?? `${newest.resourceVersion}:${world.period(RECHECK_BY_NAME)}`;
    const read = world.peek({ type: "member", ref, release, version });
    if (read.status === "failed") unread.add(pluralOf(kind));
    else if (read.status === "pending") continue;
    else if (read.value) members.conflicts.push(...read.value.map((conflict) => ({ ...conflict, ref })));
    else members.missing.push(ref);
  }
  if (unread.size > 0)
    world.unchecked.add(
      `The release's ${listOf([...unread], 6)} could not be read, so they may be missing or changed.`,
    );
  return members;
}
