import { isPresent } from "@/lib/kube/collections";
import type { Path } from "@/lib/kube/json";
import { isTypo } from "@/lib/kube/nearest";
import { placeholdersIn } from "@/lib/manifest/placeholder-forms";
import type { AtPath, Problem } from "@/lib/manifest/problem";
import { DOCKER_HUB, DOCKER_HUB_HOST, hostNameOf } from "./endpoint";
import { error, keyFault, note, placeholderFault, type Site, warning } from "./faults";
import { configAt, endpointsOf, losesWildcard, mirrorAt } from "./hosts-file";
import { AUTH_FIELDS, type HostConfig, TLS_FILES } from "./model";

/** `written` is the login as the file has it, with its empty and unknown keys. */
export function configFaults(config: HostConfig, written: string[], site: Site): Problem<AtPath>[] {
  const { host, tls = {}, auth = {} } = config;
  const path = ["configs", host];
  const hasUnknownKey = written.some((key) => !AUTH_FIELDS.some((field) => field === key));
  return [
    keyFault("configs", host) ?? mismatchFault(host, site) ?? wildcardFault(config, site),
    ...loginFaults([...path, "auth"], auth, hasUnknownKey ? [] : written),
    ...TLS_FILES.map((field) => tls[field] && fileFault([...path, "tls", field], tls[field])),
    !tls.cert_file !== !tls.key_file && error([...path, "tls"], "cert_file and key_file work only together."),
    tls.insecure_skip_verify &&
      note([...path, "tls", "insecure_skip_verify"], "The certificate goes unchecked.", "Prefer ca_file."),
    host === "*" &&
      config.auth &&
      warning([...path, "auth"], 'containerd never uses a login under "*".', "Put it under each host that needs it."),
    host === DOCKER_HUB &&
      config.auth &&
      !configAt(site.registries, DOCKER_HUB_HOST) &&
      note(
        [...path, "auth"],
        "Releases before July 2025 ignore a login under this name.",
        `"${DOCKER_HUB_HOST}" works in all.`,
      ),
  ].filter(isPresent);
}

function wildcardFault(config: HostConfig, { registries }: Site): Problem<AtPath> | undefined {
  const { host, tls } = config;
  if (host === "*" && tls && mirrorAt(registries, "*")) {
    const message = 'With "*" under mirrors too, the node drops these TLS settings.';
    return warning(["configs", host, "tls"], message, "Put them under each endpoint's host and port.");
  }
  if (!losesWildcard(registries, config)) return undefined;
  const suggestion = `If it should, add "${host}" under mirrors, with all that "*" has.`;
  return warning(["configs", host], `With an entry here, ${host} does not use the "*" mirror.`, suggestion);
}

function fileFault(path: Path, file: string): Problem<AtPath> | undefined {
  const field = path.at(-1);
  if (file.includes("-----BEGIN"))
    return error(path, `${field} takes a path on the node, not the text.`, "Save it to a file there.");
  const placeholder = placeholderFault(path, file);
  if (placeholder || /^(?:[/\\]|[a-z]:)/i.test(file)) return placeholder;
  const message = file.startsWith("~")
    ? "The node does not expand ~."
    : "containerd looks for a relative path in a folder that the node empties at each start.";
  return error(path, message, "Write the whole path, from /.", "value");
}

function loginFaults(path: Path, auth: NonNullable<HostConfig["auth"]>, written: string[]): Problem<AtPath>[] {
  // A real password can hold any character, so only one that is a variable from end to end counts.
  const isVariable = (text = ""): boolean => placeholdersIn(text)[0]?.text === text || /^\$[a-z]+_\w+$/.test(text);
  const unfilled = AUTH_FIELDS.filter((field) => isVariable(auth[field]));
  if (unfilled.length > 0)
    return unfilled.flatMap((field) => placeholderFault([...path, field], auth[field] ?? "") ?? []);

  const { username, password, auth: encoded } = auth;
  const at = (field: string): Path => (written.includes(field) ? [...path, field] : path);
  const quoting = "Give one, in quotes if it starts with #, which YAML takes for a comment.";
  // containerd takes the first of these that is set.
  const [used, ...ignored] = (["username", "identity_token", "auth"] as const).filter((field) => auth[field]);
  const [blank] = written.filter(() => !used && !password);
  return [
    written.length > 0 && username && !password && error(at("password"), "This login has no password.", quoting),
    written.length > 0 &&
      password &&
      !used &&
      error(at("username"), "A password is not used without a username.", "Add username."),
    ...AUTH_FIELDS.filter((field) => /^[“‘„].*[”’“]$/.test(auth[field] ?? "")).map((field) =>
      error(at(field), `These curly quotes become part of ${field}.`, "Type straight quotes in their place."),
    ),
    blank && error(at(blank), "This login is empty.", quoting),
    ...ignored.map((field) =>
      warning([...path, field], `${used} wins, so ${field} is not used.`, "Keep only one login."),
    ),
    used === "auth" &&
      !isEncodedLogin(encoded ?? "") &&
      error([...path, "auth"], "auth must be base64 of USER:PASSWORD.", "Use username and password instead."),
  ].filter(isPresent);
}

function isEncodedLogin(text: string): boolean {
  try {
    return atob(text).includes(":");
  } catch {
    return false;
  }
}

/** A key that no endpoint has, while an endpoint that it was likely meant for has no entry; or one that nothing uses. */
function mismatchFault(key: string, { registries, images }: Site): Problem<AtPath> | undefined {
  const hosts = registries.mirrors.flatMap(endpointsOf).map(({ host }) => host);
  if (key === "*" || key === DOCKER_HUB_HOST || hosts.includes(key)) return undefined;
  const isBare = (host: string): boolean => !configAt(registries, host);
  const direct = [...registries.mirrors, ...images].map(({ registry }) => registry);
  const nameOf = (host: string): string => hostNameOf(host).toLowerCase();
  // Two registries that are both in use may share a name, on different ports.
  const candidates = direct.includes(key) ? hosts.filter((host) => !direct.includes(host)) : [...hosts, ...direct];
  const twin = candidates.find((host) => isBare(host) && nameOf(host) === nameOf(key));
  const path = ["configs", key];
  if (twin)
    return error(path, `This key must equal ${twin} as text, port included, or it does not apply.`, `Write "${twin}".`);

  // An endpoint that "*" has too stands here only because the entry under configs would cut it off.
  const shared = [DOCKER_HUB_HOST, ...endpointsOf(mirrorAt(registries, "*")).map(({ host }) => host)];
  const mirrored = endpointsOf(mirrorAt(registries, key)).find(({ host }) => isBare(host) && !shared.includes(host));
  if (mirrored) {
    const suggestion = `If they are meant for the mirror, write "${mirrored.host}".`;
    return warning(path, "These settings apply to the registry itself, not to its mirror.", suggestion);
  }
  if (direct.includes(key) || key === DOCKER_HUB) return undefined;
  if (["index.docker.io", "hub.docker.com"].includes(key))
    return warning(path, "The node does not reach Docker Hub by this name.", `Write ${DOCKER_HUB_HOST}.`);
  // Public registries have short names that are much alike.
  const meant = candidates.find((host) => isBare(host) && host.length > 10 && isTypo(key, host));
  if (!meant && images.length === 0) return undefined;
  const message = `No endpoint${images.length > 0 ? " and no needed image" : ""} has this host, so the entry may go unused.`;
  return warning(
    path,
    message,
    meant ? `Did you mean "${meant}"?` : "Write the host and port as the endpoint has them.",
  );
}
