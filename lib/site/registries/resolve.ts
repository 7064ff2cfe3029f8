import { firstOf, uniqueBy } from "@/lib/kube/collections";
import { type ImageName, parseImage } from "@/lib/kube/image";
import { defaultEndpointOf, type Endpoint, formatEndpoint } from "./endpoint";
import { configsFor, hostsFileFor, type NodeSettings } from "./hosts-file";
import type { HostConfig, Registries, Rewrite } from "./model";
import { applyRewrite, asContainerdReads } from "./rewrite";

/** One place where the node looks for an image. It holds no password. */
export interface Attempt {
  url: string;
  via: "mirror" | "default";
  rewrite?: Rewrite;
  /** The keys under `configs` that give its TLS settings and login. */
  configKeys: string[];
  tls: "plain-http" | "system-ca" | "custom-ca" | "unverified";
  /** An http:// address with TLS settings is asked by HTTPS first. */
  fallsBackToHttp: boolean;
  caFile?: string;
  hasClientCertificate: boolean;
  auth: "none" | "password" | "token";
}

export interface Resolution {
  /** The key under `mirrors` that applies. */
  mirrorKey?: string;
  /** The embedded registry is asked before all the attempts. */
  usesEmbedded: boolean;
  attempts: Attempt[];
}

/** The URLs that a pull tries, in order. Undefined if the reference is not an image name. */
export function resolveImage(registries: Registries, reference: string, node?: NodeSettings): Resolution | undefined {
  const image = parseImage(reference);
  if (!image) return undefined;
  const file = hostsFileFor(registries, image.registry, node);
  const attempts = (file?.endpoints ?? []).map((one) => mirrorAttempt(registries, image, one, file?.mirror?.rewrites));
  if (!file || file.fallback) {
    const endpoint = defaultEndpointOf(image.registry);
    const config = file?.fallback?.config;
    // Where no file names the address, containerd does not verify its own machine.
    const isTrusted = endpoint.isLocal && file?.key !== image.registry && !endpoint.host.endsWith(":80");
    const tls = isTrusted ? { ...config?.tls, insecure_skip_verify: true } : config?.tls;
    attempts.push({ url: urlOf(endpoint, image), via: "default", ...securityOf(registries, endpoint, config, tls) });
  }
  return {
    mirrorKey: file?.mirror?.registry,
    usesEmbedded: file?.usesEmbedded ?? false,
    attempts: uniqueBy(attempts, ({ url, tls }) => `${url} ${tls}`),
  };
}

function mirrorAttempt(
  registries: Registries,
  image: ImageName,
  endpoint: Endpoint,
  rewrites: Rewrite[] = [],
): Attempt {
  const rewritten = firstOf(rewrites, (rewrite) => {
    const repository = applyRewrite(asContainerdReads(rewrite) ?? rewrite, image.repository);
    return repository === undefined || repository === image.repository ? undefined : { rewrite, repository };
  });
  const url = urlOf(endpoint, { ...image, repository: rewritten?.repository ?? image.repository });
  const [config] = configsFor(registries, endpoint.host);
  return {
    url: endpoint.host === defaultEndpointOf(image.registry).host ? url : `${url}?ns=${image.registry}`,
    via: "mirror",
    rewrite: rewritten?.rewrite,
    ...securityOf(registries, endpoint, config, config?.tls),
  };
}

function urlOf(endpoint: Endpoint, { repository, tag, digest }: ImageName): string {
  return `${formatEndpoint(endpoint)}/${repository}/manifests/${digest ?? tag ?? "latest"}`;
}

/** TLS settings come from the hosts.toml, but containerd looks a login up by the host that it is talking to. */
function securityOf(
  registries: Registries,
  { scheme, host }: Endpoint,
  config: HostConfig | undefined,
  tls: HostConfig["tls"] = {},
): Omit<Attempt, "url" | "via"> {
  const login = configsFor(registries, host).find(({ auth }) => auth);
  const { username, identity_token, auth } = login?.auth ?? {};
  const fallsBackToHttp = scheme === "http" && Object.values(tls).some(Boolean) && !host.endsWith(":80");
  const isPlain = scheme === "http" && !fallsBackToHttp;
  const trust = tls.insecure_skip_verify ? "unverified" : tls.ca_file ? "custom-ca" : "system-ca";
  return {
    configKeys: [...new Set([config?.tls && config, login])].flatMap((one) => one?.host ?? []),
    tls: isPlain ? "plain-http" : trust,
    fallsBackToHttp,
    caFile: isPlain ? undefined : tls.ca_file,
    hasClientCertificate: !isPlain && Boolean(tls.cert_file && tls.key_file),
    auth: username || (auth && !identity_token) ? "password" : identity_token ? "token" : "none",
  };
}
