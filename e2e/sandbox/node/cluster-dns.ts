import { isIP } from "node:net";
import { parseDocument } from "yaml";
import type { Api } from "../api";
import { isJsonObject, paths } from "../support/objects";
import { LOOPBACK } from "../support/ports";
import type { Distribution, HelmChartConfig } from "../types";

export type Resolver = (host: string) => Promise<string | undefined>;

export const isLoopback = (address: string): boolean => isIP(address) === 4 && address.startsWith("127.");

/** What needs no DNS. It is all that a pod on the host network can resolve here. */
export const resolveOnHost: Resolver = async (host) => {
  if (host === "localhost") return LOOPBACK;
  return isIP(host) ? host : undefined;
};

/** Resolves names as cluster DNS would in an air gap: only from the host entries that CoreDNS was given. */
export function createClusterResolver(api: Api, distribution: Distribution): Resolver {
  return async (host) => {
    const literal = await resolveOnHost(host);
    if (literal) return literal;
    const blocks = await (distribution === "k3s" ? customServerHosts(api) : chartValueHosts(api));
    const entries = blocks
      .flatMap((block) => block.split("\n"))
      .map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
    return entries.find(([address = "", ...names]) => isIP(address) && names.includes(host))?.[0];
  };
}

async function customServerHosts(api: Api): Promise<string[]> {
  const custom = await api.get(paths.configMaps("kube-system", "coredns-custom"));
  return Object.entries(custom?.data ?? {})
    .filter(([key]) => key.endsWith(".server"))
    .flatMap(([, text]) => [...text.matchAll(/^\s*hosts\b[^{\n]*\{([^}]*)\}/gm)].map(([, block = ""]) => block));
}

async function chartValueHosts(api: Api): Promise<string[]> {
  const { spec } = (await api.get<HelmChartConfig>(paths.helmChartConfigs("kube-system", "rke2-coredns"))) ?? {};
  const content = parseDocument(spec?.valuesContent ?? "");
  const inline: unknown = content.errors.length === 0 ? content.toJS() : undefined;
  return objectsAt(spec?.values?.servers ? spec.values : inline, "servers")
    .flatMap((server) => objectsAt(server, "plugins"))
    .filter((plugin) => plugin.name === "hosts")
    .map((plugin) => String(plugin.configBlock ?? ""));
}

function objectsAt(parent: unknown, key: string): Record<string, unknown>[] {
  const list = isJsonObject(parent) ? parent[key] : undefined;
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}
