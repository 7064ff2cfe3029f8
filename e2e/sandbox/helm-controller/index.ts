import type { ControlPlane } from "../control-plane";
import { installCrds } from "../crds";
import { createRecorder } from "../support/events";
import { keyOf, NODE_NAME, paths } from "../support/objects";
import { createQueue } from "../support/queue";
import { waitFor } from "../support/wait";
import { watch } from "../support/watch";
import type { Generation, HelmChart, HelmChartConfig, Job, KubeObject } from "../types";
import { CHART_LABEL } from "./generations";
import { reconcile, type Context } from "./reconcile";

export interface HelmController {
  /** Resolves once the controller is at rest. What changes meanwhile is handled on `resume()`. */
  pause(): Promise<void>;
  resume(): void;
  /** Becomes the new generation, with its CRDs. `meanwhile` runs while no controller does, as at a server's restart. */
  upgrade(meanwhile: () => Promise<void>): Promise<void>;
  stop(): Promise<void>;
}

export function startHelmController(plane: ControlPlane, generation: Generation): HelmController {
  const api = plane.api.as(`helm-controller@${NODE_NAME}`);
  const stopping = new AbortController();
  const { signal } = stopping;
  const context: Context = {
    api,
    generation,
    record: createRecorder(api, "helm-controller"),
    requeue: (key, delayMs) => queue.add(key, delayMs),
  };
  const queue = createQueue("chart", signal, (key) => reconcile(context, key));

  const declarations = new Map<string, HelmChart | HelmChartConfig>();
  for (const path of [paths.helmCharts(), paths.helmChartConfigs()]) {
    watch<HelmChartConfig>(api, path, signal, (object, gone) => {
      const id = `${object.kind}/${keyOf(object)}`;
      if (gone) declarations.delete(id);
      else declarations.set(id, object);
      queue.add(keyOf(object));
    });
  }
  watch<Job>(api, `${paths.jobs()}?labelSelector=${CHART_LABEL}`, signal, ({ metadata }) => {
    queue.add(`${metadata.namespace}/${metadata.labels?.[CHART_LABEL]}`);
  });

  // A values Secret or a release record that changes may call for another run.
  const onStored = ({ metadata: { name, namespace, labels } }: KubeObject): void => {
    for (const declaration of declarations.values()) {
      const { metadata, spec } = declaration;
      const isRecord = labels?.owner === "helm" && labels.name === metadata.name;
      const isValues = namespace === metadata.namespace && spec?.valuesSecrets?.some((each) => each.name === name);
      if (isRecord || isValues) queue.add(keyOf(declaration));
    }
  };
  const watchStored = (): void => {
    watch(api, paths.secrets(), signal, onStored);
    watch(api, `${paths.configMaps()}?labelSelector=owner%3Dhelm`, signal, onStored);
  };
  if (generation === "new") watchStored();

  return {
    pause: queue.pause,
    resume: queue.resume,
    async upgrade(meanwhile) {
      await queue.pause();
      await installCrds(plane.api, "new");
      // Discovery shows a CRD's new version a moment before its fields are accepted.
      await waitFor("the new fields", async () => {
        const [path, spec] = [`${paths.helmCharts("default")}?dryRun=All`, { forceConflicts: true }];
        const probe = { apiVersion: "helm.cattle.io/v1", kind: "HelmChart", metadata: { name: "probe" }, spec };
        return (await api.create<HelmChart>(path, probe)).spec.forceConflicts;
      });
      await meanwhile();
      context.generation = "new";
      watchStored();
      for (const declaration of declarations.values()) queue.add(keyOf(declaration));
      queue.resume();
    },
    stop() {
      stopping.abort();
      return queue.pause();
    },
  };
}
