import { readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import { resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Cluster, User } from "@kubernetes/client-node/dist/config_types.js";
import { getIn, isMap } from "@/lib/kube/json";

/** What kubectl does with a kubeconfig, and the library leaves out. */

interface Plugin {
  command?: string;
  apiVersion?: string;
  provideClusterInfo?: boolean;
  env?: { name: string; value: string }[] | null;
}

const EXEC_INFO = "KUBERNETES_EXEC_INFO";
const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

/** Each entry as its file has it, with the fields that the library drops. */
const written = new WeakMap<User | Cluster, unknown>();

/** For one file, whose value is `raw` and whose relative paths start at `folder`. */
export function completeEntries({ users, clusters }: KubeConfig, raw: unknown, folder: string): void {
  for (const [index, cluster] of clusters.entries()) written.set(cluster, getIn(raw, ["clusters", index, "cluster"]));
  for (const [index, user] of users.entries()) {
    written.set(user, getIn(raw, ["users", index, "user"]));
    const tokenFile = fieldOf(user, "tokenFile");
    if (typeof tokenFile === "string")
      Object.assign(user, { authProvider: { config: { tokenFile: resolve(folder, tokenFile) } } });
    const plugin = user.exec as Plugin | undefined;
    if (plugin?.command?.includes("/")) plugin.command = resolve(folder, plugin.command);
  }
}

function fieldOf(entry: User | Cluster, key: string): unknown {
  return getIn(written.get(entry), [key]);
}

/** Tells the current user's credential plugin what it is asked for. One user can serve several clusters. */
export function informPlugin(config: KubeConfig): void {
  const plugin = config.getCurrentUser()?.exec as Plugin | undefined;
  const cluster = config.getCurrentCluster();
  if (!plugin || !cluster) return;
  const spec = { interactive: false, cluster: plugin.provideClusterInfo ? clusterInfoOf(cluster) : undefined };
  const value = JSON.stringify({ apiVersion: plugin.apiVersion, kind: "ExecCredential", spec });
  plugin.env = [...(plugin.env ?? []).filter(({ name }) => name !== EXEC_INFO), { name: EXEC_INFO, value }];
}

function clusterInfoOf(cluster: Cluster): object {
  const extensions = fieldOf(cluster, "extensions");
  const own = (Array.isArray(extensions) ? extensions : []).find((one) => getIn(one, ["name"]) === EXEC_EXTENSION);
  return {
    server: fieldOf(cluster, "server"),
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify || undefined,
    "certificate-authority-data": cluster.caFile ? readFileSync(cluster.caFile, "base64") : cluster.caData,
    "proxy-url": fieldOf(cluster, "proxy-url"),
    "disable-compression": fieldOf(cluster, "disable-compression"),
    config: getIn(own, ["extension"]) ?? null,
  };
}

/** The library sends only the name of the user to act as. Like kubectl, this sends nothing without that name. */
export function impersonationHeadersOf(config: KubeConfig): OutgoingHttpHeaders {
  const user = config.getCurrentUser();
  if (!user?.impersonateUser) return {};
  const extra = fieldOf(user, "as-user-extra");
  const fields: [string, unknown][] = [
    ["Uid", fieldOf(user, "as-uid")],
    ["Group", fieldOf(user, "as-groups")],
    ...Object.entries(isMap(extra) ? extra : {}).map(([key, values]): [string, unknown] => [
      `Extra-${encodeURIComponent(key)}`,
      values,
    ]),
  ];
  return Object.fromEntries(
    fields.filter(([, value]) => value).map(([name, value]) => [`Impersonate-${name}`, [value].flat().map(String)]),
  );
}
