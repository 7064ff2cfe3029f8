import { firstOf } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import { groupOf, isApiSubjectKind } from "@/lib/kube/kinds";
import { addonOf, annotationOf, labelOf, MARKS, releaseOf, WRANGLER_PREFIX } from "@/lib/kube/marks";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { KubeObject } from "@/lib/kube/types";

export interface Owner {
  tool: string;
  /** For people: `the Flux Kustomization flux-system/apps`. */
  description: string;
  /** `refuse` needs an explicit override. */
  stance: "refuse" | "warn";
  /** It leaves an edit alone, but would fight a release for the object, so an adoption needs the override. */
  resistsAdoption?: boolean;
  advice: string;
  /** When the tool undoes a live edit, if it does. */
  reverts?: string;
  /** Its names in managedFields. */
  managers?: RegExp;
  release?: NamespacedName;
}

const OWN_OR_HARMLESS = /^(refloat|kubectl|helm|helm-controller|k3s|rke2)$/i;
const IN_GIT = "Change it in Git instead.";

function isManagedBy({ metadata }: KubeObject, managers: RegExp): boolean {
  return metadata.managedFields?.some(({ manager = "" }) => managers.test(manager)) ?? false;
}

function argo(object: KubeObject): Owner | undefined {
  const managers = /^argocd-/;
  const { name, namespace } = object.metadata;
  const [, app, group, kind, trackedNamespace, trackedName] =
    /^(.+?):(.*?)\/(\w+):(.*?)\/(.+)$/.exec(annotationOf(object, "argocd.argoproj.io/tracking-id") ?? "") ?? [];
  // Controllers copy annotations to what they make, so the id counts only where it names this very object.
  const isTracked =
    group === groupOf(object.apiVersion) &&
    kind === object.kind &&
    trackedName === name &&
    (!namespace || trackedNamespace === namespace);
  const application = (isTracked ? app : undefined) ?? labelOf(object, "argocd.argoproj.io/instance");
  if (!application && !isManagedBy(object, managers)) return undefined;
  const description = `the Argo CD application ${application ?? labelOf(object, "app.kubernetes.io/instance") ?? "that syncs it"}`;
  return { tool: "Argo CD", description, stance: "refuse", advice: IN_GIT, reverts: "at its next sync", managers };
}

function flux(object: KubeObject): Owner | undefined {
  const kinds = [
    ["kustomize", "Kustomization", "at its next reconcile, usually within minutes", /^kustomize-controller$/],
    ["helm", "HelmRelease", "at its next upgrade or drift correction", undefined],
  ] as const;
  return firstOf(kinds, ([prefix, kind, reverts, managers]): Owner | undefined => {
    const name = labelOf(object, `${prefix}.toolkit.fluxcd.io/name`);
    if (!name) return undefined;
    const namespace = labelOf(object, `${prefix}.toolkit.fluxcd.io/namespace`) ?? "";
    return {
      tool: "Flux",
      description: `the Flux ${kind} ${pathOf({ namespace, name })}`,
      stance: "refuse",
      advice: IN_GIT,
      reverts,
      managers,
    };
  });
}

function fleet(object: KubeObject): Owner | undefined {
  const managers = /^fleetagent$/;
  const id = annotationOf(object, MARKS.ownerGvk) ? undefined : annotationOf(object, `${WRANGLER_PREFIX}id`);
  if (!(id && releaseOf(object)) && !isManagedBy(object, managers)) return undefined;
  const description = `the Fleet bundle ${id?.replace(/^default-|-cattle-fleet(-local)?-system$/g, "") ?? "that deploys it"}`;
  return {
    tool: "Fleet",
    description,
    stance: "refuse",
    advice: IN_GIT,
    reverts: "at its next deployment or drift correction",
    managers,
  };
}

function helm(object: KubeObject): Owner | undefined {
  const release = releaseOf(object);
  const advice = "Change that release's chart or values instead.";
  return (
    release && {
      tool: "Helm",
      description: `the Helm release ${pathOf(release)}`,
      stance: "refuse",
      advice,
      reverts: "at its next upgrade",
      release,
    }
  );
}

function others(object: KubeObject): Owner | undefined {
  if (labelOf(object, "kapp.k14s.io/app")) {
    return {
      tool: "kapp",
      description: "a kapp application",
      stance: "refuse",
      advice: "Change it in what kapp deploys instead.",
      reverts: "at its next deploy",
    };
  }
  if (labelOf(object, "addonmanager.kubernetes.io/mode") === "Reconcile" && !addonOf(object)) {
    const advice = "Change its manifest on the control plane instead.";
    return {
      tool: "addon-manager",
      description: "the Kubernetes addon-manager",
      stance: "refuse",
      advice,
      reverts: "within a minute",
    };
  }
  const tool = labelOf(object, MARKS.managedBy);
  // A file on a server can carry any label that it was rendered with.
  if (!tool || OWN_OR_HARMLESS.test(tool) || addonOf(object) || labelOf(object, MARKS.chart)) return undefined;
  return {
    tool,
    description: tool,
    stance: "refuse",
    advice: `Change it with ${tool} instead.`,
    reverts: "the next time that it runs",
  };
}

function platforms(object: KubeObject): Owner | undefined {
  const annotations = Object.keys(object.metadata.annotations ?? {});
  if (labelOf(object, "cattle.io/creator") || annotations.some((key) => key.startsWith("field.cattle.io/"))) {
    return {
      tool: "Rancher",
      description: "Rancher",
      stance: "warn",
      advice: "It was made through Rancher, which may write it again.",
    };
  }
  if (!isManagedBy(object, /^eks$/) && !labelOf(object, "eks.amazonaws.com/component")) return undefined;
  return {
    tool: "EKS",
    description: "EKS",
    stance: "warn",
    advice: "If it is a managed EKS add-on, remove that with --preserve first, or EKS may write it again.",
  };
}

function controller({ metadata }: KubeObject): Owner | undefined {
  const owner = metadata.ownerReferences?.find((one) => getIn(one, ["controller"]) && !isApiSubjectKind(one.kind));
  return (
    owner && {
      tool: owner.kind,
      description: `the controller of the ${owner.kind} ${owner.name}`,
      stance: "warn",
      resistsAdoption: true,
      advice: `That controller may write it again, and it is deleted with the ${owner.kind}.`,
    }
  );
}

/** These leave no mark but their name as a field manager. */
function provisioners(object: KubeObject): Owner | undefined {
  const tools = Object.entries({ Terraform: /^(terraform|hashicorp$)/i, Pulumi: /^pulumi-kubernetes/ });
  const [tool, managers] = tools.find(([, pattern]) => isManagedBy(object, pattern)) ?? [];
  if (!tool) return undefined;
  const advice = `Change it with ${tool} instead, or take it out of ${tool}'s state first.`;
  return {
    tool,
    description: tool,
    stance: "warn",
    resistsAdoption: true,
    advice,
    reverts: "the next time that it runs",
    managers,
  };
}

/** The tool that manages an object. Addons, kubectl, helm-controller and Refloat are not owners in this sense. */
export function ownerOf(object: KubeObject): Owner | undefined {
  // Flux and Fleet install through Helm, so they come before it.
  return firstOf([argo, flux, fleet, helm, others, controller, provisioners, platforms], (detect) => detect(object));
}
