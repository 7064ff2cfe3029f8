import { stringify } from "yaml";
import type { JsonObject } from "./types";

export interface KubeconfigOptions {
  server?: string;
  token?: string;
  /** The name of the context, its cluster and its user. */
  context?: string;
  namespace?: string;
  /** More fields for the cluster entry, such as `proxy-url`. A field set to `undefined` is left out. */
  cluster?: JsonObject;
  /** More fields for the user entry, such as `exec`. A field set to `undefined` is left out. */
  user?: JsonObject;
}

export function renderKubeconfig(caPem: string, options: KubeconfigOptions): string {
  const { server, token, context: name = "sandbox", namespace, cluster, user } = options;
  return stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    clusters: [{ name, cluster: { server, "certificate-authority-data": btoa(caPem), ...cluster } }],
    users: [{ name, user: { token, ...user } }],
  });
}
