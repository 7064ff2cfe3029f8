import type { DiffLine } from "@/lib/change/diff";
import { type Doomed, isVitalKind, vitalFirst } from "@/lib/change/stakes";
import { releaseNameOf } from "@/lib/helm/source";
import { explainHelmError, explainUnknownError } from "@/lib/diagnose/explain";
import { type Layer, layerOf } from "@/lib/helm/layers";
import { secretDataOf } from "@/lib/helm/secret-data";
import { isPresent } from "@/lib/kube/collections";
import type { Path } from "@/lib/kube/json";
import { describeRef, type NamespacedName, type ObjectRef, pathOf } from "@/lib/kube/refs";
import type { ClusterView } from "@/lib/kube/state";
import { countOf, firstLineOf, listOf, plainText, sh, truncateWords } from "@/lib/kube/text";
import { type SecretHolders, subjectMasker } from "@/lib/redact/subject";
import { bounded } from "@/lib/kube/bounded";
import { culpritOf } from "@/lib/rehearsal/culprit";
import type { Rehearsed } from "@/lib/rehearsal/rehearse";
import type { ObjectChange, Run } from "@/lib/rehearsal/run";
import type { Step } from "@/lib/site/step";
import { objectDiffsOf } from "./object-diff";

/** Only a deletion is vital. */
export interface RehearsedChange extends Doomed {
  action: ObjectChange["action"];
  diff: DiffLine[];
}

export interface RehearsedFailure {
  /** That of the finding which would follow. */
  code: string;
  summary: string;
  /** Helm's own words. */
  error: string;
  object?: ObjectRef;
  /** The value that causes it, and the layer that sets it, if any does. */
  value?: { path: Path; layer?: string };
  /** It leaves the release `failed`, so that the failure policy decides what follows. */
  failsRelease: boolean;
}

/** What a run would do to the cluster, and whether Helm would succeed. Masked. */
export interface Rehearsal {
  status: "passes" | "fails" | "skipped";
  summary: string;
  /** For one that was skipped: how to get it. */
  cure?: string;
  /** A .tgz of the chart would let it run. */
  needsChart?: boolean;
  /** The chart, where it came from, and the Helm that rendered it. */
  basis?: string;
  /** Vital deletions first. */
  changes: RehearsedChange[];
  failures: RehearsedFailure[];
  unchecked: string[];
  /** Workloads whose pods are replaced. */
  restarts: ObjectRef[];
  /** Objects that leave the release, and stay in the cluster. */
  leftBehind: ObjectRef[];
  /** Objects that exist, and that the release takes in. */
  adopted: Doomed[];
  /** Fields that get a newly generated value, such as a certificate. They are not among `changes`. */
  regenerated: (ObjectRef & { fields: string[] })[];
  /** Those four lists, as sentences. */
  remarks: string[];
  /** The one adoption that settles every ownership conflict. */
  adoption?: Step & { release: NamespacedName; objects: string[] };
}

export interface ReportContext {
  run: Run;
  layers: readonly Layer[];
  view: ClusterView;
  holders: SecretHolders;
}

const MAX_ERROR_LENGTH = 2000;
const ACTIONS = ["delete", "change", "create"] as const;

export function skipped(summary: string, more: Pick<Rehearsal, "cure" | "needsChart"> = {}): Rehearsal {
  const empty = { changes: [], failures: [], restarts: [], leftBehind: [], adopted: [], regenerated: [] };
  return { status: "skipped", summary: `Not rehearsed. ${summary}`, ...more, ...empty, unchecked: [], remarks: [] };
}

function summaryOf({
  changes,
  failures,
  regenerated,
}: Pick<Rehearsal, "changes" | "failures" | "regenerated">): string {
  if (failures.length > 0)
    return `Helm would fail, for ${failures.length === 1 ? "this reason" : `${failures.length} reasons`}.`;
  if (changes.length === 0)
    return `This changes nothing in the cluster${regenerated.length > 0 ? ", apart from values that the chart generates" : ""}.`;
  const counts = ACTIONS.map((action) => [action, changes.filter((change) => change.action === action).length] as const)
    .filter(([, count]) => count > 0)
    .map(([action, count], i) => `${action}s ${i === 0 ? countOf(count, "object") : count}`);
  return `Helm ${listOf(counts)}.`;
}

