import { isPresent, unique } from "@/lib/kube/collections";
import { TAINTS } from "@/lib/kube/scheduling";
import type { ChartContents, PodTemplate, Role } from "@/lib/kube/types";
import type { ChartArchive } from "./archive";
import { splitDocuments } from "./rendered";

/** Tells what a chart does for the cluster: from what it holds where that can be read, else from its name. */

const CNI_FOLDER = /\/etc\/cni\/|\/cni\/net\.d/;
/** Calico's chart installs an operator, which in turn writes the CNI config. */
const CNI_OPERATOR =
  /operator\.tigera\.io[\s\S]{0,80}kind: Installation|kind: Installation[\s\S]{0,80}operator\.tigera\.io/;
/** These write to the CNI folder too, but chain onto a network and provide none. */
const CHAINED_PLUGIN = /multus|whereabouts|sriov|istio|linkerd|kuma|consul|spiderpool|cni-plugins|node-exporter/;
/** The settings with which a plugin of any name adds itself to another's config. */
const CHAINS = /CHAINED_CNI_PLUGIN|^[ \t]*(?:cni)?chained: *true/im;
const CLOUD_CONTROLLER = /cloud-controller-manager|cloud-provider|[-/]cpi\b|[-/]ccm\b/;
/** These tolerate the same taint and name the same provider, but initialise no node. */
const CLOUD_CLIENT = /\bcsi\b|autoscaler|coredns/;

