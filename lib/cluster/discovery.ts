import { Failure, ignoring } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { type ApiResource, crdNameOf, groupOf, resourceOf, specSchemaOf } from "@/lib/kube/kinds";
import { nearest } from "@/lib/kube/nearest";
import type { JsonMap, Schema } from "@/lib/kube/types";
import { apiRoot, type KubeClient } from "./client";
import type { Source } from "./source";

export interface DiscoveredResource extends ApiResource {
  /** Lower case: the plural, singular, kind and short names. */
  names: string[];
}

export interface ResourceList {
  resources?: { name: string; singularName?: string; kind: string; namespaced: boolean; shortNames?: string[] }[];
}

interface GroupList {
  groups?: { preferredVersion?: { groupVersion: string }; versions: { groupVersion: string }[] }[];
}

/** Every kind that the cluster serves, in kubectl's order of preference. A group that is down is left out. */
export async function discoverResources(client: KubeClient): Promise<DiscoveredResource[]> {
  const { groups = [] } = await client.json<GroupList>({ path: "/apis" });
  const versions = groups.flatMap(({ preferredVersion, versions }) => [
    ...(preferredVersion ? [preferredVersion] : []),
    ...versions,
  ]);
  const lists = [...new Set(["v1", ...versions.map(({ groupVersion }) => groupVersion)])].map(
    async (apiVersion) => (await resourcesIn(client, apiVersion).catch(ignoring("unavailable", "forbidden"))) ?? [],
  );
  return (await Promise.all(lists)).flat();
}

/** The kinds of one group and version; none if the cluster does not serve it. */
export async function resourcesIn(client: KubeClient, apiVersion: string): Promise<DiscoveredResource[]> {
  const list = await client.json<ResourceList>({ path: apiRoot(apiVersion) }).catch(ignoring("not-found"));
  return resourcesOf(apiVersion, list);
}

export function resourcesOf(apiVersion: string, list: ResourceList | undefined): DiscoveredResource[] {
  return (list?.resources ?? [])
    .filter(({ name }) => !name.includes("/"))
    .map(({ name, singularName, kind, namespaced, shortNames = [] }) => ({
      apiVersion,
      kind,
      plural: name,
      namespaced,
      names: [name, singularName || name, kind.toLowerCase(), ...shortNames],
    }));
}

/** Accepts what kubectl does: any case, the plural, a short name, `kind.group` and `kind.version.group`. */
export function matchResources(resources: readonly DiscoveredResource[], typed: string): DiscoveredResource[] {
  const [name = "", ...qualifiers] = typed.toLowerCase().split(".");
  const qualifier = qualifiers.join(".");
  return resources.filter(({ apiVersion, names }) => {
    const group = groupOf(apiVersion);
    const forms = ["", group, `${apiVersion.split("/").at(-1)}.${group}`];
    return names.includes(name) && forms.includes(qualifier);
  });
}

export function unknownKind(resources: readonly DiscoveredResource[], typed: string): Failure {
  const meant = nearest(
    typed,
    resources.map(({ kind }) => kind),
  );
  return new Failure("invalid", `This cluster has no kind "${typed}".${meant ? ` Did you mean ${meant}?` : ""}`);
}

/** The cluster's schema for a spec. Reading a CRD takes a right of its own; the OpenAPI document is open to all. */
export async function readSpecSchema(
  source: Source,
  kind: "HelmChart" | "HelmChartConfig",
): Promise<Schema | undefined> {
  const name = { namespace: "", name: crdNameOf(kind) };
  const crd =
    source.state.get("CustomResourceDefinition", name) ??
    (await source.get("CustomResourceDefinition", name).catch(ignoring("forbidden", "unavailable")));
  if (crd || !source.client) return specSchemaOf(crd);
  const path = `/openapi/v3/apis/${resourceOf(kind).apiVersion}`;
  const document = await source.client.json<JsonMap>({ path }).catch(ignoring("forbidden", "not-found"));
  return getIn(document, ["components", "schemas", `io.cattle.helm.v1.${kind}`, "properties", "spec"]) as
    Schema | undefined;
}
