import { apiPath } from "@/lib/cluster/client";
import { NO_NAMESPACE } from "@/lib/diagnose/subjects/helm-failure";
import type { Release } from "@/lib/helm/record";
import { releaseNameOf } from "@/lib/helm/source";
import { isPresent, uniqueBy } from "@/lib/kube/collections";
import { getIn, jsonEqual } from "@/lib/kube/json";
import { groupOf, resourceOf } from "@/lib/kube/kinds";
import { annotationOf, labelOf, MARKS } from "@/lib/kube/marks";
import type { NamespacedName, ObjectRef } from "@/lib/kube/refs";
import type { KubeObject } from "@/lib/kube/types";
import { type Located, RESOURCE_POLICY } from "./cluster-reader";
import { declaredPartOf } from "./compare";
import { type Doubt, doubtAbout } from "./doubts";
import { type Attempt, isChangingMethod, tryDelete, tryElsewhere, tryRecord, tryWrite } from "./dry-run";
import type { NotedWrite } from "./gate";
import type { Rendering, Stage } from "./render";
import type { HelmError, ObjectChange } from "./run";

/** Tries each object of a rendering against the API server, and gathers what Helm would do and meet. */

/** What becomes of one object. */
export interface Fate {
  target: Located;
  write?: NotedWrite;
  change?: ObjectChange;
  error?: HelmError;
  doubt?: Doubt;
  /** It leaves the release, and stays in the cluster. */
  isLeftBehind?: boolean;
  /** It exists, and joins the release. */
  isAdopted?: boolean;
}

const NOT_ALLOWED = "You may not read or change it";

/** Helm's words for an object that exists and is not this release's. */
function ownershipErrorOf(live: KubeObject, ref: ObjectRef, release: NamespacedName): string | undefined {
  const marks = [
    ["label", MARKS.managedBy, labelOf(live, MARKS.managedBy), "Helm"],
    ["annotation", MARKS.releaseName, annotationOf(live, MARKS.releaseName), release.name],
    ["annotation", MARKS.releaseNamespace, annotationOf(live, MARKS.releaseNamespace), release.namespace],
  ];
  const faults = marks
    .filter(([, , actual, wanted]) => actual !== wanted)
    .map(([type, key, actual, wanted]) =>
      actual === undefined
        ? `${type} validation error: missing key "${key}": must be set to "${wanted}"`
        : `${type} validation error: key "${key}" must equal "${wanted}": current value is "${actual}"`,
    );
  return faults.length === 0
    ? undefined
    : `${ref.kind} "${ref.name}" in namespace "${ref.namespace}" exists and cannot be imported into the current release: invalid ownership metadata; ${faults.join("; ")}`;
}

function namespacePathOf(name: string): string {
  return apiPath(resourceOf("Namespace"), "", name);
}

class Trial {
  private readonly release: NamespacedName;

  constructor(
    private readonly stage: Stage,
    private readonly rendering: Rendering,
    /** The objects of the release that is upgraded. */
    private readonly old: Located[],
    /** The namespaces that exist once Helm comes to the objects in them. */
    private readonly comingNamespaces: Set<string>,
  ) {
    this.release = releaseNameOf(stage.run.chart);
  }

  async ofRecord(): Promise<HelmError | undefined> {
    const { reader, run } = this.stage;
    const { record, prelude } = this.rendering;
    const { refusal, message = "" } = record ? await tryRecord(reader, record) : {};
    if (!refusal || / cannot create resource /.test(message)) return undefined;
    const error = { message: `create: failed to create: ${message}`, failsRelease: false };
    if (!NO_NAMESPACE.test(message)) return { ...error, isDoubtful: refusal.code === "unavailable" };
    // The record comes before the chart's objects, so a Namespace among those is too late for it.
    const path = namespacePathOf(this.release.namespace);
    if (run.planned.get(path) || prelude.some((write) => write.path === path)) return undefined;
    return { ...error, object: { kind: "Namespace", namespace: "", name: this.release.namespace } };
  }

  /** Something from crds/, or the release's own namespace. On the client, Helm skips one that exists. */
  async ofPrelude(target: Located, write: NotedWrite): Promise<Fate> {
    const live = await this.stage.reader.object(write.path);
    if (live === "forbidden") return { target, doubt: NOT_ALLOWED };
    if (live && !this.stage.run.isServerSide) return { target };
    const fate = await this.ofWrite(target, write, live);
    return { ...fate, error: fate.error && { ...fate.error, failsRelease: false } };
  }