function remarksOf(lists: Pick<Rehearsal, "restarts" | "leftBehind" | "adopted" | "regenerated">): string[] {
  const sentence = (start: string, names: string[]): string[] =>
    names.length > 0 ? [`${start} ${listOf(names, 12)}.`] : [];
  return [
    ...sentence("This restarts the pods of", lists.restarts.map(describeRef)),
    ...sentence("Dropped from the release, but left in the cluster:", lists.leftBehind.map(describeRef)),
    ...sentence("Taken into the release, and deleted with it:", lists.adopted.map(describeRef)),
    ...sentence(
      "The chart generates new values for",
      lists.regenerated.map((object) => `${describeRef(object)} (${listOf(object.fields, 3)})`),
    ),
  ];
}

function adoptionOf(failures: readonly RehearsedFailure[], { chart }: Run): Rehearsal["adoption"] {
  const objects = failures.flatMap(({ code, object }) => (code === "ownership-conflict" && object ? object : []));
  if (objects.length === 0) return undefined;
  const entries = objects.map(({ namespace, kind, name }) => [namespace, kind, name].filter(Boolean).join("/"));
  return {
    text: objects.length === 1 ? "Adopt that object first." : `One adoption settles all ${objects.length}.`,
    command: `${sh`refloat adopt --release ${pathOf(releaseNameOf(chart))}`} ${entries.map((entry) => sh`${entry}`).join(" ")}`,
    release: releaseNameOf(chart),
    objects: entries,
  };
}

export async function reportOf(rehearsed: Rehearsed, context: ReportContext): Promise<Rehearsal> {
  const { run, layers, view } = context;
  const rendered = { config: run.values, secrets: rehearsed.secrets.map(secretDataOf) };
  const holders = { ...context.holders, releases: [...(context.holders.releases ?? []), rendered] };
  const masker = bounded("Masking", () => subjectMasker(holders));
  const clean = (text: string): string => masker.text(plainText(text));
  // A chart can put a value into an object's name.
  const named = <Ref extends ObjectRef>(ref: Ref): Ref => ({
    ...ref,
    kind: plainText(ref.kind),
    namespace: clean(ref.namespace),
    name: clean(ref.name),
  });

  const unchecked = [...rehearsed.unchecked];
  const failures = bounded("Reading Helm's errors", () =>
    rehearsed.errors.flatMap((error): RehearsedFailure[] => {
      const foreseen = { ...error, message: truncateWords(plainText(error.message), 10 * MAX_ERROR_LENGTH) };
      const known = explainHelmError(run.chart, view, foreseen);
      if (!known && error.isDoubtful) {
        const what = error.object ? describeRef(error.object) : "The release's record";
        unchecked.push(`${what} could not be tried: ${firstLineOf(foreseen.message)}`);
        return [];
      }
      const { code, summary } = known ?? explainUnknownError(run.chart, view, foreseen);
      const path = culpritOf(error, run.values, run.upgrades?.release.config ?? {});
      return [
        {
          code,
          summary: masker.sentence(plainText(summary), [foreseen.message]),
          error: truncateWords(clean(error.message), MAX_ERROR_LENGTH),
          object: error.object && named(error.object),
          value: path && { path, layer: layerOf(layers, path)?.name },
          failsRelease: error.failsRelease,
        },
      ];
    }),
  );

  const ordered = ACTIONS.flatMap((action) => {
    const some = rehearsed.changes
      .filter((change) => change.action === action)
      .map((one) => ({ ...one, kind: one.object.kind }));
    return action === "delete" ? vitalFirst(some) : some;
  });
  const diffs = await objectDiffsOf(
    ordered.map(({ before, after }) => ({ before, after })),
    holders,
  );
  const changes = ordered.map(({ action, object, before, after }, i): RehearsedChange => ({
    action,
    ...named(object),
    apiVersion: plainText((before ?? after)?.apiVersion ?? ""),
    isVital: action === "delete" && isVitalKind(object.kind),
    diff: diffs[i] ?? [],
  }));
  const regenerated = rehearsed.regenerated.map(({ object, fields }) => ({
    ...named(object),
    fields: fields.map(clean),
  }));
  const lists = {
    restarts: rehearsed.restarts.map(named),
    leftBehind: rehearsed.leftBehind.map(named),
    adopted: rehearsed.adopted.map((object) => ({ ...named(object), isVital: isVitalKind(object.kind) })),
    regenerated,
  };
  return {
    status: failures.length > 0 ? "fails" : "passes",
    summary: summaryOf({ changes, failures, regenerated }),
    basis: plainText(rehearsed.basis) || undefined,
    changes,
    failures,
    unchecked: [
      ...unchecked,
      !rehearsed.isRendered && "Helm stops before it has rendered the chart, so no object was tried.",
    ]
      .filter(isPresent)
      .map(clean),
    ...lists,
    remarks: remarksOf(lists),
    adoption: adoptionOf(failures, run),
  };
}
