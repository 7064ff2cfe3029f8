import type { Schema } from "@/lib/kube/types";

/** kind's v1alpha4 Cluster. Its reader takes any scalar for text, so text fields have no type here. */

const TEXT: Schema = {};
const SWITCH: Schema = { type: "boolean" };
const PORT: Schema = { type: "integer", format: "int32" };
const fields = (properties: Record<string, Schema>): Schema => ({ type: "object", nullable: true, properties });
const listOf = (items: Schema): Schema => ({ type: "array", items });
const mapOf = (additionalProperties: Schema): Schema => ({ type: "object", additionalProperties });
const PATCHES = listOf({ type: "string" });

const KUBEADM_PATCHES = {
  kubeadmConfigPatches: PATCHES,
  kubeadmConfigPatchesJSON6902: listOf(fields({ group: TEXT, version: TEXT, kind: TEXT, patch: { type: "string" } })),
};

const NODE = fields({
  role: { enum: ["control-plane", "worker"] },
  image: TEXT,
  labels: mapOf(TEXT),
  extraMounts: listOf(
    fields({
      containerPath: TEXT,
      hostPath: TEXT,
      readOnly: SWITCH,
      selinuxRelabel: SWITCH,
      propagation: { enum: ["None", "HostToContainer", "Bidirectional"] },
    }),
  ),
  extraPortMappings: listOf(fields({ containerPort: PORT, hostPort: PORT, listenAddress: TEXT, protocol: TEXT })),
  ...KUBEADM_PATCHES,
});

const CLUSTER = fields({
  kind: { enum: ["Cluster"] },
  apiVersion: { enum: ["kind.x-k8s.io/v1alpha4"] },
  name: TEXT,
  nodes: listOf(NODE),
  networking: fields({
    ipFamily: { enum: ["ipv4", "ipv6", "dual"] },
    apiServerPort: PORT,
    apiServerAddress: TEXT,
    podSubnet: TEXT,
    serviceSubnet: TEXT,
    disableDefaultCNI: SWITCH,
    kubeProxyMode: { enum: ["iptables", "ipvs", "nftables", "none"] },
    dnsSearch: listOf(TEXT),
  }),
  featureGates: mapOf(SWITCH),
  runtimeConfig: mapOf(TEXT),
  containerdConfigPatches: PATCHES,
  containerdConfigPatchesJSON6902: PATCHES,
  ...KUBEADM_PATCHES,
});

export const KIND_SCHEMA: Schema = { ...CLUSTER, required: ["kind", "apiVersion"] };
