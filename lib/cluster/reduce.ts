import { archiveFactsOf } from "@/lib/helm/archive";
import { rivalsOf } from "@/lib/helm/conflicts";
import { guessedRolesOf, wellKnownRolesOf, workloadRolesOf } from "@/lib/helm/contents";
import { getIn, isMap, mapValues } from "@/lib/kube/json";
import { isWorkloadKind, specSchemaOf } from "@/lib/kube/kinds";
import { addonOf, annotationOf, MARKS } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { podReferencesOf } from "@/lib/kube/pod-references";
import { timeOf } from "@/lib/kube/time";
import type * as types from "@/lib/kube/types";
import { withheldContentError } from "@/lib/redact/chart";
import { declaredObjectOf } from "@/lib/redact/object";

/** Cuts an object down, as it arrives, to what rules and pages read. */

const KEPT_ANNOTATIONS =
  /^(meta\.helm\.sh\/|helmcharts\.|addon\.k3s\.cattle\.io\/|objectset\.rio\.cattle\.io\/owner-|(k3s|rke2)\.io\/node-args$|(volume|storageclass)\.(beta\.)?kubernetes\.io\/)/;
const JOB_ENV = [
  "CHART",
  "REPO",
  "VERSION",
  "TARGET_NAMESPACE",
  "FAILURE_POLICY",
  "BOOTSTRAP",
  "CONFIG_HASH",
  "TIMEOUT",
];
const MAX_FORMER_OWNERS = 4;

export function reduceObject(object: types.KubeObject, previous?: types.KubeObject): types.KubeObject {
  const { apiVersion, kind } = object;
  return { apiVersion, kind, metadata: reduceMetadata(object), ...reduceBody(object, previous) };
}

function pickKeys(map: types.Labels | undefined, isKept: (key: string) => boolean): types.Labels | undefined {
  return map && Object.fromEntries(Object.entries(map).filter(([key]) => isKept(key)));
}

/** Most pods in the cache are install pods that are done, and of those little is read. */
function hasSucceeded({ kind, status }: types.Pod): boolean {
  return kind === "Pod" && status?.phase === "Succeeded";
}

function reduceMetadata(object: types.KubeObject): types.ObjectMeta {
  const { kind, metadata } = object;
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp, labels } = metadata;
  if (kind === "Event") return { name, namespace, resourceVersion, creationTimestamp };
  return {
    name,
    namespace,
    uid,
    // Without it, a Node's heartbeat changes nothing here.
    resourceVersion: kind === "Node" ? undefined : resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp,
    labels: kind === "Job" || hasSucceeded(object) ? pickKeys(labels, (key) => key === MARKS.chart) : labels,
    annotations: kind === "Job" ? undefined : pickKeys(metadata.annotations, (key) => KEPT_ANNOTATIONS.test(key)),
    finalizers: metadata.finalizers,
    ownerReferences: metadata.ownerReferences?.map(({ kind, name, uid }) => ({ kind, name, uid })),
  };
}

function reduceBody(object: types.KubeObject, previous?: types.KubeObject): object {
  if (isWorkloadKind(object.kind)) return reduceWorkload(object);
  switch (object.kind) {
    case "HelmChart":
      return reduceChart(object, previous);
    case "HelmChartConfig":
      return { spec: (object as types.HelmChartConfig).spec, facts: declarationFactsOf(object, previous) };
    case "Addon":
      return {
        spec: (object as types.Addon).spec,
        facts: { roles: wellKnownRolesOf(object.metadata.name), specChangedAt: specChangedAtOf(object.metadata) },
      };
    case "Job":
      return reduceJob(object);
    case "Pod":
      return reducePod(object);
    case "Event":
      return reduceEvent(object);
    case "Node":
      return reduceNode(object);
    case "Secret":
    case "ConfigMap":
      return { data: keysOf(object) };
    case "CustomResourceDefinition":
      return {
        spec: {
          versions: [{ name: "v1", schema: { openAPIV3Schema: { properties: { spec: specSchemaOf(object) } } } }],
        },
      };
    case "Namespace":
      return {};
    case "ValidatingWebhookConfiguration":
    case "MutatingWebhookConfiguration":
      return {
        webhooks: (object as types.WebhookConfiguration).webhooks?.map(({ name, clientConfig }) => ({
          name,
          clientConfig: { service: clientConfig?.service },
        })),
      };
    default: {
      const { metadata: _, ...body } = object;
      return { ...body, facts: { rivalry: rivalryOf(object.metadata) } };
    }
  }
}

