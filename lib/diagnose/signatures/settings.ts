import { lookUp } from "@/lib/diagnose/look-up";
import { apiRefusalOf, isApiServiceAddress } from "@/lib/diagnose/network";
import { claimsOf } from "@/lib/diagnose/placement";
import { blockerAmong, crdProvidersOf, followsStep } from "@/lib/diagnose/providers";
import { chartOf, valueOf } from "@/lib/diagnose/reasons/change";
import { equals, imageKeys, mentions, named, securityKeys } from "@/lib/diagnose/reasons/keys";
import { deleteCommand, diskSteps } from "@/lib/diagnose/reasons/on-node";
import type { Change } from "@/lib/diagnose/reasons/reason";
import type { PodContainer, TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { sh } from "@/lib/kube/text";
import type { KubeNode, Volume } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import type { Remedy, Signature } from "./signature";

/** An image that the user pinned, where the chart has moved on. */
function pinnedImage(container: PodContainer | undefined, text: string): Change {
  const keys = imageKeys(container?.spec.image ?? "", "tag").slice(0, 1);
  return { text, field: "image", container: container?.spec.name, keys, to: (_, beneath) => beneath, needsKey: true };
}

function volumeAt({ object }: TroubledPod, container: PodContainer | undefined, path: string): Volume | undefined {
  const mounts = (container?.spec.volumeMounts ?? []).filter(({ mountPath }) =>
    `${path}/`.startsWith(mountPath.replace(/\/?$/, "/")),
  );
  const [mount] = mounts.sort((a, b) => b.mountPath.length - a.mountPath.length);
  return object.spec?.volumes?.find(({ name }) => name === mount?.name);
}

function unwritable(path: string, pod: TroubledPod, container: PodContainer | undefined): Remedy | undefined {
  const volume = volumeAt(pod, container, path);
  if (!volume?.persistentVolumeClaim && !volume?.hostPath) return undefined;
  const { fsGroup, runAsUser: podUser } = pod.object.spec?.securityContext ?? {};
  const user = container?.spec.securityContext?.runAsUser ?? podUser;
  const claim = claimsOf(pod.world, pod.object).find(
    ({ metadata }) => metadata.name === volume.persistentVolumeClaim?.claimName,
  );
  const backing = claim?.spec?.volumeName
    ? lookUp(pod.world, "PersistentVolume", { namespace: "", name: claim.spec.volumeName })?.spec
    : undefined;
  const isNfs = Boolean(backing?.nfs) || /nfs/.test(`${backing?.csi?.driver} ${claim?.spec?.storageClassName}`);
  const folder = volume.hostPath?.path ?? backing?.hostPath?.path ?? backing?.nfs?.path;
  const summary = `it may not write ${path}${user === undefined ? "" : ` as user ${user}`}, on the volume ${claim?.metadata.name ?? volume.name}`;
  // Where even root is refused, the volume allows no change of owner.
  if (!user && container?.isInit && /chown|permission/i.test(container.spec.name))
    return {
      summary,
      steps: [
        {
          text: "This init container only sets the files' owner, which the volume does not allow. If the owner is right, turn it off",
          field: "initContainers",
          container: container.spec.name,
          keys: [{ key: named("initChownData.enabled", "volumePermissions.enabled"), holds: equals(true) }],
          to: () => false,
        },
      ],
    };
  // fsGroup changes the owner only of volumes that are block devices, or local.
  if (isNfs || folder || fsGroup !== undefined) {
    const text = `Give the volume's folder to that user, on ${isNfs ? "the NFS server" : pod.nodeName}. fsGroup ${fsGroup === undefined ? "would not" : "did not"} do that for this volume.`;
    const chown: Change = {
      text: "Or let the chart set the owner at each start",
      field: "initContainers",
      keys: [{ key: named("volumePermissions.enabled"), holds: equals(false) }],
      to: () => true,
      needsKey: true,
    };
    return {
      summary,
      steps: [
        { text, command: folder && user !== undefined ? sh`chown -R ${user} ${folder}` : undefined },
        !isNfs && chown,
      ],
    };
  }
  return {
    summary,
    steps: [
      {
        text: "Have the kubelet give the volume to the pod's group",
        field: "securityContext.fsGroup",
        keys: securityKeys("fsGroup", "pod"),
        to: () => user,
      },
    ],
  };
}

/** What programs say of their own settings, rights and data. */
export const SETTING_SIGNATURES: readonly Signature[] = [
  {
    title: "The program does not know a flag",
    source: "https://github.com/operator-framework/operator-lifecycle-manager/issues/2872",
    pattern: /(?:unknown (?:long )?flag:?|flag provided but not defined:) '?-*([\w.-]+)|field not found, node: (\w+)/,
    example: "Error: unknown flag: --set-workload-user-id",
    nearMiss: "Flag --port has been deprecated",
    isFinal: true,
    explain([flag = ""], pod, container) {
      const own: Change = {
        text: "Take it out, or write it as this version does",
        field: "args",
        container: container?.spec.name,
        keys: [{ key: /[^.]+$/, holds: mentions(flag), isOverride: true }],
      };
      const pinned = pinnedImage(
        container,
        "The chart passes a flag that the pinned image does not know. Let the chart choose the image",
      );
      const step = [own, pinned].find(({ keys }) => valueOf(pod.owner, keys, container?.spec.name));
      return {
        summary: `it does not know the option ${flag}`,
        steps: [
          step ?? {
            ...own,
            text: "The arguments and the image are of different versions. Take the option out, or use the image that has it",
          },
        ],
      };
    },
  },
  {
    title: "CoreDNS cannot read its Corefile",
    source: "https://github.com/coredns/coredns.io/issues/341",
    pattern: /(plugin\/\w+: this plugin can only be used once per Server Block|Error during parsing: .*)/i,
    example: "plugin/hosts: this plugin can only be used once per Server Block",
    nearMiss: "[WARNING] No files matching import glob pattern: /etc/coredns/custom/*.server",
    explain([error = ""], pod) {
      const isTwice = /only be used once/.test(error);
      const hint = isTwice
        ? "The main block has that plugin already, so give it a server block of its own."
        : "Correct the line that the error names.";
      const step: Step | Change = chartOf(pod.subject)
        ? { text: `${hint.slice(0, -1)}`, field: "the Corefile", keys: [{ key: named("servers") }] }
        : {
            text: `k3s imports the ConfigMap coredns-custom into its Corefile. ${hint}${isTwice ? " That takes a key ending in .server, not .override." : ""}`,
            tool: "hosts",
            command: "kubectl edit configmap coredns-custom -n kube-system",
          };
      return { summary: `its Corefile is refused: ${error}`, steps: [step] };
    },
  },
  {
    title: "A CRD that it watches is missing",
    source: "https://github.com/cert-manager/cert-manager/issues/2773",
    pattern:
      /no matches for kind "(\w+)" in version "([\w./-]+)"|could not find the requested resource \((?:get|post) (\w+)\.([\w.-]+)\)|(Gateway) API CRDs do not seem to be present/,
    example:
      "Failed to list *v1.Issuer: the server could not find the requested resource (get issuers.cert-manager.io)",
    nearMiss: "the server could not find the requested resource (get pods)",
    isQuiet: true,
    isFinal: true,
    explain([kind = "", version = "gateway.networking.k8s.io"], pod, container) {
      const group = version.split("/")[0] ?? "";
      if (
        /^(v1|batch|policy|extensions|autoscaling|apps|(networking|apiextensions|discovery|storage)\.k8s\.io)$/.test(
          group,
        )
      )
        return {
          summary: `it asks for ${kind} as ${version}, which this Kubernetes does not serve`,
          steps: [
            pinnedImage(container, "Let the chart choose the image"),
            { text: "Use a version of the program that is made for this Kubernetes." },
          ],
        };
      const summary = `the CRD for ${kind}.${group} is not installed`;
      const blockedBy = blockerAmong(pod.world, pod.subject.ref, crdProvidersOf(pod.world, `${kind}.${group}`))?.ref;
      if (blockedBy) return { summary, blockedBy, steps: [followsStep(blockedBy)] };
      const own: Change = {
        text: "Let the chart install its CRDs",
        field: "its CRDs",
        keys: [named("crds.enabled", "crds.install", "crds.create"), named("installCRDs")].map((key) => ({
          key,
          holds: equals(false),
        })),
        to: () => true,
        needsKey: true,
      };
      return {
        summary,
        steps: [
          !group.startsWith("gateway.") && own,
          {
            text: `Apply the CRDs of ${group} for this version. Helm installs a chart's crds folder only the first time, never in an upgrade.`,
          },
        ],
      };
    },
  },
  {
    title: "Its ServiceAccount lacks a right",
    source: "https://github.com/dragonflydb/dragonfly-operator/issues/545",
    pattern:
      /User "system:serviceaccount:([\w-]+):([\w.-]+)" cannot (\w+) resource "([\w/]+)" in API group "([\w.]*)"(?: in the namespace "([\w-]+)")?/,
    example:
      'configmaps is forbidden: User "system:serviceaccount:apps:web" cannot list resource "configmaps" in API group "" at the cluster scope',
    nearMiss: 'User "system:anonymous" cannot get path "/"',
    isQuiet: true,
    explain: ([namespace = "", account = "", verb = "", resource = ""]) => ({
      summary: `its ServiceAccount ${account} may not ${verb} ${resource}`,
      steps: [
        {
          text: "Let the chart make its roles",
          field: "its roles",
          keys: [
            {
              key: named("rbac.create", "rbac.enabled", "serviceAccount.create"),
              holds: equals(false),
              isOverride: true,
            },
          ],
          to: () => true,
          needsKey: true,
        },
        {
          text: `Bind a role with that right to ${namespace}/${account}. If the chart's own binding names another namespace, install it with that targetNamespace.`,
        },
      ],
    }),
  },
  {
    title: "The API server refuses its token, or it the API server's certificate",
    source: "https://github.com/k3s-io/k3s/issues/2788",
    pattern:
      /Failed to (?:list|watch) \*\w+\.\w+: (?:.*: )?(Unauthorized)|connection is unauthorized: (Unauthorized)|https:\/\/\[?([\da-f.:]+?)\]?:443\/\S* (?:tls: failed to verify certificate: )?(x509: certificate (?:signed by unknown|has expired or is not yet valid))/,
    example: "reflector.go:105: Failed to list *v1.Service: Unauthorized",
    nearMiss: "GET https://registry.example.test/v2/: 401 Unauthorized",
    isQuiet: true,
    explain(groups, pod) {
      const [error = "", address] = groups.toReversed();
      if (address && !isApiServiceAddress(pod.subject, address)) return undefined;
      const refusal = apiRefusalOf(error, pod.nodeName, "delete the pod, whose successor gets a new token");
      return (
        refusal && {
          summary: address ? "it does not accept the API server's certificate" : "the API server refuses its token",
          fault: refusal.fault,
          steps: [{ text: refusal.text, command: address ? undefined : deleteCommand(pod.object) }],
        }
      );
    },
  },
  {
    title: "metrics-server does not trust a kubelet",
    source: "https://github.com/kubernetes-sigs/metrics-server/issues/1025",
    pattern: /(?:Failed to scrape node|unable to fully scrape).*x509: /,
    example:
      '"Failed to scrape node" err="Get \\"https://192.0.2.7:10250/metrics/resource\\": x509: cannot validate certificate for 192.0.2.7 because it doesn\'t contain any IP SANs"',
    nearMiss: "Unable to authenticate the request due to an error: x509: certificate signed by unknown authority",
    explain: (_, pod) => ({
      summary: "the kubelet's certificate is not valid for the address that it calls",
      steps: [
        {
          text: `The certificate names the addresses that the node had when ${pod.subject.distribution()} last started. Set node-ip to the address in the error, and restart the service there. Failing that, give metrics-server --kubelet-insecure-tls.`,
        },
      ],
    }),
  },
  {
    title: "metrics-server cannot reach a kubelet",
    source: "https://github.com/k0sproject/k0s/issues/4016",
    pattern:
      /(?:Failed to scrape node|unable to fully scrape).*https:\/\/\[?([\w.:-]+?)\]?:(\d+)\/.*(?:no route to host|connection refused|timeout|deadline exceeded)/,
    example:
      '"Failed to scrape node" err="Get \\"https://192.0.2.7:10250/metrics/resource\\": dial tcp 192.0.2.7:10250: connect: no route to host"',
    nearMiss: '"Failed probe" probe="metric-storage-ready" err="no metrics to serve"',
    explain([address = "", port = ""], { world }) {
      const kindOf = (node: KubeNode): string | undefined =>
        node.status?.addresses?.find((one) => one.address === address)?.type;
      const node = world.view.list("Node").find(kindOf);
      const isExternal = node && kindOf(node) === "ExternalIP";
      const text = isExternal
        ? `That is the node's external address. Open TCP ${port} there, or have metrics-server prefer InternalIP in --kubelet-preferred-address-types.`
        : `Open TCP ${port} on ${node?.metadata.name ?? "that node"} to the pod network and the other nodes, in its firewall.`;
      return { summary: `it cannot reach the kubelet at ${address}:${port}`, steps: [{ text }] };
    },
  },
  {
    title: "The data is of another major version",
    source: "https://github.com/bitnami/charts/issues/9288",
    pattern: /database files are incompatible with server/,
    example: "FATAL:  database files are incompatible with server",
    nearMiss: "LOG:  database system is ready to accept connections",
    explain: (_, __, container) => ({
      summary: "its data was written by another major version of PostgreSQL",
      steps: [
        {
          text: "Go back to the version that the DETAIL line names, which leaves the data as it is. To move on, dump it there and restore it into the new one",
          field: "image",
          container: container?.spec.name,
          keys: imageKeys(container?.spec.image ?? "", "tag"),
        },
      ],
    }),
  },
  {
    title: "The database has another password",
    source: "https://github.com/bitnami/charts/issues/18150",
    pattern:
      /password authentication failed for user "([\w-]+)"|Access denied for user \x27([\w-]+)\x27@\S+ \(using password/,
    example: 'FATAL:  password authentication failed for user "app"',
    nearMiss: "Access denied for user 'app'@'%' to database 'shop'",
    explain: ([user = ""]) => ({
      summary: `the database refuses the password of ${user}`,
      steps: [
        {
          text: "A database keeps the password that its volume was first set up with, whatever the Secret says later. A reinstall makes a new Secret, and keeps the volume. Put the earlier password back into the values or the Secret, or change it inside the database.",
        },
      ],
    }),
  },
  {
    title: "It may not write its volume",
    source: "https://github.com/bitnami/charts/issues/5568",
    pattern:
      /(?:open|mkdir|directory|(?:regular|lock) file|ownership of|chown:|touch:?) ['"‘]?(\/[\w./-]+)['"’]?:? (?:permission denied|operation not permitted)|(?:AccessDeniedException: |EACCES: permission denied, mkdir '|\[Errno 13\] Permission denied: ')(\/[\w./-]+)/i,
    example: "mkdir: cannot create directory '/data/plugins': Permission denied",
    nearMiss: "listen tcp :80: bind: permission denied",
    explain: ([path = ""], pod, container) => unwritable(path, pod, container),
  },
  {
    title: "It needs a capability that the pod drops",
    source: "https://github.com/rancher/rancher/issues/20229",
    pattern: /\b(chown|setgid|setuid)\(.*\) failed \(1: Operation not permitted/,
    example: 'nginx: [emerg] chown("/tmp/temp_dir", 100) failed (1: Operation not permitted)',
    nearMiss: 'nginx: [emerg] open() "/var/log/nginx/error.log" failed (13: Permission denied)',
    explain([call = ""], _, container) {
      const { drop = [], add = [] } = container?.spec.securityContext?.capabilities ?? {};
      if (drop.length === 0) return undefined;
      return {
        summary: `it may not call ${call}, as its securityContext drops ${drop.join(", ")}`,
        steps: [
          {
            text: "The image starts as root and then changes its user. Use one made to run without root, or add these capabilities",
            field: "securityContext.capabilities",
            container: container?.spec.name,
            keys: securityKeys("capabilities"),
            to: () => ({ drop, add: [...new Set([...add, "CHOWN", "SETGID", "SETUID"])] }),
          },
        ],
      };
    },
  },
  {
    title: "Its disk is full or read-only",
    source: "https://longhorn.io/kb/troubleshooting-volume-readonly-or-io-error/",
    pattern: /(\/[\w./-]+)['"’]?:? (?:failed \(\d+: )?(no space left on device|read-only file system)/i,
    example: "write /data/wal/0001: no space left on device",
    nearMiss: "mounted /data as a read-only volume",
    explain([path = "", error = ""], pod, container) {
      const volume = volumeAt(pod, container, path);
      const claim = volume?.persistentVolumeClaim?.claimName;
      if (/space/i.test(error))
        return {
          summary: `no space is left for ${path}`,
          steps: claim
            ? [
                {
                  text: `Grow the claim ${claim}, or free space in it. A local-path volume has no size of its own: there it is the disk of ${pod.nodeName} that is full.`,
                  command: sh`kubectl edit pvc ${claim} -n ${pod.namespace}`,
                },
              ]
            : diskSteps(pod.subject, pod.nodeName),
        };
      if (claim)
        return {
          summary: `the volume ${claim} is read-only`,
          steps: [
            {
              text: "Unless the pod mounts it so, the kernel did that after an I/O error. Once the storage is sound, delete the pod so that it is mounted anew.",
              command: deleteCommand(pod.object),
            },
          ],
        };
      if (volume || !container?.spec.securityContext?.readOnlyRootFilesystem) return undefined;
      return {
        summary: `it writes ${path}, and its root file system is read-only`,
        steps: [
          {
            text: "Mount an emptyDir there, or let it write",
            field: "securityContext.readOnlyRootFilesystem",
            container: container.spec.name,
            keys: [{ key: /((container)?securityContext\.)?readOnlyRootFilesystem$/i, holds: equals(true) }],
            to: () => false,
          },
        ],
      };
    },
  },
];
