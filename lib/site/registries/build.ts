import { isSeq } from "yaml";
import { unique, uniqueBy } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { getIn, jsonEqual, type Path } from "@/lib/kube/json";
import { parseYaml } from "@/lib/yaml/parse";
import { documentToYaml, setInYaml } from "@/lib/yaml/write";
import { DOCKER_HUB, DOCKER_HUB_HOST } from "./endpoint";
import { configAt, configsFor, hostsFileFor, losesWildcard, mirrorAt } from "./hosts-file";
import {
  AUTH_FIELDS,
  type HostConfig,
  type Mirror,
  parseRegistries,
  type Registries,
  registriesValueOf,
} from "./model";

/**
 * Writes the form into a registries.yaml. It only adds and changes: the original's comments and entries stay, new
 * endpoints go first, an empty field leaves what is there, and a new login replaces the old.
 * Throws a Failure if it cannot merge safely.
 */
export function buildRegistries(form: Registries, original = ""): string {
  const { problem, text: start } = parseYaml(original);
  if (problem) throw new Failure("invalid", `Line ${problem.line} of the pasted file is not YAML. ${problem.message}.`);
  const mirrors = form.mirrors.map((one) => ({ ...one, registry: one.registry.trim() })).filter((one) => one.registry);
  const configs = form.configs.map((one) => ({ ...one, host: one.host.trim() })).filter((one) => one.host);
  const pasted = parseRegistries(start);
  const mirrored = mirrors.map((one) => seedMirror(one, pasted)).reduce(withMirror, start);
  const text = configs.map((one) => seedConfig(one, pasted)).reduce(withConfig, mirrored);

  // An entry that borrows from an edited one through a YAML anchor would change with it.
  const untouched = (file: Registries): Registries => ({
    mirrors: file.mirrors.filter(({ registry }) => !mirrors.some((one) => one.registry === registry)),
    configs: file.configs.filter(({ host }) => !configs.some((one) => one.host === host)),
  });
  const built = parseRegistries(text);
  if (!jsonEqual(untouched(pasted), untouched(built))) throw cannotMerge();

  // An entry under configs cuts a registry off from the "*" mirror, unless it has a copy of that.
  const wildcard = mirrorAt(built, "*");
  const wasCutOff = ({ host }: HostConfig): boolean => {
    const before = configAt(pasted, host);
    return before !== undefined && losesWildcard(pasted, before) && !mirrors.some(({ registry }) => registry === "*");
  };
  return built.configs
    .filter((config) => losesWildcard(built, config) && !wasCutOff(config))
    .flatMap(({ host }) => (wildcard ? { ...wildcard, registry: host } : []))
    .reduce(withMirror, text);
}

/** A node reads one entry only, so a new one takes over what "*" gave that registry. */
function seedMirror(mirror: Mirror, pasted: Registries): Mirror {
  const fallback = hostsFileFor(pasted, mirror.registry)?.mirror;
  const isEmpty = mirror.endpoints.length + mirror.rewrites.length === 0;
  if (!fallback || fallback.registry === mirror.registry || (isEmpty && mirrorAt(pasted, mirror.registry)))
    return mirror;
  return {
    ...mirror,
    endpoints: [...mirror.endpoints, ...fallback.endpoints],
    rewrites: uniqueBy([...mirror.rewrites, ...fallback.rewrites], ({ pattern }) => pattern),
  };
}

/** The same for a host. The login under "*" was never sent to it, so it is not handed on. */
function seedConfig(config: HostConfig, pasted: Registries): HostConfig {
  const tls = Object.entries(config.tls ?? {}).filter(([, value]) => value);
  if (configAt(pasted, config.host) || (tls.length === 0 && !hasLogin(config))) return config;
  const [alias] = configsFor(pasted, config.host);
  const before = hostsFileFor(pasted, config.host === DOCKER_HUB_HOST ? DOCKER_HUB : config.host)?.fallback?.config;
  return {
    ...config,
    tls: { ...(alias ?? before)?.tls, ...Object.fromEntries(tls) },
    auth: hasLogin(config) ? config.auth : alias?.auth,
  };
}

function hasLogin({ auth = {} }: HostConfig): boolean {
  return Object.values(auth).some(Boolean);
}

function cannotMerge(): Failure {
  return new Failure("invalid", "The pasted file cannot be merged without changing what it says.", {
    cure: "Fix its problems, and write out any repeated keys or YAML anchors. Then paste it again.",
  });
}

function valueAt(text: string, path: Path): unknown {
  return getIn(registriesValueOf(parseYaml(text)), path);
}

function set(text: string, path: Path, value: unknown): string {
  if (jsonEqual(valueAt(text, path), value)) return text;
  const changed = setInYaml(text, path, value);
  if (changed === undefined || !jsonEqual(valueAt(changed, path), value)) throw cannotMerge();
  return changed;
}

function withMirror(text: string, { registry, endpoints, rewrites }: Mirror): string {
  const path = ["mirrors", registry];
  // An entry with nothing in it still turns the embedded registry on for that name.
  const listed = valueAt(text, path) === undefined ? set(text, path, {}) : text;
  const wanted = unique(endpoints.map((address) => address.trim()).filter(Boolean));
  return rewrites
    .filter(({ pattern }) => pattern)
    .reduce(
      (result, { pattern, replacement }) => set(result, [...path, "rewrite", pattern], replacement),
      withEndpoints(listed, [...path, "endpoint"], wanted),
    );
}

function withEndpoints(text: string, path: Path, wanted: string[]): string {
  const present = valueAt(text, path) ?? [];
  if (wanted.length === 0) return text;
  if (!Array.isArray(present)) throw cannotMerge();
  if (present.length === 0) return set(text, path, wanted);
  if (wanted.every((address, i) => present[i] === address)) return text;

  const document = parseYaml(text).documents[0]?.document;
  const list = document?.getIn(path, true);
  if (!document || !isSeq(list)) throw cannotMerge();
  // The nodes are moved, not made anew, so that their comments go with them.
  const first = wanted.map((address) => list.items[present.indexOf(address)] ?? document.createNode(address));
  list.items = unique([...first, ...list.items]);
  return documentToYaml(document);
}

function withConfig(text: string, config: HostConfig): string {
  const { host, tls = {}, auth = {} } = config;
  // containerd would prefer an old username to a new token.
  const isStale = (field: (typeof AUTH_FIELDS)[number]): boolean =>
    hasLogin(config) && !auth[field] && !(["username", "password"].includes(field) && (auth.username || auth.password));
  const changes = Object.entries({ auth, tls })
    .flatMap(([section, fields]) =>
      Object.entries(fields).map(([key, value]) => ({ path: ["configs", host, section, key], value })),
    )
    .filter(({ path, value }) => (value === false ? valueAt(text, path) === true : value));
  const removals = AUTH_FIELDS.filter(isStale).map((field) => ({
    path: ["configs", host, "auth", field],
    value: undefined,
  }));
  return [...changes, ...removals].reduce((result, { path, value }) => set(result, path, value), text);
}