function keysOf({ data, binaryData }: types.DataObject): types.Labels | undefined {
  return data || binaryData ? mapValues({ ...data, ...binaryData }, () => "") : undefined;
}

function reduceConditions(conditions: types.Condition[] | undefined): types.Condition[] | undefined {
  return conditions?.map(({ type, status, reason, message, lastTransitionTime }) => ({
    type,
    status,
    reason,
    message,
    lastTransitionTime,
  }));
}

/** `takesRoom`: it stands on a node, where another pod may want its ports and resources. */
function reducePodSpec(spec: types.PodSpec | undefined, takesRoom = false): types.PodSpec {
  const images = (containers?: types.Container[]): types.Container[] | undefined =>
    containers?.map(({ name, image, ports, resources, restartPolicy }) => ({
      name,
      image,
      ...(takesRoom && { ports, resources, restartPolicy }),
    }));
  const claims = spec?.volumes?.filter((volume) => volume.persistentVolumeClaim);
  return {
    containers: images(spec?.containers),
    initContainers: images(spec?.initContainers),
    hostNetwork: spec?.hostNetwork,
    volumes: claims?.length ? claims : undefined,
  };
}

function reducePod(pod: types.Pod): Partial<types.Pod> {
  const { spec, status } = pod;
  const containers = (statuses?: types.ContainerStatus[]): types.ContainerStatus[] | undefined =>
    statuses?.map(({ name, ready, restartCount, state, lastState }) => ({
      name,
      ready,
      restartCount,
      state,
      lastState,
    }));
  return {
    spec:
      hasSucceeded(pod) || isTrue(pod, "Ready")
        ? { ...reducePodSpec(spec, !hasSucceeded(pod)), nodeName: spec?.nodeName }
        : spec,
    status: {
      phase: status?.phase,
      reason: status?.reason,
      message: status?.message,
      conditions: reduceConditions(
        status?.conditions?.filter(({ type }) => type === "PodScheduled" || type === "Ready"),
      ),
      containerStatuses: containers(status?.containerStatuses),
      initContainerStatuses: containers(status?.initContainerStatuses),
    },
  };
}

function reduceJob({ spec, status }: types.Job): Partial<types.Job> {
  const pod = spec?.template?.spec;
  const containers = pod?.containers?.map(({ name, image, args, env }) => ({
    name,
    image,
    args,
    env: env?.filter((variable) => JOB_ENV.includes(variable.name)),
  }));
  return {
    spec: { suspend: spec?.suspend, template: { spec: { containers, hostNetwork: pod?.hostNetwork } } },
    status: {
      succeeded: status?.succeeded,
      completionTime: status?.completionTime,
      conditions: reduceConditions(status?.conditions),
    },
  };
}

function reduceWorkload({ kind, metadata, spec, status }: types.Workload): Partial<types.Workload> {
  const { replicas, paused, progressDeadlineSeconds, selector, strategy, updateStrategy, template } = spec ?? {};
  const secretNames = podReferencesOf({ metadata, spec: template?.spec })
    .filter((reference) => reference.kind === "Secret" && reference.use !== "pull")
    .map(({ name }) => name);
  const volumeClaimTemplates = spec?.volumeClaimTemplates?.map((claim) => ({
    metadata: { name: claim.metadata?.name },
  }));
  return {
    spec: {
      replicas,
      paused,
      progressDeadlineSeconds,
      selector,
      strategy,
      updateStrategy,
      volumeClaimTemplates,
      template: { spec: reducePodSpec(template?.spec) },
    },
    status,
    facts: {
      roles: workloadRolesOf(metadata.name, kind, template),
      rivalry: rivalryOf(metadata),
      specChangedAt: specChangedAtOf(metadata),
      secretNames,
    },
  };
}

