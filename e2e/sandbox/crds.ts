import { isDeepStrictEqual } from "node:util";
import type { Api } from "./api";
import { hasCondition, paths } from "./support/objects";
import { waitFor } from "./support/wait";
import type { Condition, Generation, JsonObject, KubeObject } from "./types";

type Fields = Record<string, JsonObject>;
type Crd = KubeObject<JsonObject, { conditions?: Condition[] }>;

const text = (description: string, more?: JsonObject): JsonObject => ({ type: "string", description, ...more });
const flag = (description: string): JsonObject => ({ type: "boolean", description });
const object = (description: string, properties: Fields): JsonObject => ({ type: "object", description, properties });
const freeForm = (description: string): JsonObject => ({ description, "x-kubernetes-preserve-unknown-fields": true });
const reference = (description: string): JsonObject =>
  object(description, { name: text("Its name, in the namespace of the HelmChart.", { default: "" }) });

const POLICY_HELP = "What the next run does with a failed release: reinstall uninstalls it first, abort waits for you";
const SET_HELP = "Single values by their Helm path, such as image.tag. They beat every other source of values.";

const CONFIG_FIELDS = {
  valuesContent: text("Chart values, as the text of a YAML file."),
  values: freeForm("Chart values, as a nested object. They beat valuesContent."),
  valuesSecrets: {
    type: "array",
    description: "Secrets that hold values files. Later entries beat earlier ones, and all beat inline values.",
    items: object("One Secret to read.", {
      name: text("Its name, in the namespace of the HelmChart."),
      keys: { type: "array", description: "Which of its keys to read. None means none.", items: { type: "string" } },
      ignoreUpdates: flag("Let the Secret be absent, and start no run when it changes."),
    }),
  },
  failurePolicy: text(`${POLICY_HELP}, and retry upgrades it in place.`, {
    enum: ["abort", "reinstall", "retry"],
    default: "reinstall",
  }),
  serverSide: text("Whether Helm applies on the server. With auto, an upgrade does as the install did.", {
    enum: ["true", "false", "auto"],
  }),
  forceConflicts: flag("Let Helm overwrite fields that another manager has changed."),
} satisfies Fields;

/** The fields that both generations have, with the same meaning. */
const BASE_CHART_FIELDS = {
  chart: text("What to install: a name in the repository, the URL of an archive, or an oci:// reference."),
  chartContent: text("A packed chart in base64. When present, chart and version are not used."),
  repo: text("The http or https address of the repository that lists the chart."),
  repoCA: text("PEM certificates to trust when fetching the chart."),
  version: text("Which version to fetch. Left out, the newest stable one."),
  targetNamespace: text("Where the release goes. Left out, the namespace of this HelmChart."),
  bootstrap: flag("Run on the host network of a server that is not Ready yet, as a CNI chart must."),
  helmVersion: text("A leftover from Helm 2. Leave it out."),
  jobImage: text("An image for the install pod, in place of the built-in one."),
  timeout: text("How long Helm waits for a step such as a hook, for example 10m."),
} satisfies Fields;

const CHART_FIELDS: Fields = {
  ...BASE_CHART_FIELDS,
  ...CONFIG_FIELDS,
  set: {
    type: "object",
    description: SET_HELP,
    additionalProperties: { anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true },
  },
  createNamespace: flag("Have Helm make the target namespace when it is missing."),
  takeOwnership: flag("Let the release claim any object that is in its way, whoever made it."),
  backOffLimit: { type: "integer", format: "int32", description: "How many failed attempts end the Job." },
  driver: text("The kind of object that holds the release records. It is fixed once set.", {
    enum: ["secret", "configmap"],
    default: "secret",
    "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "driver is immutable after creation" }],
  }),
  authSecret: reference("A Secret with the username and password for the repository."),
  authPassCredentials: flag("Send that login also to other hosts that the repository points to."),
  repoCAConfigMap: reference("A ConfigMap with more certificates to trust when fetching the chart."),
  dockerRegistrySecret: reference("A Secret with a .dockerconfigjson login for an OCI chart. It pulls no images."),
  insecureSkipTLSVerify: flag("Accept any certificate when fetching the chart."),
  plainHTTP: flag("Talk to an OCI registry without TLS."),
  podSecurityContext: { type: "object", ...freeForm("Replaces the security context of the install pod.") },
  securityContext: { type: "object", ...freeForm("Replaces the security context of its container.") },
};

