import { isPresent } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import { getIn, type Path } from "@/lib/kube/json";
import type { Schema } from "@/lib/kube/types";
import { syntaxRemarks } from "@/lib/manifest/placeholders";
import { type Fault, placeFault, type Problem, problemsOf, type Remark } from "@/lib/manifest/problem";
import { repeatedKeys } from "@/lib/manifest/repeated-keys";
import { checkSchema } from "@/lib/manifest/schema-check";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { DOCKER_HUB, DOCKER_HUB_HOST, type Endpoint, hostNameOf, isHost, parseEndpoint } from "./endpoint";
import {
  AUTH_FIELDS,
  type HostConfig,
  type Mirror,
  type Registries,
  registriesOf,
  registriesValueOf,
  type Rewrite,
  TLS_FILES,
} from "./model";
import { mirrorFor } from "./resolve";
import { applyRewrite, compilePattern, unknownGroupOf } from "./rewrite";

const TEXT: Schema = { type: "string" };
const fields = (properties: Record<string, Schema>): Schema => ({ type: "object", nullable: true, properties });
const mapOf = (additionalProperties: Schema): Schema => ({ type: "object", additionalProperties });
const texts = (keys: readonly string[]): Record<string, Schema> => Object.fromEntries(keys.map((key) => [key, TEXT]));
const AUTH = fields(texts(AUTH_FIELDS));

const REGISTRIES_SCHEMA = fields({
  mirrors: mapOf(fields({ endpoint: { type: "array", items: TEXT }, rewrite: mapOf(TEXT) })),
  configs: mapOf(
    fields({ auth: AUTH, tls: fields({ ...texts(TLS_FILES), insecure_skip_verify: { type: "boolean" } }) }),
  ),
  auths: mapOf(AUTH),
});

const PLACEHOLDER = /\$\{\w+\}|\{\{[^{}]*\}\}/;

/** With `images`, it also finds the rewrites that match none of them. */
export function lintRegistries(text: string, images: readonly string[] = []): Problem[] {
  return lintParsedRegistries(parseYaml(text), images);
}

export function lintParsedRegistries(parsed: ParsedYaml, images: readonly string[] = []): Problem[] {
  const { text, documents, problem } = parsed;
  if (problem) return problemsOf(text, syntaxRemarks(parsed));
  const [first, ...rest] = documents;
  if (!first) return [];
  const value = registriesValueOf(parsed);
  const registries = registriesOf(value);
  const faults = [
    ...checkSchema(value, REGISTRIES_SCHEMA, explain),
    ...registries.mirrors.flatMap((mirror) => mirrorFaults(mirror, value, registries, images)),
    ...registries.configs.flatMap((config) => configFaults(config, registries, images)),
  ];
  const unread = rest
    .filter((one) => one.value !== null)
    .map(({ document }) =>
      placeFault(text, document, warning([], "The node reads only the first document.", "Merge them.")),
    );
  const placed = faults.map((fault) => placeFault(text, first.document, fault));
  return problemsOf(text, [...placed, ...repeatedKeys(first.document), ...unread]);
}

function error(path: Path, message: string, suggestion?: string, part: Fault["part"] = "key"): Fault {
  return { path, part, code: "field-invalid", message, suggestion };
}

function warning(...args: Parameters<typeof error>): Fault {
  return { ...error(...args), severity: "warning" };
}

function explain({ code, path }: Fault): Partial<Remark> | undefined {
  if (code !== "field-unknown") return undefined;
  if (path[0] === "mirrors" && ["auth", "tls"].includes(String(path[2]))) {
    return { suggestion: "It belongs under configs, below the endpoint's host and port." };
  }
  const isHostKey = path.length === 1 && /[.:*]/.test(String(path[0]));
  return isHostKey ? { suggestion: "Indent it under mirrors or configs." } : undefined;
}

