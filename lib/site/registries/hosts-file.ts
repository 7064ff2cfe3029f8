import { firstOf, isPresent, uniqueBy } from "@/lib/kube/collections";
import {
  defaultEndpointOf,
  DOCKER_HUB,
  DOCKER_HUB_HOST,
  type Endpoint,
  formatEndpoint,
  parseEndpoint,
} from "./endpoint";
import type { HostConfig, Mirror, Registries } from "./model";
import { asContainerdReads } from "./rewrite";

/**
 * A node turns each key of `mirrors` and `configs` into one hosts.toml for containerd, which reads a registry's own
 * file or else that of `*`. The two are never merged, which is behind most surprises.
 */

export interface NodeSettings {
  /** `disable-default-registry-endpoint`. */
  disableDefaultEndpoint?: boolean;
  /** `embedded-registry`, which goes ahead of the endpoints of every key under `mirrors`. */
  hasEmbeddedRegistry?: boolean;
}

export interface HostsFile {
  /** The registry, or `*`. */
  key: string;
  mirror?: Mirror;
  usesEmbedded: boolean;
  endpoints: Endpoint[];
  /** The registry's own address, tried last, with the entry that gives its TLS settings. */
  fallback?: { config?: HostConfig };
}

export function endpointsOf(mirror: Mirror | undefined): Endpoint[] {
  return (mirror?.endpoints ?? []).map(parseEndpoint).filter(isPresent);
}

export function mirrorAt({ mirrors }: Registries, key: string): Mirror | undefined {
  return mirrors.find(({ registry }) => registry === key);
}

export function configAt({ configs }: Registries, key: string): HostConfig | undefined {
  return configs.find(({ host }) => host === key);
}

/** The entries for an endpoint's host, in the order in which they count. `*` is never one. */
export function configsFor(registries: Registries, host: string): HostConfig[] {
  const keys = [DOCKER_HUB_HOST, DOCKER_HUB].includes(host) ? [DOCKER_HUB_HOST, DOCKER_HUB] : [host];
  return keys.flatMap((key) => configAt(registries, key) ?? []);
}

/** Undefined where containerd is left to its defaults. */
export function hostsFileFor(registries: Registries, registry: string, node: NodeSettings = {}): HostsFile | undefined {
  const file = firstOf([registry, "*"], (key) => hostsFileOf(registries, key, node));
  // containerd drops a whole file that it cannot decode.
  const isBroken = file?.endpoints.length && file.mirror?.rewrites.some((rewrite) => !asContainerdReads(rewrite));
  return isBroken ? undefined : file;
}

function hostsFileOf(registries: Registries, key: string, node: NodeSettings): HostsFile | undefined {
  const mirror = mirrorAt(registries, key);
  const own = configAt(registries, key);
  let fallback: HostsFile["fallback"] = { config: own };
  // The file for mirrors."*" replaces the one for configs."*".
  if (mirror && (!own || key === "*"))
    fallback = node.disableDefaultEndpoint
      ? undefined
      : { config: key === "*" ? undefined : configsFor(registries, key)[0] };

  const listed = endpointsOf(mirror);
  const endpoints = uniqueBy(listed, formatEndpoint);
  const last = listed.at(-1);
  const isDefault = last && endpoints.includes(last) && formatEndpoint(last) === formatEndpoint(defaultEndpointOf(key));
  if (fallback && isDefault) {
    endpoints.pop();
    fallback = { config: configsFor(registries, key)[0] };
  }
  const usesEmbedded = Boolean(mirror && node.hasEmbeddedRegistry && !defaultEndpointOf(key).isLocal);
  const hasSettings = fallback?.config?.auth || fallback?.config?.tls || (isDefault && mirror?.rewrites.length);
  return usesEmbedded || endpoints.length > 0 || hasSettings
    ? { key, mirror, usesEmbedded, endpoints, fallback }
    : undefined;
}

/** Whether the registry's entry under `configs` is all that keeps it from the `*` mirror. */
export function losesWildcard(registries: Registries, { host, auth, tls }: HostConfig): boolean {
  const [wildcard, own] = [mirrorAt(registries, "*"), mirrorAt(registries, host)];
  if (!wildcard || !(auth || tls) || host === "*" || host === DOCKER_HUB_HOST) return false;
  // A mirror's own images need no mirror.
  if (registries.mirrors.flatMap(endpointsOf).some((endpoint) => endpoint.host === host)) return false;
  return !own || (own.endpoints.length === 0 && wildcard.endpoints.length > 0);
}
