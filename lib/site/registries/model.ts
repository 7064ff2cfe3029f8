import { isPair, isScalar, visit } from "yaml";
import { getIn, isMap } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import { type ParsedYaml, parseYaml, YAML_LIMITS } from "@/lib/yaml/parse";

/** What a registries.yaml says. It is also the builder's form. */
export interface Registries {
  mirrors: Mirror[];
  configs: HostConfig[];
}

export interface Mirror {
  /** As image names spell it, or `*`. */
  registry: string;
  endpoints: string[];
  rewrites: Rewrite[];
}

export interface Rewrite {
  pattern: string;
  replacement: string;
}

export const TLS_FILES = ["ca_file", "cert_file", "key_file"] as const;
export const AUTH_FIELDS = ["username", "password", "auth", "identity_token"] as const;

export interface HostConfig {
  /** An endpoint's host and port, or `*`. */
  host: string;
  tls?: Partial<Record<(typeof TLS_FILES)[number], string>> & { insecure_skip_verify?: boolean };
  auth?: Partial<Record<(typeof AUTH_FIELDS)[number], string>>;
}

/**
 * The file's first document as the node reads it. It decodes into typed fields, so `password: 0123` is that text and
 * no number.
 */
export function registriesValueOf({ documents }: ParsedYaml): unknown {
  const document = documents[0]?.document.clone();
  if (!document) return null;
  visit(document, {
    Scalar(_, node, ancestors) {
      const parent = ancestors.at(-1);
      const isSwitch = isPair(parent) && isScalar(parent.key) && parent.key.value === "insecure_skip_verify";
      if (!isSwitch && ["number", "boolean"].includes(typeof node.value)) node.value = node.source;
    },
  });
  return document.toJS({ maxAliasCount: YAML_LIMITS.aliases });
}

/** Leaves out whatever the node would not understand. `lintRegistries` says what that is. */
export function parseRegistries(text: string): Registries {
  return registriesOf(registriesValueOf(parseYaml(text)));
}

export function registriesOf(value: unknown): Registries {
  return {
    mirrors: entriesAt(value, "mirrors").map(([registry, mirror]) => {
      const endpoints = getIn(mirror, ["endpoint"]);
      return {
        registry,
        endpoints: Array.isArray(endpoints) ? endpoints.filter((one) => typeof one === "string") : [],
        rewrites: entriesAt(mirror, "rewrite").flatMap(([pattern, replacement]) =>
          typeof replacement === "string" || replacement === null ? { pattern, replacement: replacement ?? "" } : [],
        ),
      };
    }),
    configs: entriesAt(value, "configs").map(([host, config]) => {
      const skips = getIn(config, ["tls", "insecure_skip_verify"]);
      const tls = {
        ...textsAt(config, "tls", TLS_FILES),
        ...(typeof skips === "boolean" && { insecure_skip_verify: skips }),
      };
      const auth = textsAt(config, "auth", AUTH_FIELDS);
      // Even an empty section gives the registry a hosts.toml of its own.
      const has = (section: string): boolean => isMap(getIn(config, [section]));
      return { host, ...(has("tls") && { tls }), ...(has("auth") && { auth }) };
    }),
  };
}

function entriesAt(value: unknown, key: string): [string, Json][] {
  const map = getIn(value, [key]);
  return isMap(map) ? Object.entries(map) : [];
}

function textsAt(value: unknown, key: string, fields: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    entriesAt(value, key).filter(
      (entry): entry is [string, string] => fields.includes(entry[0]) && typeof entry[1] === "string",
    ),
  );
}