const KEPT = /helm\.sh\/resource-policy["']?: *["']?keep\b/;

const WELL_KNOWN: [Role, RegExp][] = [
  [
    "cni",
    /^(rke2-)?(canal|calico|cilium|flannel|kube-flannel|tigera-operator|weave(-net)?|antrea|kube-ovn|kube-router|aws-vpc-cni)$/,
  ],
  ["dns", /^(rke2-)?(coredns|kube-dns)$/],
  ["cloud", /cloud-controller(-manager)?$|(^|-)cloud-provider(-|$)|-cpi$|(^|-)ccm$/],
];

/** Charts that are known to provide none of the roles, whatever their HelmChart is called. */
const BYSTANDER =
  /traefik|nginx|metrics-server|cert-manager|external-dns|metallb|longhorn|prometheus|grafana|hubble|tetragon|dashboard|exporter|\bcsi\b|autoscaler|-crds?$/;

/** Without the address, the version, or the number that puts a file in order. */
function bareNameOf(name: string): string {
  return name.replace(/^.*\//, "").replace(/^\d+-?|-v?\d+\.\d.*$|[:@].*$|\.tgz$/g, "");
}

/** `name` may be a chart's name, URL or OCI address, or an Addon's name. */
export function wellKnownRolesOf(name: string): Role[] {
  const bare = bareNameOf(name);
  return WELL_KNOWN.filter(([, pattern]) => pattern.test(bare)).map(([role]) => role);
}

/** For a HelmChart with no archive to read. A mirror or a fork can give the source any name, so its own counts too. */
export function guessedRolesOf(name: string, source = ""): Role[] {
  const roles = wellKnownRolesOf(source);
  const isKnown = roles.length > 0 || [CHAINED_PLUGIN, BYSTANDER].some((pattern) => pattern.test(bareNameOf(source)));
  return isKnown ? roles : wellKnownRolesOf(name);
}

export function workloadRolesOf(name: string, kind: string, template: PodTemplate | undefined): Role[] {
  const spec = template?.spec;
  const identity = [name, ...(spec?.containers ?? []).map(({ image }) => image)].join(" ");
  const writesCniConfig =
    kind === "DaemonSet" && spec?.volumes?.some(({ hostPath }) => CNI_FOLDER.test(hostPath?.path ?? ""));
  const startsBeforeCloud = spec?.tolerations?.some(({ key, operator }) =>
    key ? key === TAINTS.cloudUninitialized : operator === "Exists",
  );
  const roles: (Role | false | undefined)[] = [
    (writesCniConfig || /tigera\/operator/.test(identity)) && !CHAINED_PLUGIN.test(identity) && "cni",
    template?.metadata?.labels?.["k8s-app"] === "kube-dns" && "dns",
    startsBeforeCloud && CLOUD_CONTROLLER.test(identity) && !CLOUD_CLIENT.test(identity) && "cloud",
  ];
  return roles.filter(isPresent);
}

interface ChartText {
  name: string;
  version: string;
  /** Templates, or the manifest that they rendered. */
  templates: string;
  /** Default values, where templates take paths and labels from. */
  values?: string;
  /** The crds/ folder. */
  plainCrds?: string;
}

export function contentsOf({ name, version, templates, values = "", plainCrds = "" }: ChartText): ChartContents {
  const documents = splitDocuments(templates);
  const deleted = documents.filter((document) => !(document.includes("resource-policy") && KEPT.test(document)));
  // A CRD's descriptions mention anything, so they say nothing about the chart's role.
  const objects = documents.filter((document) => !isCrd(document)).join("\n");
  const text = `${objects}\n${values}`.replace(/^[ \t]*#.*$/gm, "");
  // A template can build the telling path or toleration from parts, so a well-known name counts with a fitting workload.
  const byName = wellKnownRolesOf(name);
  const isByName = (role: Role): boolean => byName.includes(role) && hasKind(objects, "(?:Deployment|DaemonSet)");
  const roles: (Role | false)[] = [
    ((hasKind(objects, "DaemonSet") &&
      (CNI_FOLDER.test(text) || (byName.includes("cni") && /hostNetwork/.test(objects)))) ||
      CNI_OPERATOR.test(text)) &&
      (byName.includes("cni") || !isChained(name, objects, text)) &&
      "cni",
    (/k8s-app"?: "?kube-dns/.test(labelsOnly(objects)) ||
      (/Corefile/.test(objects) && /coredns/.test(name)) ||
      isByName("dns")) &&
      "dns",
    (isByName("cloud") || (text.includes(TAINTS.cloudUninitialized) && CLOUD_CONTROLLER.test(`${name} ${text}`))) &&
      !CLOUD_CLIENT.test(name) &&
      "cloud",
  ];
  return {
    name,
    version,
    roles: roles.filter(isPresent),
    crds: unique(
      [...documents, ...splitDocuments(plainCrds)].filter(isCrd).flatMap((document) => crdKindOf(document) ?? []),
    ),
    hasTemplatedCrds: deleted.some(isCrd),
    hasVolumes:
      deleted.some((one) => hasKind(one, "PersistentVolumeClaim")) || /^[ \t]*volumeClaimTemplates:/m.test(objects),
  };
}

export function archiveContentsOf({ name, version, files }: ChartArchive): ChartContents {
  const read = (pattern: RegExp): string =>
    [...files].flatMap(([path, body]) => (pattern.test(path) ? [body.toString()] : [])).join("\n---\n");
  return contentsOf({
    name,
    version,
    templates: read(/(^|\/)templates\/.*\.(ya?ml|tpl|json)$/),
    values: read(/(^|\/)values\.yaml$/),
    plainCrds: read(/^(charts\/[^/]+\/)*crds\//),
  });
}

/** A chart's own name may say nothing: Istio's is just `cni`. A network that bundles such a plugin has a DaemonSet beside it. */
function isChained(name: string, objects: string, text: string): boolean {
  const daemonSets = objects.split(/^(?=apiVersion:)/m).filter((object) => hasKind(object, "DaemonSet"));
  const namesPlugin = (object: string): boolean =>
    CHAINED_PLUGIN.test(
      object.match(/^[ \t-]*(?:name|image|k8s-app|app(?:\.kubernetes\.io\/name)?): .*/gm)?.join() ?? "",
    );
  return CHAINED_PLUGIN.test(name) || CHAINS.test(text) || (daemonSets.length > 0 && daemonSets.every(namesPlugin));
}

/** Network policies and monitors select DNS pods by the same label, without being DNS. */
function labelsOnly(objects: string): string {
  const isOwnPod = (document: string): boolean =>
    hasKind(document, "(?:Deployment|DaemonSet)") && !/podAffinity/.test(document);
  return objects
    .split(/^(?=apiVersion:)/m)
    .filter(isOwnPod)
    .join("\n");
}

const kindPatterns = new Map<string, RegExp>();

function hasKind(text: string, kind: string): boolean {
  const pattern = kindPatterns.get(kind) ?? new RegExp(`^["']?kind["']?: *["']?${kind}\\b`, "m");
  kindPatterns.set(kind, pattern);
  return pattern.test(text);
}

function isCrd(document: string): boolean {
  return document.includes("CustomResourceDefinition") && hasKind(document, "CustomResourceDefinition");
}

function crdKindOf(document: string): string | undefined {
  const group = /(?:^ {2,4}|[{,] ?)group: *["']?([\w.-]+)/m.exec(document)?.[1];
  const kind = /(?:^ {2,4}|[{,] ?)names:[\s\S]{0,400}?\bkind: *["']?(\w+)/m.exec(document)?.[1];
  return group && kind ? `${kind}.${group}` : undefined;
}
