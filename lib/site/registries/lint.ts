import { firstOf, isPresent } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import { getIn, isMap, type Path } from "@/lib/kube/json";
import type { Schema } from "@/lib/kube/types";
import { syntaxProblems } from "@/lib/manifest/placeholders";
import { type AtPath, placeFault, type Problem, problemsOf, type Unplaced } from "@/lib/manifest/problem";
import { repeatedKeys } from "@/lib/manifest/repeated-keys";
import { schemaAt } from "@/lib/manifest/schema-at";
import { checkSchema } from "@/lib/manifest/schema-check";
import { spanOf } from "@/lib/yaml/locate";
import { type ParsedYaml, parseYaml, positionAt } from "@/lib/yaml/parse";
import { configFaults } from "./config-faults";
import { plainHttpFault, type Site, warning } from "./faults";
import { type FailingPull, failuresOf } from "./form";
import { configAt, hostsFileFor, mirrorAt } from "./hosts-file";
import { mirrorFaults } from "./mirror-faults";
import { AUTH_FIELDS, registriesOf, registriesValueOf, TLS_FILES } from "./model";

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

/** Go takes any scalar for a text, but a node does not start on a map, list or scalar where another of these belongs. */
function misshapenPathOf(value: unknown, schema: Schema | undefined, path: Path = []): Path | undefined {
  if (value === null || value === undefined || !schema) return undefined;
  const shape = Array.isArray(value) ? "array" : typeof value === "object" ? "object" : "string";
  if (schema.type === "boolean" ? typeof value !== "boolean" : shape !== schema.type) return path;
  return firstOf(shape === "string" ? [] : Object.entries(value), ([key, child]) =>
    misshapenPathOf(child, schema.items ?? schemaAt(schema, [key]), [...path, key]),
  );
}

/** The line that keeps a node from starting with this file, if one does. */
export function fatalLineOf({ text, documents: [first], problem }: ParsedYaml): number | undefined {
  if (!first) return problem?.line;
  const path = misshapenPathOf(first.value, REGISTRIES_SCHEMA);
  return path && positionAt(text, spanOf(first.document, path, "value").from).line;
}

/** With a cluster's images and failing pulls, it also finds the entries that miss them. */
export function lintRegistries(text: string, images?: readonly string[], pulls?: readonly FailingPull[]): Problem[] {
  return lintParsedRegistries(parseYaml(text), images, pulls);
}

export function lintParsedRegistries(
  parsed: ParsedYaml,
  images: readonly string[] = [],
  pulls: readonly FailingPull[] = [],
): Problem[] {
  const { text, documents, problem } = parsed;
  if (problem) return problemsOf(text, syntaxProblems(parsed));
  const [first, ...rest] = documents;
  if (!first) return [];
  const value = registriesValueOf(parsed);
  const registries = registriesOf(value);
  const failures = failuresOf(pulls);
  const plain = failures.filter(({ cause }) => cause === "plain-http");
  const site: Site = {
    registries,
    images: [...images, ...pulls.map(({ image }) => image)].map(parseImage).filter(isPresent),
    failing: failures.map(({ registry }) => registry),
    plainHosts: plain.map(({ host }) => host),
  };
  const loginKeysOf = (host: string): string[] => {
    const login = getIn(value, ["configs", host, "auth"]);
    return isMap(login) ? Object.keys(login) : [];
  };
  const faults = [
    ...checkSchema(value, REGISTRIES_SCHEMA, explain),
    ...registries.mirrors.flatMap((mirror) => mirrorFaults(mirror, value, site)),
    ...registries.configs.flatMap((config) => configFaults(config, loginKeysOf(config.host), site)),
    ...[...new Set(site.plainHosts)].map((host) => site.failing.includes(host) && plainRegistryFault(host, site)),
    Object.keys(getIn(value, ["auths"]) ?? {}).length > 0 &&
      warning(["auths"], "The node passes nothing under auths to containerd.", "Move each login to configs.HOST.auth."),
  ].filter(isPresent);
  const unread = rest
    .filter((one) => one.value !== null)
    .map(({ document }) =>
      placeFault(text, document, warning([], "The node reads only the first document.", "Merge them.")),
    );
  const placed = faults.map((fault) => placeFault(text, first.document, fault));
  return problemsOf(text, [...placed, ...repeatedKeys(first.document), ...unread]);
}

/** A registry that speaks plain HTTP and has no endpoint before its default one, which is HTTPS. */
function plainRegistryFault(host: string, { registries }: Site): Problem<AtPath> | undefined {
  const own = mirrorAt(registries, host);
  if (own?.endpoints.length || hostsFileFor(registries, host)?.endpoints.length) return undefined;
  const path = configAt(registries, host) ? ["configs", host] : own ? ["mirrors", host] : [];
  const fault = plainHttpFault(path, host, `Give mirrors."${host}" the endpoint http://${host}`);
  // A file that does not name the registry may be meant for another pull.
  return path.length > 0 ? fault : { ...fault, severity: "warning" };
}

function explain({ code, path }: Problem<AtPath>): Partial<Problem<Unplaced>> | undefined {
  if (code !== "field-unknown") return undefined;
  if (path[0] === "mirrors" && ["auth", "tls"].includes(String(path[2]))) {
    return { suggestion: "It belongs under configs, below the endpoint's host and port." };
  }
  const isHostKey = path.length === 1 && /[.:*]/.test(String(path[0]));
  return isHostKey ? { suggestion: "Indent it under mirrors or configs." } : undefined;
}