function reduceEvent(event: types.KubeEvent): Partial<types.KubeEvent> {
  const { involvedObject: about, type, reason, message, count, lastTimestamp, eventTime, series, source } = event;
  const involvedObject = {
    kind: about?.kind,
    namespace: about?.namespace,
    name: about?.name,
    uid: about?.uid,
    fieldPath: about?.fieldPath,
  };
  return { involvedObject, type, reason, message, count, lastTimestamp, eventTime, series, source };
}

function reduceNode({ spec, status }: types.KubeNode): Partial<types.KubeNode> {
  const { kubeletVersion, architecture, osImage, kernelVersion, containerRuntimeVersion } = status?.nodeInfo ?? {};
  return {
    spec: { taints: spec?.taints, unschedulable: spec?.unschedulable, podCIDR: spec?.podCIDR },
    status: {
      conditions: reduceConditions(status?.conditions),
      allocatable: status?.allocatable,
      addresses: status?.addresses,
      nodeInfo: { kubeletVersion, architecture, osImage, kernelVersion, containerRuntimeVersion },
    },
  };
}

function reduceChart(chart: types.HelmChart, previous?: types.KubeObject): Partial<types.HelmChart> {
  const { chartContent, ...spec } = chart.spec ?? {};
  const isSameSpec =
    chart.metadata.generation !== undefined &&
    previous?.metadata.uid === chart.metadata.uid &&
    previous?.metadata.generation === chart.metadata.generation;
  // A pod shows that its chart is inline, but not the archive.
  const unseen: types.Facts["archive"] =
    annotationOf(chart, MARKS.inferredFrom) && !spec.chart ? { encodedBytes: 0 } : undefined;
  const archive = chartContent ? (isSameSpec && previous?.facts?.archive) || archiveOf(chartContent) : unseen;
  const roles = archive?.contents?.roles ?? guessedRolesOf(chart.metadata.name, archive ? undefined : spec.chart);
  return { spec, status: chart.status, facts: { ...declarationFactsOf(chart, previous), archive, roles } };
}

function archiveOf(content: string): types.Facts["archive"] {
  const error = withheldContentError(content);
  return error ? { encodedBytes: content.length, error } : archiveFactsOf(content);
}

function rivalryOf(metadata: types.ObjectMeta): string | undefined {
  const times = rivalsOf({ metadata }).map(({ time }) => time);
  return times.length > 0 ? `${metadata.generation}:${times.join()}` : undefined;
}

function specChangedAtOf({ managedFields = [] }: types.ObjectMeta): number | undefined {
  const writes = managedFields.filter(({ fieldsV1, subresource }) => subresource !== "status" && fieldsV1?.["f:spec"]);
  return writes.length > 0 ? Math.max(...writes.map(({ time }) => timeOf(time))) : undefined;
}

/** The facts that a snapshot carries over, since their sources are masked away or were seen over time. */
function carriedFactsOf(object: types.KubeObject): types.Facts {
  try {
    const { declaredKeys, formerOwners } = JSON.parse(annotationOf(object, MARKS.snapshotFacts) ?? "{}") as types.Facts;
    return { declaredKeys: declaredKeys?.map(String), formerOwners: formerOwners?.map(String) };
  } catch {
    return {};
  }
}

function declarationFactsOf(object: types.KubeObject, previous?: types.KubeObject): types.Facts {
  const carried = carriedFactsOf(object);
  const declared = getIn(declaredObjectOf(object), ["spec"]);
  const before = previous?.metadata.uid === object.metadata.uid ? previous : undefined;
  const [owner, lastOwner] = [addonOf(object), before && addonOf(before)];
  const owners = before?.facts?.formerOwners ?? carried.formerOwners;
  return {
    specChangedAt: specChangedAtOf(object.metadata),
    declaredKeys: isMap(declared) ? Object.keys(declared) : carried.declaredKeys,
    formerOwners:
      owner && lastOwner && owner !== lastOwner ? [...(owners ?? []), lastOwner].slice(-MAX_FORMER_OWNERS) : owners,
  };
}