const JOB_NAME = text("The Job that the controller last made for this chart.");

const STATUS_FIELDS: Fields = {
  jobName: JOB_NAME,
  conditions: {
    type: "array",
    description: "JobCreated and Failed. Neither tells that an install succeeded.",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
    items: {
      ...object("One condition.", {
        type: text("Which condition this is."),
        status: text("True, False or Unknown."),
        reason: text("The cause, in a few words."),
        message: text("The cause, in a sentence."),
      }),
      required: ["type", "status"],
    },
  },
};

const nullable = (fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, { ...field, nullable: true }]));

const OLD_CONFIG_FIELDS = nullable({
  valuesContent: CONFIG_FIELDS.valuesContent,
  failurePolicy: text(`${POLICY_HELP}.`),
});

const OLD_CHART_FIELDS = nullable({
  ...BASE_CHART_FIELDS,
  ...OLD_CONFIG_FIELDS,
  set: { type: "object", description: SET_HELP, additionalProperties: { type: "string", nullable: true } },
});

function crd(group: string, kind: string, schema: JsonObject, shortNames?: string[], subresources?: JsonObject): Crd {
  const singular = kind.toLowerCase();
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${singular}s.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, singular, plural: `${singular}s`, shortNames },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: schema }, subresources }],
    },
  };
}

/** The Addon, HelmChart and HelmChartConfig definitions of a generation. */
export function crds(generation: Generation): Crd[] {
  const isNew = generation === "new";
  const addon = object("The record of one file in the manifests folder of a server.", {
    spec: object("Which file it is.", {
      source: text("Where the file lies on the server."),
      checksum: text("The SHA-256 of the file when it last applied without an error."),
    }),
  });
  const chart = object("A Helm release that the cluster installs and upgrades by itself.", {
    spec: object("What to install, and how.", isNew ? CHART_FIELDS : OLD_CHART_FIELDS),
    status: object("What the controller has done so far.", isNew ? STATUS_FIELDS : nullable({ jobName: JOB_NAME })),
  });
  const config = object("Overrides for the HelmChart that has the same name and namespace.", {
    spec: object("Settings that beat those of the HelmChart.", isNew ? CONFIG_FIELDS : OLD_CONFIG_FIELDS),
  });
  return [
    crd("k3s.cattle.io", "Addon", addon),
    isNew
      ? crd("helm.cattle.io", "HelmChart", chart, ["hc"], { status: {} })
      : crd("helm.cattle.io", "HelmChart", chart),
    crd("helm.cattle.io", "HelmChartConfig", config, isNew ? ["hcc"] : undefined),
  ];
}

/** Installs the definitions, or changes them to another generation, and resolves when discovery shows them. */
export async function installCrds(api: Api, generation: Generation): Promise<void> {
  const install = async (definition: Crd): Promise<void> => {
    const { group, names } = definition.spec as { group: string; names: { plural: string; shortNames?: string[] } };
    const path = `${paths.crds}/${definition.metadata.name}`;
    if (await api.get(path)) {
      await api.patch(path, {
        spec: { ...definition.spec, names: { ...names, shortNames: names.shortNames ?? null } },
      });
    } else {
      await api.create(paths.crds, definition);
    }
    await waitFor(`${definition.metadata.name} to be served`, async () => {
      if (!hasCondition(await api.get<Crd>(path), "Established")) return false;
      const served = await api.get<{ resources: { name: string; shortNames?: string[] }[] }>(`/apis/${group}/v1`);
      return served?.resources.some(
        ({ name, shortNames }) => name === names.plural && isDeepStrictEqual(shortNames, names.shortNames),
      );
    });
  };
  await Promise.all(crds(generation).map(install));
}
