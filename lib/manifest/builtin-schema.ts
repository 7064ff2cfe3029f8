import type { Schema } from "@/lib/kube/types";

export type HelmKind = "HelmChart" | "HelmChartConfig";

/** The schema of `spec`, for each kind. */
export type SpecSchemas = Partial<Record<HelmKind, Schema>>;

type Fields = Record<string, Schema>;

const text = (description: string): Schema => ({ type: "string", description });
const flag = (description: string): Schema => ({ type: "boolean", description });
const integer = (description: string, format = "int64"): Schema => ({ type: "integer", format, description });
const list = (description: string, items: Schema): Schema => ({ type: "array", description, items });
const fields = (description: string, properties: Fields, required?: string[]): Schema => ({
  type: "object",
  description,
  properties,
  ...(required && { required }),
});
const reference = (description: string): Schema =>
  fields(description, { name: text("Its name. It must be in the HelmChart's own namespace.") });
const profile = (name: string): Schema =>
  fields(
    `The ${name} profile to run under.`,
    {
      type: text("RuntimeDefault, Localhost or Unconfined."),
      localhostProfile: text("The profile on the node, for the type Localhost."),
    },
    ["type"],
  );

const SHARED_SECURITY: Fields = {
  runAsUser: integer("The user ID to run as."),
  runAsGroup: integer("The group ID to run as."),
  runAsNonRoot: flag("Refuse to start as root."),
  appArmorProfile: profile("AppArmor"),
  seccompProfile: profile("seccomp"),
  seLinuxOptions: fields("The SELinux label to run with.", {
    user: text("The label's user."),
    role: text("The label's role."),
    type: text("The label's type."),
    level: text("The label's level."),
  }),
  windowsOptions: fields("For Windows nodes, where install pods do not run.", {
    gmsaCredentialSpec: text("A GMSA credential spec, inline."),
    gmsaCredentialSpecName: text("A GMSA credential spec, by name."),
    hostProcess: flag("Run as a process of the host."),
    runAsUserName: text("The Windows user to run as."),
  }),
};

const POD_SECURITY: Fields = {
  ...SHARED_SECURITY,
  fsGroup: integer("The group that owns the pod's volumes."),
  fsGroupChangePolicy: text("When volumes change owner: Always or OnRootMismatch."),
  seLinuxChangePolicy: text("How volumes get their label: MountOption or Recursive."),
  supplementalGroups: list("More groups for the process.", integer("A group ID.")),
  supplementalGroupsPolicy: text("Whether the image's groups count too: Merge or Strict."),
  sysctls: list(
    "Kernel settings for the pod.",
    fields("One setting.", { name: text("Its name."), value: text("Its value.") }, ["name", "value"]),
  ),
};

const CONTAINER_SECURITY: Fields = {
  ...SHARED_SECURITY,
  allowPrivilegeEscalation: flag("Let a process gain more rights than its parent."),
  privileged: flag("Run with all the rights of the host's root."),
  procMount: text("How /proc is mounted: Default or Unmasked."),
  readOnlyRootFilesystem: flag("Forbid writes to the image's files."),
  capabilities: fields("Linux capabilities.", {
    add: list("Those to grant.", text("A capability.")),
    drop: list("Those to take away.", text("A capability, or ALL.")),
  }),
};

const SHARED: Fields = {
  valuesContent: text("Chart values, as the text of a values file. Start it with |- and indent the lines."),
  values: {
    description: "Chart values, as a mapping. They win over valuesContent.",
    "x-kubernetes-preserve-unknown-fields": true,
  },
  valuesSecrets: list(
    "Secrets that hold values files. They win over values, and later ones over earlier ones.",
    fields("One Secret.", {
      name: text("Its name. It must be in this object's namespace."),
      keys: list("The keys to read. With none, the Secret is skipped.", text("A key that holds a values file.")),
      ignoreUpdates: flag("Do not upgrade when the Secret changes, and go on if it is absent."),
    }),
  ),
  failurePolicy: {
    ...text(
      "What a run does with a failed release: reinstall uninstalls it first, abort waits for you, and retry upgrades it. A HelmChartConfig's policy wins over its chart's.",
    ),
    enum: ["abort", "reinstall", "retry"],
    default: "reinstall",
  },
  serverSide: {
    ...text("Whether Helm uses server-side apply. With auto, a release keeps the method that it has."),
    enum: ["true", "false", "auto"],
  },
  forceConflicts: flag("Under server-side apply, take over fields that another tool has set."),
};

const CHART: Fields = {
  chart: text("The chart: a name in repo, the URL of an archive, or an oci:// address."),
  repo: text("The http(s) address of a chart repository. Leave it out for an oci:// chart."),
  version: text("The chart's version, in quotes. Without it, each run takes the newest stable one."),
  chartContent: text("A chart's .tgz archive, as base64, up to 1 MiB. It wins over chart."),
  targetNamespace: text("Where the release goes. Without it, the HelmChart's own namespace."),
  createNamespace: flag("Create targetNamespace if it is absent."),
  bootstrap: flag("Run the install pod on a server's own network, before nodes are ready. A CNI needs this."),
  ...SHARED,
  set: {
    type: "object",
    description: "Single values, by paths such as a.b[0].c. They win over all others. Quote booleans and decimals.",
    additionalProperties: { anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true },
  },
  jobImage: text("The install pod's image, in full. Keep the tag that the controller uses; change the registry."),
  timeout: text("How long Helm waits for one step, such as a hook: 300s or 10m."),
  backOffLimit: integer("How many times the Job tries again. Without it, 1000.", "int32"),
  takeOwnership: flag("Adopt every object of the chart that exists already, even from another release."),
  driver: {
    ...text("Where Helm keeps its release records. It cannot change later."),
    enum: ["secret", "configmap"],
    default: "secret",
  },
  helmVersion: text("No longer needed. Only v3 is accepted."),
  repoCA: text("PEM certificates to trust when fetching the chart."),
  repoCAConfigMap: reference("A ConfigMap of certificates to trust when fetching the chart."),
  authSecret: reference("A Secret with the username and password for repo."),
  authPassCredentials: flag("Send the repository's login to other hosts that its index names."),
  dockerRegistrySecret: reference("A Secret with the login for an oci:// chart. It does not serve image pulls."),
  insecureSkipTLSVerify: flag("Fetch the chart without checking the certificate. Prefer repoCA."),
  plainHTTP: flag("Fetch an oci:// chart over HTTP."),
  podSecurityContext: fields("Security settings for the install pod.", POD_SECURITY),
  securityContext: fields("Security settings for the install pod's container.", CONTAINER_SECURITY),
};

/** The newest controller's fields, for when no cluster is at hand. */
export const BUILTIN_SCHEMAS: Required<SpecSchemas> = {
  HelmChart: fields("A chart to install, and how.", CHART),
  HelmChartConfig: fields("Overrides for the HelmChart of the same name and namespace.", SHARED),
};
