import type { ControlPlane } from "../control-plane";
import { createRecorder } from "../support/events";
import { keyOf, NODE_NAME, paths } from "../support/objects";
import { createQueue } from "../support/queue";
import { watch } from "../support/watch";
import type { Generation, HelmChart, HelmChartConfig, Job, KubeObject } from "../types";
import { CHART_LABEL } from "./generations";
import { reconcile, type Context } from "./reconcile";

export interface HelmController {
  /** Resolves once the controller is at rest. What changes meanwhile is handled on `resume()`. */
  pause(): Promise<void>;
  resume(): void;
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
  if (generation === "new") {
    watch(api, paths.secrets(), signal, onStored);
    watch(api, `${paths.configMaps()}?labelSelector=owner%3Dhelm`, signal, onStored);
  }

  return {
    pause: queue.pause,
    resume: queue.resume,
    stop() {
      stopping.abort();
      return queue.pause();
    },
  };
}
