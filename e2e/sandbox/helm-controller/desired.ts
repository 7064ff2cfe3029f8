import { paths, sha256 } from "../support/objects";
import { withOwnerMarks } from "../support/owner-marks";
import type { AnyObject, Job } from "../types";
import { CHART_LABEL, CONFIG_HASH, GENERATIONS } from "./generations";
import { buildPodSpec, type PodInput } from "./pod-spec";
import { buildValues } from "./values";

export interface DesiredInput extends PodInput {
  /** The contents of the values Secrets whose changes start a run. */
  referencedValues: unknown[];
  /** The newest revision of the release, or 0. */
  revision: number;
}

export interface Desired {
  job: Job;
  /** What the Job needs, each with the collection that it belongs in. */
  supports: [collection: string, object: AnyObject][];
  /** The label value that the install pod leaves on the release record. */
  releaseHash: string;
}

/** Everything that the controller makes for a chart. */
export function buildDesired(input: DesiredInput): Desired {
  const { chart, config, generation, action, referencedValues, revision } = input;
  const { name, namespace, uid } = chart.metadata;
  const isNew = generation === "new";

  const own = <T extends AnyObject>(object: T): T => {
    const owner = { apiVersion: chart.apiVersion, kind: chart.kind, name, uid };
    const ownerReferences =
      isNew && object.metadata.namespace ? [{ ...owner, controller: false, blockOwnerDeletion: false }] : undefined;
    const owned = { ...object, metadata: { ...object.metadata, ownerReferences } };
    return withOwnerMarks(owned, chart, GENERATIONS[generation].setId[action]);
  };

  const values = buildValues(chart, config, generation);
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: `helm-${name}`, namespace } };
  const binding = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRoleBinding",
    metadata: { name: `helm-${namespace}-${name}` },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", ...account.metadata }],
  };
  const content = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `chart-content-${name}`, namespace },
    data: chart.spec.chartContent ? { [`${name}.tgz.base64`]: chart.spec.chartContent } : {},
  };

  const pod = buildPodSpec(input, values.volume);
  const backoffLimit = chart.spec.backOffLimit ?? 1000;
  const hashed = [values.object.data, content.data, referencedValues, isNew && [pod, backoffLimit]];
  const hash = sha256(JSON.stringify(hashed)).toUpperCase();
  // A label value holds one character less than the hash.
  const releaseHash = hash.slice(0, 63);
  if (isNew) {
    pod.containers[0]?.env?.push(
      { name: "EXPECTED_RELEASE_REVISION", value: String(revision) },
      { name: "CONFIG_HASH", value: releaseHash },
    );
  }

  const labels = { [CHART_LABEL]: name };
  const job: Job = {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: `helm-${action}-${name}`, namespace, labels },
    spec: {
      backoffLimit,
      suspend: isNew,
      template: { metadata: { labels, annotations: { [CONFIG_HASH]: `SHA256=${hash}` } }, spec: pod },
    },
  };

  return {
    job: own(job),
    releaseHash,
    supports: [
      [paths.serviceAccounts(namespace), own(account)],
      [`${paths.rbac}/clusterrolebindings`, own(binding)],
      [(isNew ? paths.secrets : paths.configMaps)(namespace), own(values.object)],
      [paths.configMaps(namespace), own(content)],
    ],
  };
}

/** Whether two Jobs do the same work. The expected revision does not count, since every run moves it on. */
export function isSameRun(a: Job, b: Job): boolean {
  const fingerprint = ({ spec: { template } }: Job): string => {
    const [container] = template.spec.containers;
    const env = container?.env?.filter(({ name }) => name !== "EXPECTED_RELEASE_REVISION");
    return JSON.stringify([template.metadata.annotations?.[CONFIG_HASH], container?.image, container?.args, env]);
  };
  return fingerprint(a) === fingerprint(b);
}