  async ofTarget(target: Located, writes: readonly NotedWrite[]): Promise<Fate> {
    const { reader, run } = this.stage;
    const { path, ref, key, apiVersion } = target;
    if (!path) {
      const change: ObjectChange = { action: "create", object: ref, after: writes.at(-1)?.object };
      return { target, change, doubt: "Its kind is not in the cluster yet" };
    }
    const crd = `${target.resource?.plural}.${groupOf(apiVersion)}`;
    if (reader.gone.has(apiPath(resourceOf("CustomResourceDefinition"), "", crd))) {
      const message = `no matches for kind "${ref.kind}" in version "${apiVersion}", once the uninstall has deleted its CRD`;
      return { target, error: { message, object: ref, failsRelease: false } };
    }
    const live = await reader.object(path);
    if (live === "forbidden") return { target, doubt: NOT_ALLOWED };
    const isNew = !this.old.some((one) => one.key === key && one.apiVersion === apiVersion);
    const message = live && isNew && !run.chart.spec?.takeOwnership && ownershipErrorOf(live, ref, this.release);
    if (message) return { target, error: { message, object: ref, live, failsRelease: false } };
    const write = writes.at(-1);
    const fate = write ? await this.ofWrite(target, write, live) : { target };
    return { ...fate, isAdopted: isNew && live !== undefined };
  }

  async ofDropped(target: Located): Promise<Fate> {
    const { reader, run } = this.stage;
    const { path, ref } = target;
    const live = path && (await reader.object(path));
    if (!path || !live) return { target };
    if (live === "forbidden") {
      const change = target.isKept ? undefined : ({ action: "delete", object: ref } as const);
      return { target, change, doubt: NOT_ALLOWED };
    }
    // An upgrade goes by the mark on the live object, and an uninstall by the one in the manifest.
    if (annotationOf(live, RESOURCE_POLICY) === "keep") return { target, isLeftBehind: true };
    const change: ObjectChange = { action: "delete", object: ref, before: declaredPartOf(live) };
    const attempt = await tryDelete(reader, path);
    const judged = attempt.refusal?.code === "not-found" ? {} : this.judge(target, attempt);
    // Helm 3 goes on past a deletion that is refused.
    return judged.error && !run.isHelm4 ? { target, isLeftBehind: true } : { target, change, ...judged };
  }

  private async ofWrite(target: Located, write: NotedWrite, live: KubeObject | undefined): Promise<Fate> {
    const { reader, run } = this.stage;
    const attempt = await tryWrite(reader, run, target, write);
    const sent = write.object ?? (JSON.parse(write.body.toString()) as KubeObject);
    const { ref: object } = target;
    if (!live) {
      const change: ObjectChange = { action: "create", object, after: sent };
      const isHomeless = NO_NAMESPACE.exec(attempt.message ?? "")?.[1] === object.namespace;
      return {
        target,
        change,
        ...(isHomeless ? await this.homeless(target, sent) : this.judge(target, attempt, { sent })),
      };
    }
    if (!attempt.result) return { target, ...this.judge(target, attempt, { live, sent }) };
    const actual = (await reader.json<KubeObject>(write.path, { asItIs: true })) ?? live;
    const [before, after] = [declaredPartOf(actual), declaredPartOf(attempt.result)];
    const wasClientSide = live.metadata.managedFields?.some(
      (one) => one.manager === "helm" && one.operation === "Update",
    );
    return {
      target,
      write,
      change: jsonEqual(before, after) ? undefined : { action: "change", object, before, after },
      doubt:
        wasClientSide && isChangingMethod(run)
          ? "Helm changes to server-side apply, so fields that the chart no longer sets go too, and are not shown"
          : undefined,
    };
  }

