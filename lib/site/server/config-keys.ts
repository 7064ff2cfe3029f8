import type { Distribution } from "@/lib/kube/nodes";

/** The keys of config.yaml are the server's flags, from `pkg/cli/cmds` of k3s and of RKE2. */

const words = (text: string): string[] => text.trim().split(/\s+/);

const SHARED = words(`
  advertise-address agent-token agent-token-file airgap-extra-registry alsologtostderr bind-address cluster-cidr
  cluster-dns cluster-domain cluster-reset cluster-reset-restore-path config container-runtime-endpoint data-dir
  datastore-cafile datastore-certfile datastore-endpoint datastore-keyfile debug default-runtime disable
  disable-agent disable-apiserver disable-cloud-controller disable-controller-manager
  disable-default-registry-endpoint disable-etcd disable-kube-proxy disable-scheduler egress-selector-mode
  embedded-registry enable-pprof etcd-arg etcd-disable-snapshots etcd-expose-metrics etcd-s3 etcd-s3-access-key
  etcd-s3-bucket etcd-s3-bucket-lookup-type etcd-s3-config-secret etcd-s3-endpoint etcd-s3-endpoint-ca
  etcd-s3-folder etcd-s3-insecure etcd-s3-proxy etcd-s3-region etcd-s3-retention etcd-s3-secret-key
  etcd-s3-session-token etcd-s3-skip-ssl-verify etcd-s3-timeout etcd-snapshot-compress etcd-snapshot-dir
  etcd-snapshot-name etcd-snapshot-reconcile-interval etcd-snapshot-retention etcd-snapshot-schedule-cron
  helm-controller-arg helm-job-image image-credential-provider-bin-dir image-credential-provider-config
  kube-apiserver-arg kube-cloud-controller-manager-arg kube-controller-manager-arg kube-proxy-arg kube-scheduler-arg
  kubelet-arg lb-server-port log node-external-dns node-external-ip node-internal-dns node-ip node-label node-name
  node-taint nonroot-devices private-registry protect-kernel-defaults resolv-conf secrets-encryption
  secrets-encryption-provider selinux server service-cidr service-node-port-range servicelb-namespace snapshotter
  supervisor-metrics system-default-registry tls-san tls-san-security token token-file v vmodule with-node-id
  write-kubeconfig write-kubeconfig-group write-kubeconfig-mode write-kubeconfig-name c d i l o s t`);
const K3S = words(`
  advertise-port apiserver-bind-address apiserver-port cluster-init default-local-storage-path disable-apiserver-lb
  disable-helm-controller disable-network-policy docker flannel-backend flannel-cni-conf flannel-conf
  flannel-external-ip flannel-iface flannel-ipv6-masq https-listen-port image-service-endpoint kine-tls
  kube-cloud-controller-arg kube-controller-arg pause-image prefer-bundled-bin rootless supervisor-port vpn-auth
  vpn-auth-file`);
const RKE2 = words(`
  audit-policy-file cloud-controller-manager-extra-env cloud-controller-manager-extra-mount
  cloud-controller-manager-image cloud-provider-config cloud-provider-name cni control-plane-probe-configuration
  control-plane-resource-limits control-plane-resource-requests enable-servicelb etcd-extra-env etcd-extra-mount
  etcd-image ingress-controller kube-apiserver-extra-env kube-apiserver-extra-mount kube-apiserver-image
  kube-controller-manager-extra-env kube-controller-manager-extra-mount kube-controller-manager-image
  kube-proxy-extra-env kube-proxy-extra-mount kube-proxy-image kube-scheduler-extra-env kube-scheduler-extra-mount
  kube-scheduler-image kubelet-path node-name-from-cloud-provider-metadata pause-image
  pod-security-admission-config-file prime profile runtime-image`);
const SWITCHES = words(`
  alsologtostderr cluster-init cluster-reset debug disable-agent disable-apiserver disable-apiserver-lb
  disable-cloud-controller disable-controller-manager disable-default-registry-endpoint disable-etcd
  disable-helm-controller disable-kube-proxy disable-network-policy disable-scheduler docker embedded-registry
  enable-pprof etcd-disable-snapshots etcd-expose-metrics etcd-s3 etcd-s3-insecure etcd-s3-skip-ssl-verify
  etcd-snapshot-compress flannel-external-ip flannel-ipv6-masq kine-tls nonroot-devices prefer-bundled-bin
  protect-kernel-defaults rootless secrets-encryption selinux supervisor-metrics tls-san-security with-node-id`);

/** With no distribution, those of either. */
export function configKeysOf(distribution?: Distribution): string[] {
  return [...SHARED, ...(distribution === "rke2" ? [] : K3S), ...(distribution === "k3s" ? [] : RKE2)];
}

const ALL = new Set(configKeysOf());

export function isConfigKey(key: string): boolean {
  return ALL.has(key);
}

export function isSwitch(key: string): boolean {
  return SWITCHES.includes(key);
}

/** Lists whose items stand alone, so that a later file would rather add to them than replace them. */
export function isAdditive(key: string): boolean {
  return /^(disable|tls-san|node-label|node-taint|airgap-extra-registry)$|-(arg|extra-mount|extra-env)$/.test(key);
}

/** A key that no server knows may be a misspelt `token`. */
export function mayHoldSecret(key: string): boolean {
  return (
    !isConfigKey(key) ||
    /^(t|(agent-)?token|datastore-endpoint|vpn-auth|etcd-s3-(access-key|secret-key|session-token|proxy))$/.test(key)
  );
}
