export interface Endpoint {
  scheme: "http" | "https";
  /** With its port, exactly as written: `configs` is looked up by this text. */
  host: string;
  /** The root of the registry API. */
  path: string;
  /** On the node itself. */
  isLocal: boolean;
}

export const DOCKER_HUB = "docker.io";
export const DOCKER_HUB_HOST = "registry-1.docker.io";

const HOST = /^(?:[a-z0-9_](?:[\w.-]*[a-z0-9])?|\[[a-f0-9:.]+\])(?::(\d{1,5}))?$/i;
const ADDRESS = /^(?:(https?):\/\/)?([^/]+)(\/[^\s?#]*)?$/i;

export function isHost(text: string): boolean {
  return HOST.test(text) && Number(HOST.exec(text)?.[1] ?? 0) < 2 ** 16;
}

export function hostNameOf(host: string): string {
  return host.replace(/:\d+$/, "");
}

/** Fills in scheme and path as the node does. Undefined if it is not an address. */
export function parseEndpoint(address: string): Endpoint | undefined {
  const [, scheme, host = "", path = ""] = ADDRESS.exec(address) ?? [];
  if (!isHost(host)) return undefined;
  const isLocal = /^(?:localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(hostNameOf(host));
  const isPlain = scheme ? scheme.toLowerCase() === "http" : isLocal && /:(?!443$)\d+$/.test(host);
  return {
    scheme: isPlain ? "http" : "https",
    host: host === DOCKER_HUB ? DOCKER_HUB_HOST : host,
    path: `/${path.split("/").filter(Boolean).join("/") || "v2"}`,
    isLocal,
  };
}

/** Where a registry's images come from when no mirror has them. */
export function defaultEndpointOf(registry: string): Endpoint {
  return parseEndpoint(registry) ?? { scheme: "https", host: registry, path: "/v2", isLocal: false };
}

export function formatEndpoint({ scheme, host, path }: Endpoint): string {
  return `${scheme}://${host}${path}`;
}
