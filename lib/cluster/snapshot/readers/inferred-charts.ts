import type { LogRequest } from "@/lib/cluster/source";
import { groupBy } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import { getIn } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { HELM_FINALIZERS, labelOf, MARKS } from "@/lib/kube/marks";
import { refOf } from "@/lib/kube/refs";
import { createdAt } from "@/lib/kube/time";
import type { Container, HelmChart, HelmChartSpec, Job, KubeEvent, KubeObject, Pod } from "@/lib/kube/types";

/** Works back from a pod of helm-controller's to the Job and the HelmChart that it was made from. */

type ReadLog = (request: LogRequest) => string | undefined;

function setOf(args: readonly string[]): HelmChartSpec["set"] {
  const pairs = args.flatMap((arg, i) => {
    const [, key, value = ""] = (/^--set(-string)?$/.test(args[i - 1] ?? "") && /^([^=]+)=(.*)$/s.exec(arg)) || [];
    return key ? [[key, value.replaceAll("\\,", ",")]] : [];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function specOf(pod: Pod, { args = [], env = [] }: Container, name: string, log = ""): HelmChartSpec {
  const variable = (key: string): string | undefined => env.find((one) => one.name === key)?.value || undefined;
  const flag = (isSet: unknown): true | undefined => (isSet ? true : undefined);
  const volume = (key: string): unknown => pod.spec?.volumes?.find((one) => one.name === key);
  const secretOf = (key: string): { name: string } | undefined => {
    const secret = getIn(volume(key), ["secret", "secretName"]);
    return typeof secret === "string" ? { name: secret } : undefined;
  };
  const authority = getIn(volume("ca-files"), ["configMap", "name"]);
  const repo = variable("REPO");
  // With a repository, the controller puts the release's name before the chart's.
  const chart = repo ? variable("CHART")?.slice(name.length + 1) : variable("CHART");
  // Inline content wins over a name, and only the log shows that there is some.
  const isInline = /^\++ base64 -d \/chart\//m.test(log);
  return {
    chart: (!isInline && chart) || undefined,
    repo,
    version: variable("VERSION"),
    targetNamespace: variable("TARGET_NAMESPACE"),
    createNamespace: flag(args.includes("--create-namespace")),
    takeOwnership: flag(args.includes("--take-ownership")),
    bootstrap: flag(pod.spec?.hostNetwork),
    helmVersion: variable("HELM_VERSION"),
    timeout: variable("TIMEOUT"),
    driver: variable("HELM_DRIVER"),
    failurePolicy: variable("FAILURE_POLICY"),
    insecureSkipTLSVerify: flag(variable("INSECURE_SKIP_TLS_VERIFY") === "true"),
    plainHTTP: flag(variable("PLAIN_HTTP") === "true"),
    set: setOf(args),
    authSecret: secretOf("auth"),
    dockerRegistrySecret: secretOf("dockerconfig"),
    repoCAConfigMap: typeof authority === "string" ? { name: authority } : undefined,
  };
}

const helmOf = (pod: Pod): Container | undefined => pod.spec?.containers?.find(({ name }) => name === "helm");

/** Without its tag, which differs while a cluster is being upgraded. */
function imageNameOf(pod: Pod): string {
  const image = helmOf(pod)?.image ?? "";
  const name = parseImage(image);
  return name ? `${name.registry}/${name.repository}` : image;
}

function objectsBehind(pod: Pod, events: readonly KubeEvent[], readLog: ReadLog, usualImage?: string): KubeObject[] {
  const { namespace } = refOf(pod);
  const { creationTimestamp, ownerReferences } = pod.metadata;
  const name = labelOf(pod, MARKS.chart);
  const owner = ownerReferences?.find(({ kind }) => kind === "Job");
  const helm = helmOf(pod);
  const isDelete = helm?.args?.[0] === "delete";
  const isDone = pod.status?.phase === "Succeeded";
  if (!name || !owner || !helm || (isDelete && isDone)) return [];

  const log = readLog({ namespace, pod: pod.metadata.name, container: helm.name, previous: false });
  // Its Job may have been replaced since the chart was made.
  const sightings = events
    .filter(
      ({ involvedObject: about }) =>
        about?.namespace === namespace && about.name === (about.kind === "HelmChart" ? name : owner.name),
    )
    .map(createdAt);
  const firstSeenAt = sightings.filter(Boolean).reduce((a, b) => Math.min(a, b), createdAt(pod));
  const annotations = { [MARKS.inferredFrom]: pod.metadata.name };
  const chart: HelmChart = {
    apiVersion: resourceOf("HelmChart").apiVersion,
    kind: "HelmChart",
    metadata: {
      name,
      namespace,
      creationTimestamp: new Date(firstSeenAt).toISOString(),
      annotations,
      ...(isDelete && { deletionTimestamp: creationTimestamp, finalizers: HELM_FINALIZERS.slice(0, 1) }),
    },
    spec: {
      ...specOf(pod, helm, name, log),
      jobImage: usualImage && imageNameOf(pod) !== usualImage ? helm.image : undefined,
    },
  };
  const finishedAt = pod.status?.containerStatuses?.find((one) => one.name === helm.name)?.state?.terminated
    ?.finishedAt;
  const job: Job = {
    apiVersion: resourceOf("Job").apiVersion,
    kind: "Job",
    metadata: {
      name: owner.name,
      namespace,
      uid: owner.uid,
      creationTimestamp,
      labels: { [MARKS.chart]: name },
      annotations,
    },
    spec: { template: { spec: { containers: [helm], hostNetwork: pod.spec?.hostNetwork } } },
    status: isDone
      ? { succeeded: 1, completionTime: finishedAt, conditions: [{ type: "Complete", status: "True" }] }
      : {},
  };
  return [chart, job];
}

/** The newest pod of each chart speaks for it. */
export function inferredChartsOf(objects: readonly KubeObject[], readLog: ReadLog): KubeObject[] {
  const pods = objects.filter((object) => object.kind === "Pod" && labelOf(object, MARKS.chart));
  const newestFirst = pods.sort((a, b) => createdAt(b) - createdAt(a));
  const byChart = groupBy(newestFirst, (pod) => `${pod.metadata.namespace}/${labelOf(pod, MARKS.chart)}`);
  const events = objects.filter(({ kind }) => kind === "Event");
  const speakers = [...byChart.values()].map(([pod]) => pod);
  // The image that most charts have is the controller's, and any other is a chart's own.
  const [usualImage] =
    [...groupBy(speakers, imageNameOf)].find(([, those]) => those.length > speakers.length / 2) ?? [];
  return speakers.flatMap((pod) => objectsBehind(pod, events, readLog, usualImage));
}
