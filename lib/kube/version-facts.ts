/** All that Refloat knows of particular versions, with its sources. `version.ts` reads it. */

/**
 * For each minor release that got a change, the first version with it. Later minors all have it. k3s is taken to
 * match the RKE2 of the same number.
 */
export type FirstVersions = readonly string[];

/** The newest version of each minor release that these facts cover. Source: the tags of rancher/rke2. */
export const NEWEST_KNOWN = ["1.30.14", "1.31.14", "1.32.13", "1.33.13+2", "1.34.10", "1.35.7", "1.36.3"];

/** The first release of klipper-helm that has each ability. Source: `entry` and `Dockerfile` at its tags. */
export const FIRST_IMAGE_WITH = {
  failurePolicy: "0.7.0",
  resetsUninstalling: "0.9.2",
  resetsSuperseded: "0.9.9",
  helm4: "0.11.0",
  configHash: "0.13.0",
  retry: "0.13.2",
  applySettings: "0.13.3",
} as const;

/**
 * helm-controller v0.17.7, with `helm-controller-arg`. The packaged charts get `failurePolicy: retry` and
 * `forceConflicts: true`. Sources: `go.mod` and `charts/build-chart.sh` at the tags of rancher/rke2, and
 * `manifests/traefik.yaml` of k3s-io/k3s.
 */
export const REPAIRING_CONTROLLER: FirstVersions = ["1.33.13+2", "1.34.10", "1.35.7", "1.36.3"];

/** helm-controller v0.16.12, whose CRDs fill in `failurePolicy: reinstall`. Source: `go.mod` at the same tags. */
export const POLICY_DEFAULTED: FirstVersions = ["1.30.14+2", "1.31.11", "1.32.7", "1.33.3"];

export interface ControllerGeneration {
  since: FirstVersions;
  /** The oldest job image of the generation. Its later ones have the same abilities. */
  jobImage: string;
  /** Those fields of a HelmChart that decide what a run does. */
  fields: string[];
}

/** Newest first. Sources: `go.mod`, `scripts/version.sh` and `scripts/build-images` at the same tags. */
export const CONTROLLERS: ControllerGeneration[] = [
  { since: REPAIRING_CONTROLLER, jobImage: "v0.13.3", fields: ["failurePolicy", "forceConflicts", "serverSide"] },
  { since: ["1.33.13", "1.34.9", "1.35.6", "1.36.2"], jobImage: "v0.11.1", fields: ["failurePolicy"] },
  { since: ["1.31.14", "1.32.10", "1.33.6", "1.34.2"], jobImage: "v0.9.10", fields: ["failurePolicy"] },
  { since: ["1.28.14", "1.29.9", "1.30.5", "1.31.1"], jobImage: "v0.9.2", fields: ["failurePolicy"] },
  { since: ["1.22.8", "1.23.5"], jobImage: "v0.7.0", fields: ["failurePolicy"] },
];

/**
 * From this minor release, an RKE2 with no `ingress-controller` and no packaged ingress chart installs Traefik, and
 * the images of ingress-nginx come in a tarball of their own. Sources: `pkg/bootstrap/bootstrap.go` and
 * `scripts/build-images` of rancher/rke2.
 */
export const TRAEFIK_IS_DEFAULT = 36;
/** The minor release for which RKE2's release notes announce the removal of ingress-nginx. */
export const NGINX_IS_REMOVED = 37;

export interface RemovedApi {
  /** The first minor release of Kubernetes that does not serve it. */
  minor: number;
  apiVersion: string;
  /** Only where the version lives on for other kinds. */
  kinds?: string[];
  /** Absent if nothing takes its place. */
  successor?: string;
}

function beta(minor: number, group: string, kinds?: string[], version = "v1beta1"): RemovedApi {
  return { minor, apiVersion: `${group}/${version}`, kinds, successor: `${group}/v1` };
}

/**
 * The first entry that fits counts. Alpha versions are left out. Sources: the Deprecated API Migration Guide of
 * kubernetes.io, and the `prerelease-lifecycle` marks in k8s.io/api.
 */
export const REMOVED_APIS: RemovedApi[] = [
  { minor: 22, apiVersion: "extensions/v1beta1", kinds: ["Ingress"], successor: "networking.k8s.io/v1" },
  { minor: 22, apiVersion: "extensions/v1beta1" },
  beta(22, "networking.k8s.io", ["Ingress", "IngressClass"]),
  beta(22, "admissionregistration.k8s.io", ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
  beta(22, "apiextensions.k8s.io"),
  beta(22, "apiregistration.k8s.io"),
  beta(22, "certificates.k8s.io", ["CertificateSigningRequest"]),
  beta(22, "coordination.k8s.io", ["Lease"]),
  beta(22, "rbac.authorization.k8s.io"),
  beta(22, "scheduling.k8s.io", ["PriorityClass"]),
  beta(22, "storage.k8s.io", ["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]),
  beta(25, "batch"),
  beta(25, "discovery.k8s.io"),
  beta(25, "events.k8s.io"),
  beta(25, "node.k8s.io"),
  { minor: 25, apiVersion: "policy/v1beta1", kinds: ["PodSecurityPolicy"] },
  beta(25, "policy"),
  { minor: 25, apiVersion: "autoscaling/v2beta1", successor: "autoscaling/v2" },
  { minor: 26, apiVersion: "autoscaling/v2beta2", successor: "autoscaling/v2" },
  beta(26, "flowcontrol.apiserver.k8s.io"),
  beta(27, "storage.k8s.io", ["CSIStorageCapacity"]),
  beta(29, "flowcontrol.apiserver.k8s.io", undefined, "v1beta2"),
  beta(32, "flowcontrol.apiserver.k8s.io", undefined, "v1beta3"),
  beta(34, "admissionregistration.k8s.io", ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
  beta(37, "networking.k8s.io", ["IPAddress", "ServiceCIDR"]),
  beta(37, "storage.k8s.io", ["VolumeAttributesClass"]),
];
