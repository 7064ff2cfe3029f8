import { firstOf, isPresent, uniqueBy } from "@/lib/kube/collections";
import { type ImageName, parseImage } from "@/lib/kube/image";
import {
  defaultEndpointOf,
  DOCKER_HUB,
  DOCKER_HUB_HOST,
  type Endpoint,
  formatEndpoint,
  parseEndpoint,
} from "./endpoint";
import type { HostConfig, Mirror, Registries, Rewrite } from "./model";
import { applyRewrite } from "./rewrite";

/** One place where the node looks for an image. It holds no password. */
export interface Attempt {
  url: string;
  via: "mirror" | "default";
  rewrite?: Rewrite;
  /** The key under `configs` that gives its TLS settings and login. */
  configKey?: string;
  tls: "plain-http" | "system-ca" | "custom-ca" | "unverified";
  caFile?: string;
  hasClientCertificate: boolean;
  auth: "none" | "password" | "token";
}

export interface Resolution {
  /** The key under `mirrors` that applies. */
  mirrorKey?: string;
  attempts: Attempt[];
}

export interface ResolveOptions {
  /** The node's `disable-default-registry-endpoint`. */
  disableDefaultEndpoint?: boolean;
}

/** A registry's own entry, or else `*`. The two are never merged. */
export function mirrorFor({ mirrors }: Registries, registry: string): Mirror | undefined {
  return firstOf([registry, "*"], (key) => mirrors.find((mirror) => mirror.registry === key));
}

/** The URLs that a pull tries, in order. Undefined if the reference is not an image name. */
export function resolveImage(
  registries: Registries,
  reference: string,
  { disableDefaultEndpoint = false }: ResolveOptions = {},
): Resolution | undefined {
  const image = parseImage(reference);
  if (!image) return undefined;
  const mirror = mirrorFor(registries, image.registry);
  const fallback = defaultEndpointOf(image.registry);
  const listed = (mirror?.endpoints ?? []).map(parseEndpoint).filter(isPresent);
  const endpoints = uniqueBy(mirror && disableDefaultEndpoint ? listed : [...listed, fallback], formatEndpoint);
  const attempts = endpoints.map((endpoint) =>
    formatEndpoint(endpoint) === formatEndpoint(fallback)
      ? defaultAttempt(registries, image, endpoint)
      : mirrorAttempt(registries, image, endpoint, mirror?.rewrites ?? []),
  );
  return { mirrorKey: mirror?.registry, attempts };
}

/** The entry for a registry's own address: its own, or else the first fallback. They are never merged. */
export function configFor({ configs }: Registries, host: string): HostConfig | undefined {
  const keys = host === DOCKER_HUB_HOST ? [DOCKER_HUB_HOST, DOCKER_HUB, "*"] : [host, "*"];
  return firstOf(keys, (key) => configs.find((config) => config.host === key));
}

function defaultAttempt(registries: Registries, image: ImageName, endpoint: Endpoint): Attempt {
  const config = configFor(registries, endpoint.host);
  return { url: urlOf(endpoint, image), via: "default", ...securityOf(endpoint, config) };
}

function mirrorAttempt({ configs }: Registries, image: ImageName, endpoint: Endpoint, rewrites: Rewrite[]): Attempt {
  const rewritten = firstOf(rewrites, (rewrite) => {
    const repository = applyRewrite(rewrite, image.repository);
    return repository === undefined || repository === image.repository ? undefined : { rewrite, repository };
  });
  const url = urlOf(endpoint, { ...image, repository: rewritten?.repository ?? image.repository });
  const config = configs.find(({ host }) => host === endpoint.host);
  return {
    url: endpoint.host === image.registry ? url : `${url}?ns=${image.registry}`,
    via: "mirror",
    rewrite: rewritten?.rewrite,
    ...securityOf(endpoint, config),
  };
}

function urlOf(endpoint: Endpoint, { repository, tag, digest }: ImageName): string {
  return `${formatEndpoint(endpoint)}/${repository}/manifests/${digest ?? tag ?? "latest"}`;
}

function securityOf({ scheme }: Endpoint, config: HostConfig | undefined): Omit<Attempt, "url" | "via"> {
  const { tls = {}, auth = {} } = config ?? {};
  const trust = tls.insecure_skip_verify ? "unverified" : tls.ca_file ? "custom-ca" : "system-ca";
  return {
    configKey: config?.host,
    tls: scheme === "http" ? "plain-http" : trust,
    caFile: scheme === "http" ? undefined : tls.ca_file,
    hasClientCertificate: scheme === "https" && Boolean(tls.cert_file && tls.key_file),
    auth: auth.username || auth.auth ? "password" : auth.identity_token ? "token" : "none",
  };
}
