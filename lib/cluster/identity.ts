import { ignoring } from "@/lib/kube/failure";
import { type ApiResource, groupOf, resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import type { KubeObject } from "@/lib/kube/types";
import { createHash } from "node:crypto";
import { apiPath, type KubeClient } from "./client";

/** The user's name as the API server sees it. Clusters before 1.28 do not say. */
export async function whoAmI(client: KubeClient): Promise<string | undefined> {
  const apiVersion = "authentication.k8s.io/v1";
  const review = await client
    .json<{ status?: { userInfo?: { username?: string } } }>({
      method: "POST",
      path: `/apis/${apiVersion}/selfsubjectreviews`,
      body: { apiVersion, kind: "SelfSubjectReview" },
    })
    .catch(ignoring("not-found", "forbidden"));
  return review?.status?.userInfo?.username;
}

/**
 * Tells clusters apart, since every k3s context is named `default`. A user who may not read the namespace gets one
 * that also changes with the server's address.
 */
export async function clusterIdOf(client: KubeClient): Promise<string> {
  const path = apiPath(resourceOf("Namespace"), "", ADDON_NAMESPACE);
  const system = await client.json<KubeObject>({ path }).catch(ignoring("forbidden", "not-found"));
  const identity = system?.metadata.uid ?? (await client.connection.endpoint()).identity;
  return createHash("sha256").update(identity).digest("hex").slice(0, 16);
}

export async function mayI(
  client: KubeClient,
  verb: string,
  resource: ApiResource,
  namespace: string,
  name?: string,
): Promise<boolean> {
  const apiVersion = "authorization.k8s.io/v1";
  const resourceAttributes = { verb, group: groupOf(resource.apiVersion), resource: resource.plural, namespace, name };
  const review = await client.json<{ status?: { allowed?: boolean } }>({
    method: "POST",
    path: `/apis/${apiVersion}/selfsubjectaccessreviews`,
    body: { apiVersion, kind: "SelfSubjectAccessReview", spec: { resourceAttributes } },
  });
  return review.status?.allowed === true;
}