function keyFault(section: string, key: string): Fault | undefined {
  if (key === "*" || isHost(key)) return undefined;
  const path = [section, key];
  if (key.includes("*"))
    return error(path, 'Only a lone "*" is a wildcard, so this matches nothing.', "List each host.");
  const host = parseEndpoint(key)?.host;
  const suggestion = host ? `Write "${host}".` : "Write only the host, and its port if it has one.";
  return error(path, "This key is not a host and port, so it matches nothing. It takes no scheme or path.", suggestion);
}

function mirrorFaults(mirror: Mirror, file: unknown, registries: Registries, images: readonly string[]): Fault[] {
  const path = ["mirrors", mirror.registry];
  const listed = getIn(file, [...path, "endpoint"]);
  const repositories = images
    .map(parseImage)
    .flatMap((image) => (image && mirrorFor(registries, image.registry) === mirror ? image.repository : []));
  const isRewriteOnly = mirror.rewrites.length > 0 && Object.keys(getIn(file, path) ?? {}).length === 1;
  return [
    keyFault("mirrors", mirror.registry),
    [DOCKER_HUB_HOST, "index.docker.io", "hub.docker.com"].includes(mirror.registry) &&
      warning(path, "Images from Docker Hub do not go by this name.", `Write ${DOCKER_HUB}.`),
    isRewriteOnly &&
      warning([...path, "rewrite"], "A rewrite applies only to mirrors, and there is none.", "Add an endpoint."),
    ...(Array.isArray(listed) ? listed : []).map(
      (address, i) => typeof address === "string" && endpointFault([...path, "endpoint", i], address, registries),
    ),
    ...mirror.rewrites.map((rewrite) => rewriteFault([...path, "rewrite", rewrite.pattern], rewrite, repositories)),
  ].filter(isPresent);
}

function endpointFault(path: Path, address: string, { configs }: Registries): Fault | undefined {
  if (PLACEHOLDER.test(address)) return placeholderFault(path);
  const endpoint = parseEndpoint(address);
  if (!endpoint) {
    const suggestion = address.includes("@") ? "A login belongs under configs." : "Write https://HOST:PORT.";
    return error(path, "This is not an http or https address.", suggestion);
  }
  if (!endpoint.path.split("/").includes("v2")) {
    const suggestion = `If the registry wants it, write the path as /v2${endpoint.path}, or use a rewrite.`;
    return warning(path, "A path is used as the whole API root, and this one lacks /v2.", suggestion);
  }
  if (endpoint.scheme === "https" && endpoint.host.endsWith(":80")) {
    return warning(path, "The node will speak HTTPS to port 80.", "For plain HTTP, start the address with http://");
  }
  const own = configs.find(({ host }) => host === endpoint.host);
  if (endpoint.scheme === "http" && (own?.tls?.ca_file || own?.tls?.cert_file)) {
    return warning(path, "This endpoint is plain HTTP, so its certificates are not used.", "Start it with https://");
  }
  if (endpoint.scheme === "http" && own?.auth) {
    return { ...error(path, "The login for this endpoint travels unencrypted."), severity: "info" };
  }
  if (own || !configs.some(({ host }) => host === "*")) return undefined;
  const suggestion = `If it needs those settings, add "${endpoint.host}" under configs.`;
  return { ...error(path, 'The "*" entry of configs may not reach a mirror.', suggestion), severity: "info" };
}

function placeholderFault(path: Path): Fault {
  const fault = error(path, "A placeholder is left in, and nothing will fill it.", "Write the value in.", "value");
  return { ...fault, code: "placeholder-left" };
}

