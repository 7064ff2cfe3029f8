import { isSeq } from "yaml";
import { unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { getIn, jsonEqual, type Path } from "@/lib/kube/json";
import { parseYaml } from "@/lib/yaml/parse";
import { documentToYaml, setInYaml } from "@/lib/yaml/write";
import { type HostConfig, type Mirror, parseRegistries, type Registries, registriesValueOf } from "./model";

/**
 * Writes the form into a registries.yaml. It only adds and changes: the original's comments and entries stay, new
 * endpoints go first, and an empty field leaves what is there. Throws a Failure if it cannot merge safely.
 */
export function buildRegistries(form: Registries, original = ""): string {
  const { problem, text: start } = parseYaml(original);
  if (problem) throw new Failure("invalid", `Line ${problem.line} of the pasted file is not YAML. ${problem.message}.`);
  const mirrors = form.mirrors.map((one) => ({ ...one, registry: one.registry.trim() })).filter((one) => one.registry);
  const configs = form.configs.map((one) => ({ ...one, host: one.host.trim() })).filter((one) => one.host);
  const text = configs.reduce(withConfig, mirrors.reduce(withMirror, start));

  // An entry that borrows from an edited one through a YAML anchor would change with it.
  const untouched = (file: Registries): Registries => ({
    mirrors: file.mirrors.filter(({ registry }) => !mirrors.some((one) => one.registry === registry)),
    configs: file.configs.filter(({ host }) => !configs.some((one) => one.host === host)),
  });
  if (!jsonEqual(untouched(parseRegistries(start)), untouched(parseRegistries(text)))) throw cannotMerge();
  return text;
}

function cannotMerge(): Failure {
  return new Failure("invalid", "The pasted file cannot be merged without changing what it says.", {
    cure: "Mend its problems, and write out any repeated keys or YAML anchors. Then paste it again.",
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

function withConfig(text: string, { host, tls = {}, auth = {} }: HostConfig): string {
  return Object.entries({ auth, tls })
    .flatMap(([section, fields]) =>
      Object.entries(fields).map(([key, value]) => ({ path: ["configs", host, section, key], value })),
    )
    .filter(({ path, value }) => (value === false ? valueAt(text, path) === true : value))
    .reduce((result, { path, value }) => set(result, path, value), text);
}
