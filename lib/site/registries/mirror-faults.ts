import { isPresent } from "@/lib/kube/collections";
import { getIn, type Path } from "@/lib/kube/json";
import type { AtPath, Problem } from "@/lib/manifest/problem";
import { DOCKER_HUB, DOCKER_HUB_HOST, hostNameOf, parseEndpoint } from "./endpoint";
import { error, keyFault, note, placeholderFault, plainHttpFault, type Site, warning } from "./faults";
import { configAt, endpointsOf, hostsFileFor, mirrorAt } from "./hosts-file";
import type { Mirror, Rewrite } from "./model";
import { applyRewrite, asContainerdReads, compilePattern, unknownGroupOf } from "./rewrite";

/** `file` is the whole file's value, which also holds what the node would not understand. */
export function mirrorFaults(mirror: Mirror, file: unknown, site: Site): Problem<AtPath>[] {
  const path = ["mirrors", mirror.registry];
  const listed = getIn(file, [...path, "endpoint"]);
  const repositories = site.images
    .filter(({ registry }) => hostsFileFor(site.registries, registry)?.mirror === mirror)
    .map(({ repository }) => repository);
  const isRewriteOnly = mirror.rewrites.length > 0 && Object.keys(getIn(file, path) ?? {}).length === 1;
  return [
    keyFault("mirrors", mirror.registry) ?? portFault(mirror.registry, site),
    [DOCKER_HUB_HOST, "index.docker.io", "hub.docker.com"].includes(mirror.registry) &&
      warning(path, "Images from Docker Hub do not go by this name.", `Write ${DOCKER_HUB}.`),
    isRewriteOnly &&
      warning([...path, "rewrite"], "A rewrite applies only to mirrors, and there is none.", "Add an endpoint."),
    ...(Array.isArray(listed) ? listed : []).map(
      (address, i) => typeof address === "string" && endpointFault([...path, "endpoint", i], address, mirror, site),
    ),
    ...mirror.rewrites.map((rewrite) => rewriteFault([...path, "rewrite", rewrite.pattern], rewrite, repositories)),
  ].filter(isPresent);
}

/** A key that no image has, while an image has the same name with another port or none. */
function portFault(key: string, { registries, images, failing }: Site): Problem<AtPath> | undefined {
  const used = images.map(({ registry }) => registry);
  const meant = used.find((one) => hostNameOf(one) === hostNameOf(key) && !mirrorAt(registries, one));
  // Two registries may share a name, on different ports.
  const signsOfTwo = [used.includes(key), meant && configAt(registries, meant), meant && !failing.includes(meant)];
  if (!meant || signsOfTwo.filter(Boolean).length >= 2) return undefined;
  const message = `Images of ${meant} do not use this entry, since a key must equal the registry, port included.`;
  const isCertain = failing.includes(meant) && !used.includes(key);
  return (isCertain ? error : warning)(["mirrors", key], message, `Write "${meant}", or add an entry for it.`);
}

function endpointFault(path: Path, address: string, mirror: Mirror, site: Site): Problem<AtPath> | undefined {
  const endpoint = parseEndpoint(address);
  const placeholder = placeholderFault(path, address);
  if (placeholder) return placeholder;
  if (!endpoint) {
    const suggestion = address.includes("@") ? "A login belongs under configs." : "Write https://HOST:PORT.";
    return error(path, "This is not an http or https address.", suggestion);
  }
  const { scheme, host } = endpoint;
  const hasPlainTwin = endpointsOf(mirror).some((other) => other.host === host && other.scheme === "http");
  if (site.plainHosts.includes(host) && !hasPlainTwin) return plainHttpFault(path, host, `Write http://${host}`);
  if (!endpoint.path.split("/").includes("v2")) {
    const suggestion = `If the registry wants it, write the path as /v2${endpoint.path}, or use a rewrite.`;
    return warning(path, "A path is used as the whole API root, and this one lacks /v2.", suggestion);
  }
  if (scheme === "https" && host.endsWith(":80")) {
    return warning(path, "The node will speak HTTPS to port 80.", "For plain HTTP, start the address with http://");
  }
  const own = configAt(site.registries, host);
  if (scheme === "http" && (own?.tls?.ca_file || own?.tls?.cert_file)) {
    return warning(
      path,
      "This endpoint allows plain HTTP, so its certificates protect nothing.",
      "Start it with https://",
    );
  }
  if (scheme === "http" && own?.auth) return note(path, "The login for this endpoint travels unencrypted.");
  if (own || scheme === "http" || !configAt(site.registries, "*")?.tls || mirrorAt(site.registries, "*"))
    return undefined;
  const suggestion = `If it needs them, add "${host}" under configs.`;
  return warning(path, 'The TLS settings under "*" reach neither a mirror nor its registry.', suggestion);
}

function rewriteFault(path: Path, written: Rewrite, repositories: string[]): Problem<AtPath> | undefined {
  const rewrite = asContainerdReads(written);
  if (!rewrite) {
    const message = "The node copies this into hosts.toml unescaped, and containerd then ignores the whole entry.";
    return error(path, message, "Do without backslashes and quotes: write [.] for a dot, and [0-9] for a digit.");
  }
  const pattern = compilePattern(rewrite.pattern);
  if (!pattern) return error(path, "Go cannot read this regular expression.", 'Try the form "^rancher/(.*)".');
  const group = unknownGroupOf(pattern, rewrite.replacement);
  if (group) {
    const suggestion = "Put brackets around the part to keep. Before a letter or digit, write ${1}.";
    return error(path, `The pattern has no group for ${group}, so that becomes empty.`, suggestion, "value");
  }
  const results = repositories.map((repository) => applyRewrite(rewrite, repository));
  if (results.includes("") || (rewrite.replacement === "" && /\.[*+]\)?\$?$/.test(rewrite.pattern))) {
    return error(path, "This rewrite leaves nothing of the image's path.", 'Say what it becomes, as in "mirror/$1".');
  }
  if (results.some(isPresent)) return undefined;
  const scope = "A rewrite sees only the path, such as library/busybox, with no host or tag.";
  if (repositories.length > 0) return warning(path, "This rewrite matches none of the needed images.", scope);
  const literal = rewrite.pattern.replaceAll("[.]", ".").replace(/\(\?\w*:|\[:\w+:\]|\[[^\]]*\]|[\\^]/g, "");
  const namesHostOrTag = literal.includes(":") || literal.startsWith(`${path[1]}/`);
  return namesHostOrTag ? warning(path, "This rewrite names a host or a tag, so it never matches.", scope) : undefined;
}
