import { ApiError, type Api } from "../api";
import { applyObject } from "../support/apply";
import { keyOf, paths } from "../support/objects";
import { HASH_LABEL, ownerHash, PRUNE_LABEL, withOwnerMarks } from "../support/owner-marks";
import type { Addon, AnyObject } from "../types";

interface Resource {
  collection(namespace?: string): string;
  namespaced: boolean;
  builtIn: boolean;
}

/** As in `/v1, Kind=ConfigMap` and `apps/v1, Kind=Deployment`. */
export function gvkOf({ apiVersion, kind }: AnyObject): string {
  return `${apiVersion.includes("/") ? "" : "/"}${apiVersion}, Kind=${kind}`;
}

/**
 * Makes the Addon's objects match `objects`, pruning among their kinds and `earlierGvks`.
 * One failure does not stop the rest; the failures are returned.
 */
export async function applySet(api: Api, addon: Addon, objects: AnyObject[], earlierGvks: string[]): Promise<string[]> {
  const errors: string[] = [];
  const selector = encodeURIComponent(`${HASH_LABEL}=${ownerHash(addon, "")}`);

  for (const gvk of new Set([...objects.map(gvkOf), ...earlierGvks])) {
    const wanted = objects.filter((object) => gvkOf(object) === gvk);
    const resource = await discover(api, gvk);
    if (typeof resource === "string") {
      if (wanted.length > 0) errors.push(resource);
      continue;
    }
    const failed = (verb: string, object: AnyObject) => (error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      errors.push(`failed to ${verb} ${keyOf(object)} ${gvk} for  ${keyOf(addon)}: ${error.message}`);
    };

    const owned = await api.list(`${resource.collection()}?labelSelector=${selector}`);
    const leftOver = new Map(owned.map((object) => [keyOf(object), object]));
    for (const object of wanted) {
      const namespace = resource.namespaced ? object.metadata.namespace || "default" : undefined;
      const desired = withOwnerMarks({ ...object, metadata: { ...object.metadata, namespace } }, addon, "");
      const verb = leftOver.delete(keyOf(desired)) ? "update" : "create";
      await applyObject(api, resource.collection(namespace), desired, resource.builtIn).catch(failed(verb, desired));
    }
    for (const object of leftOver.values()) {
      const { name, namespace, labels } = object.metadata;
      if (labels?.[PRUNE_LABEL] === "false") continue;
      await api.delete(`${resource.collection(namespace)}/${name}`).catch(failed("delete", object));
    }
  }
  return errors;
}

/** Finds where a kind is served, or gives the error that the deploy controller reports when it is not. */
async function discover(api: Api, gvk: string): Promise<Resource | string> {
  const [groupVersion = "", kind] = gvk.split(", Kind=");
  const [group, version] = groupVersion.split("/");
  const root = group ? `/apis/${groupVersion}` : `/api/${version}`;
  const served = await api.get<{ resources?: { name: string; kind: string; namespaced: boolean }[] }>(root);
  if (!served?.resources) return "the server could not find the requested resource";
  const found = served.resources.find((each) => each.kind === kind && !each.name.includes("/"));
  if (!found) return `failed to discover client for ${gvk}`;
  return {
    collection: (namespace) => `${root}${namespace ? `/namespaces/${namespace}` : ""}/${found.name}`,
    namespaced: found.namespaced,
    builtIn: !group || !(await api.get(`${paths.crds}/${found.name}.${group}`)),
  };
}