  private async homeless(target: Located, sent: KubeObject): Promise<Pick<Fate, "error" | "doubt">> {
    const { reader, run } = this.stage;
    const { namespace } = target.ref;
    const attempt = await tryElsewhere(reader, run, target, sent);
    const isInvalid = /^\S+ "[^"]*" is invalid: |cannot be handled as a/.test(attempt.message ?? "");
    if (isInvalid && !/ValidatingAdmissionPolicy/.test(attempt.message ?? ""))
      return this.judge(target, attempt, { sent });
    if (this.comingNamespaces.has(namespace) || run.planned.get(namespacePathOf(namespace)))
      return { doubt: `The namespace ${namespace} is not there yet, so its policies were not asked` };
    const object = { kind: "Namespace", namespace: "", name: namespace };
    const failsRelease = namespace !== this.release.namespace;
    return { error: { message: `namespaces "${namespace}" not found`, object, failsRelease } };
  }

  private judge(
    { ref }: Located,
    { refusal, message = "" }: Attempt,
    objects: Pick<HelmError, "live" | "sent"> = {},
  ): Pick<Fate, "error" | "doubt"> {
    if (!refusal) return {};
    if (/is forbidden: [Uu]ser ".*(cannot \w+ resource|is attempting to grant)/s.test(message))
      return { doubt: NOT_ALLOWED };
    if (/does not support dry run/.test(message)) return { doubt: "A webhook does not allow a dry run of it" };
    return {
      error: { message, object: ref, ...objects, failsRelease: true, isDoubtful: refusal.code === "unavailable" },
    };
  }
}

/** Helm creates the objects of a plain install without looking first, so the second of two with one name fails. */
function repeatedIn(fates: readonly Fate[], all: readonly Located[], { prelude }: Rendering): Fate[] {
  if (fates.some(({ isAdopted }) => isAdopted)) return [...fates];
  return fates.map((fate) => {
    const { key, path, resource, ref } = fate.target;
    const isRepeated = all.filter((one) => one.key === key).length > 1 || prelude.some((one) => one.path === path);
    const error = { message: `${resource?.plural} "${ref.name}" already exists`, object: ref, failsRelease: true };
    return isRepeated ? { ...fate, error: fate.error ?? error } : fate;
  });
}

export async function tryRendering(
  stage: Stage,
  rendering: Rendering & { release: Release },
  {
    old,
    uninstalled,
    onTried,
  }: { old: Located[]; uninstalled: readonly Fate[]; onTried(done: number, total: number): void },
): Promise<{ fates: Fate[]; recordError?: HelmError }> {
  const { reader, run } = stage;
  const { release, prelude, writes, allowances } = rendering;
  const locate = (manifest: string): Promise<Located[]> =>
    reader.locate(manifest, releaseNameOf(run.chart).namespace, allowances.extraKinds);
  const preHooks = (release.hooks ?? []).filter(({ events }) =>
    events?.includes(run.upgrades ? "pre-upgrade" : "pre-install"),
  );
  const [all, hooked, first] = await Promise.all([
    locate(release.manifest ?? ""),
    locate(preHooks.map(({ manifest }) => manifest).join("\n---\n")),
    Promise.all(
      prelude.map(({ object }) => object && reader.locateOne({ ...object, ...object.metadata, isKept: false }, "")),
    ),
  ]);
  const targets = uniqueBy(all, ({ key }) => key);
  const keys = new Set(targets.map(({ key }) => key));
  const namespaces = [...first.filter(isPresent), ...hooked, ...targets].filter(({ ref }) => ref.kind === "Namespace");
  const trial = new Trial(stage, rendering, old, new Set(namespaces.map(({ ref }) => ref.name)));
  const writesTo = ({ path, ref }: Located): NotedWrite[] =>
    writes.filter((write) =>
      path
        ? write.path === path
        : write.object?.kind === ref.kind && getIn(write.object, ["metadata", "name"]) === ref.name,
    );

  const tries = [
    ...prelude.flatMap((write, i) => (first[i] ? trial.ofPrelude(first[i], write) : [])),
    ...targets.map((target) => trial.ofTarget(target, writesTo(target))),
    ...uniqueBy(old, ({ key }) => key)
      .filter(({ key }) => !keys.has(key))
      .map((target) => trial.ofDropped(target)),
  ];
  let done = 0;
  const [recordError, ...tried] = await Promise.all([
    trial.ofRecord(),
    ...tries.map((fate) => fate.finally(() => onTried(++done, tries.length))),
  ]);
  const skipped = first.filter(isPresent).length;
  const fates =
    run.upgrades || run.isServerSide
      ? tried
      : [...tried.slice(0, skipped), ...repeatedIn(tried.slice(skipped), all, rendering)];
  const context = { fates, uninstalled, hooked };
  return {
    recordError,
    fates: fates.map((fate) => {
      const doubt = doubtAbout(fate, context);
      return doubt ? { ...fate, error: undefined, doubt } : fate;
    }),
  };
}
