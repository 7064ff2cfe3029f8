import type { KubeClient } from "@/lib/cluster/client";
import type { Release } from "@/lib/helm/record";
import { releaseNameOf } from "@/lib/helm/source";
import { isPresent, uniqueBy } from "@/lib/kube/collections";
import { keyOf, type ObjectRef } from "@/lib/kube/refs";
import type { JsonMap } from "@/lib/kube/types";
import { setMaxListeners } from "node:events";
import { setImmediate as pause } from "node:timers/promises";
import { chartMissing, type ChartSources, findChart } from "./chart-source";
import { ClusterReader, type Located } from "./cluster-reader";
import { declaredPartOf, restartsPods } from "./compare";
import { Helm, type HelmOptions } from "./helm";
import { withIntegers } from "./integers";
import { type Regenerated, withoutNoise } from "./noise";
import { render } from "./render";
import type { HelmError, ObjectChange, Run } from "./run";
import { checkSchemasOnThread } from "./schemas";
import { type Fate, tryRendering } from "./trial";
import { otherHelmOf, uncheckedOf } from "./unchecked";

/** What a run would do to the cluster, and what would stop it. Nothing here is masked. */
export interface Rehearsed {
  /** For people: the chart, where it came from, and the Helm that rendered it. */
  basis: string;
  changes: ObjectChange[];
  /** Fields that get a new value whatever the change. They are left out of `changes`. */
  regenerated: Regenerated[];
  restarts: ObjectRef[];
  leftBehind: ObjectRef[];
  /** Objects that exist, and that the release takes in. */
  adopted: (ObjectRef & { apiVersion: string })[];
  /** Objects that the API server took as they would be sent. */
  accepted: ObjectRef[];
  errors: HelmError[];
  unchecked: string[];
  /** Whatever the chart could have copied a secret from: the Secrets that it looked up, rendered or replaces. */
  secrets: object[];
  /** False if Helm stopped before it had rendered everything, so that `changes` says nothing. */
  isRendered: boolean;
  /** What Helm would store. */
  release?: Release;
}

export interface RehearsalOptions extends HelmOptions {
  client: KubeClient;
  sources: ChartSources;
  onProgress?(text: string): void;
}

/** The job image means to drop the one flag when it passes the other, and does not. */
const FORCED_ON_CLIENT: HelmError = {
  message: "invalid client update option(s): forceConflicts enabled when serverSideApply disabled",
  failsRelease: true,
};
const NOTHING = { changes: [], regenerated: [], restarts: [], leftBehind: [], adopted: [], accepted: [], secrets: [] };

/** Marks what the uninstall deletes as gone, for all that follows. */
async function uninstall(reader: ClusterReader, objects: readonly Located[]): Promise<Fate[]> {
  const fates = objects.map(async (target): Promise<Fate> => {
    const live = target.path && !target.isKept ? await reader.object(target.path) : undefined;
    if (!target.path || !live) return { target };
    reader.gone.add(target.path);
    const before = live === "forbidden" ? undefined : declaredPartOf(live);
    return { target, change: { action: "delete", object: target.ref, before } };
  });
  return Promise.all(fates);
}

/** Helm keeps the old values when it is given none. */
function givenValuesOf({ values, upgrades }: Run): JsonMap {
  return Object.keys(values).length > 0 ? values : (upgrades?.release.config ?? {});
}

async function rehearseWith(helm: Helm, run: Run, options: RehearsalOptions): Promise<Rehearsed> {
  const { client, sources, signal, onProgress } = options;
  onProgress?.("Getting the chart");
  const file = await findChart(helm, run.chart, sources);
  if ("error" in file) return { ...NOTHING, basis: "", errors: [file.error], unchecked: [], isRendered: false };

  onProgress?.(`Rendering ${file.name} ${file.version}`);
  const reader = new ClusterReader(client, run.planned, signal);
  const locate = (manifest?: string | null): Promise<Located[]> =>
    reader.locate(manifest ?? "", releaseNameOf(run.chart).namespace);
  const uninstalled = await uninstall(reader, await locate(run.uninstalls?.manifest));
  const archive = await helm.write("chart.tgz", withIntegers(file, run) ?? file.archive);
  const stage = { helm, reader, run, archive };
  const [rendering, old, schemas] = await Promise.all([
    render(stage),
    // These are read while Helm renders, which then finds them at hand.
    locate(run.upgrades?.release.manifest).then(async (objects) => {
      await Promise.all(objects.map(({ path }) => path && reader.read(path).catch(() => undefined)));
      return objects;
    }),
    pause().then(() => checkSchemasOnThread(file.files, givenValuesOf(run))),
  ]);
  const { release } = rendering;
  if (
    file.isFromRecord &&
    /no template "[^"]*" associated|missing in charts\/ directory/.test(rendering.errors[0]?.message ?? "")
  )
    throw chartMissing("The release's record lacks a subchart that the chart needs.");

  const { fates, recordError } = release
    ? await tryRendering(
        stage,
        { ...rendering, release },
        {
          old,
          uninstalled,
          onTried: (done, total) => onProgress?.(`Trying objects against the API server: ${done} of ${total}`),
        },
      )
    : { fates: [], recordError: undefined };
  const flagError = run.forcesConflicts && !run.isServerSide && run.upgrades && FORCED_ON_CLIENT;
  const errors = [
    ...schemas.errors,
    ...rendering.errors,
    recordError,
    flagError,
    ...fates.map(({ error }) => error),
  ].filter(isPresent);
  const all = [...uninstalled, ...fates];
  const touched = all.flatMap(({ change, error }) => [change?.before, change?.after, error?.live, error?.sent]);
  const refsOf = (test: (fate: Fate) => unknown): ObjectRef[] => fates.filter(test).map(({ target }) => target.ref);
  // Helm names an object of an unknown kind without its namespace, unless the template gives one.
  const isFaulty = ({ ref }: Located): boolean =>
    errors.some(({ object }) => object?.kind === ref.kind && object.name === ref.name);
  return {
    basis: `${file.name} ${file.version}, from ${file.origin}, rendered by Helm ${await helm.version()}`,
    ...(await withoutNoise(stage, rendering, all, file.files)),
    secrets: [...rendering.secrets, ...touched.filter(isPresent).filter(({ kind }) => kind === "Secret")],
    restarts: refsOf(({ change }) => change?.before && change.after && restartsPods(change.before, change.after)),
    leftBehind: refsOf(({ isLeftBehind }) => isLeftBehind),
    adopted: fates
      .filter(({ isAdopted }) => isAdopted)
      .map(({ target: { ref, apiVersion } }) => ({ ...ref, apiVersion })),
    accepted: release ? refsOf(({ error, doubt }) => !error && !doubt) : [],
    errors: uniqueBy(errors, ({ object, message }) => (object ? keyOf(object) : message)),
    unchecked: [
      ...(file.caveat ? [file.caveat] : []),
      ...(await otherHelmOf(helm, run)),
      ...schemas.unchecked,
      ...uncheckedOf(
        run,
        rendering,
        fates.filter(({ target }) => !isFaulty(target)),
      ),
    ],
    isRendered: release !== undefined,
    release,
  };
}

/** Throws a Failure that says why, and how to get one, if there can be no rehearsal. */
export function rehearse(run: Run, options: RehearsalOptions): Promise<Rehearsed> {
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  // After a failure, a Helm or a request that is still under way has no reader.
  return Helm.with({ ...options, signal }, (helm) =>
    rehearseWith(helm, run, { ...options, signal }).finally(() => stopper.abort()),
  );
}
