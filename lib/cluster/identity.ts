import { ignoring } from "@/lib/kube/failure";
import { type ApiResource, groupOf } from "@/lib/kube/kinds";
import type { KubeClient } from "./client";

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
