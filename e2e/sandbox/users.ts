import type { Api } from "./api";
import { paths } from "./support/objects";
import { waitFor } from "./support/wait";
import type { PolicyRule } from "./types";

/** Rules for one namespace, or, without one, for the whole cluster. */
export interface Grant {
  namespace?: string;
  rules: PolicyRule[];
}

const NAMESPACE = "default";

/** Makes a ServiceAccount with these grants, and gives its token once the authorizer honours them. */
export async function createAccount(api: Api, name: string, grants: Grant[]): Promise<string> {
  await api.create(paths.serviceAccounts(NAMESPACE), { metadata: { name } });
  for (const [index, { namespace, rules }] of grants.entries()) {
    const metadata = { name: `sandbox-${name}-${index}` };
    const collection = namespace ? `${paths.rbac}/namespaces/${namespace}/role` : `${paths.rbac}/clusterrole`;
    await api.create(`${collection}s`, { metadata, rules });
    await api.create(`${collection}bindings`, {
      metadata,
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: namespace ? "Role" : "ClusterRole", name: metadata.name },
      subjects: [{ kind: "ServiceAccount", name, namespace: NAMESPACE }],
    });
    const [rule] = rules;
    if (rule) await waitFor(`the grants of ${name}`, () => isAllowed(api, name, rule, namespace));
  }
  const { status } = await api.create<{ status: { token: string } }>(
    `${paths.serviceAccounts(NAMESPACE, name)}/token`,
    { spec: { expirationSeconds: 86_400 } },
  );
  return status.token;
}

async function isAllowed(api: Api, name: string, rule: PolicyRule, namespace?: string): Promise<boolean> {
  const [verb] = rule.verbs;
  const [resource, subresource] = rule.resources?.[0]?.split("/") ?? [];
  const group = rule.apiGroups?.[0];
  const attributes = resource
    ? { resourceAttributes: { verb, namespace, group, resource, subresource, name: rule.resourceNames?.[0] } }
    : { nonResourceAttributes: { verb, path: rule.nonResourceURLs?.[0] } };
  const { status } = await api.create<{ status: { allowed: boolean } }>(
    "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    { spec: { user: `system:serviceaccount:${NAMESPACE}:${name}`, ...attributes } },
  );
  return status.allowed;
}