function rewriteFault(path: Path, rewrite: Rewrite, repositories: string[]): Fault | undefined {
  const pattern = compilePattern(rewrite.pattern);
  if (!pattern) return error(path, "Go cannot read this regular expression.", 'Try the form "^rancher/(.*)".');
  const group = unknownGroupOf(pattern, rewrite.replacement);
  if (group) {
    const suggestion = "Put brackets around the part to keep. Before a letter or digit, write ${1}.";
    return error(path, `The pattern has no group for ${group}, so that becomes empty.`, suggestion, "value");
  }
  const matches = (repository: string): boolean => applyRewrite(rewrite, repository) !== undefined;
  if (repositories.some(matches)) return undefined;
  const scope = "A rewrite sees only the path, such as library/busybox, with no host or tag.";
  if (repositories.length > 0) return warning(path, "This rewrite matches none of the needed images.", scope);
  const literal = rewrite.pattern.replace(/\(\?\w*:|\[:\w+:\]|\[[^\]]*\]|[\\^]/g, "");
  const namesHostOrTag = literal.includes(":") || literal.startsWith(`${path[1]}/`);
  return namesHostOrTag ? warning(path, "This rewrite names a host or a tag, so it never matches.", scope) : undefined;
}

function configFaults(config: HostConfig, registries: Registries, images: readonly string[]): Fault[] {
  const { host, tls = {}, auth = {} } = config;
  const path = ["configs", host];
  const unfilled = AUTH_FIELDS.filter((field) => PLACEHOLDER.exec(auth[field] ?? "")?.[0] === (auth[field] ?? null));
  return [
    keyFault("configs", host) ?? mismatchFault(host, registries, images),
    ...unfilled.map((field) => placeholderFault([...path, "auth", field])),
    ...TLS_FILES.map(
      (field) =>
        tls[field]?.includes("-----BEGIN") &&
        error([...path, "tls", field], `${field} takes a path on the node, not the text.`, "Save it to a file there."),
    ),
    !tls.cert_file !== !tls.key_file && error([...path, "tls"], "cert_file and key_file work only together."),
    tls.insecure_skip_verify && {
      ...error([...path, "tls", "insecure_skip_verify"], "The certificate goes unchecked.", "Prefer ca_file."),
      severity: "info" as const,
    },
    auth.auth &&
      !unfilled.includes("auth") &&
      !isEncodedLogin(auth.auth) &&
      error([...path, "auth", "auth"], "auth must be base64 of USER:PASSWORD.", "Use username and password instead."),
  ].filter(isPresent);
}

function isEncodedLogin(text: string): boolean {
  try {
    return atob(text).includes(":");
  } catch {
    return false;
  }
}

/** A key that no endpoint has, while an endpoint that it was likely meant for has no entry. */
function mismatchFault(key: string, { mirrors, configs }: Registries, images: readonly string[]): Fault | undefined {
  const endpointsOf = (mirror: Mirror): Endpoint[] => mirror.endpoints.map(parseEndpoint).filter(isPresent);
  const hosts = mirrors.flatMap(endpointsOf).map(({ host }) => host);
  if (key === "*" || hosts.includes(key)) return undefined;
  const isBare = (host: string): boolean => !configs.some((config) => config.host === host);
  const direct = [
    ...mirrors.map(({ registry }) => registry),
    ...images.flatMap((one) => parseImage(one)?.registry ?? []),
  ];
  const nameOf = (host: string): string => hostNameOf(host).toLowerCase();
  // Two registries that are both in use may share a name, on different ports.
  const candidates = direct.includes(key) ? hosts.filter((host) => !direct.includes(host)) : [...hosts, ...direct];
  const twin = candidates.find((host) => isBare(host) && nameOf(host) === nameOf(key));
  const path = ["configs", key];
  if (twin)
    return error(path, `This key must equal ${twin} as text, port included, or it does not apply.`, `Write "${twin}".`);

  const mirrored = mirrors.find(({ registry }) => registry === key);
  const meant = mirrored && endpointsOf(mirrored).find(({ host }) => isBare(host));
  if (!meant) return undefined;
  const suggestion = `If they are meant for the mirror, write "${meant.host}".`;
  return warning(path, "These settings apply to the registry itself, not to its mirror.", suggestion);
}
