import { getIn, isMap } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import { threaded } from "@/lib/kube/threaded";
import { baseNameOf } from "@/lib/manifest/file-name";
import { lintParsedManifest, type LintOptions } from "@/lib/manifest/lint";
import { type Problem, problemsOf } from "@/lib/manifest/problem";
import { holdsObject, isSomeToolsFile, otherPurposeOf } from "@/lib/manifest/purpose";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { isKindFile, lintKindFile } from "./kubelet/kind-lint";
import { lintParsedRegistries } from "./registries/lint";
import { type ConfigContext, isServerConfig, lintConfig } from "./server/config-lint";

/** Lints a manifest, a config.yaml, a registries.yaml or a kind Cluster file, whichever the text is. */
export function lintFile(text: string, options: LintOptions = {}): Problem[] {
  return lintUnlessForeign(text, options) ?? [];
}

export const lintOnThread = threaded("Linting the text", lintFile);

/** The same, but undefined for a file of a repository that is none of those. */
export function lintUnlessForeign(text: string, options: LintOptions & ConfigContext): Problem[] | undefined {
  const parsed = parseYaml(text);
  const { fileName = "", place } = options;
  const path = fileName.replaceAll("\\", "/");
  const purpose = otherPurposeOf(path, parsed);
  if (purpose !== "a chart's template" && place !== "server") {
    if (isKindFile(parsed)) return lintKindFile(parsed);
    if (isRegistries(path, parsed, place === "repository")) return lintParsedRegistries(parsed);
    if (isServerConfig(path, parsed, place === "repository")) return lintConfig({ path, parsed }, options);
  }
  if (place === "repository") return purpose || !holdsObject(parsed) ? undefined : lintParsedManifest(parsed, options);
  const isForeign = purpose !== undefined || (path !== "" && place !== "server" && isSomeToolsFile(path, parsed));
  if (!isForeign) return lintParsedManifest(parsed, options);
  return problemsOf(parsed.text, [
    {
      from: 0,
      to: 0,
      severity: place === "server" ? "error" : "warning",
      code: "manifest-unparsable",
      message: `${purpose ? `This looks like ${purpose}, not a manifest` : "This file holds no Kubernetes object"}. It was not checked further.`,
      suggestion: "Keep it out of a server's manifests folder, where it would be refused.",
    },
  ]);
}

function isRegistries(path: string, parsed: ParsedYaml, isFound: boolean): boolean {
  if (holdsObject(parsed)) return false;
  const isNamedSo = /^registries\b/i.test(baseNameOf(path));
  const value = parsed.documents.find((one) => one.value !== null)?.value;
  if (parsed.problem)
    return /^mirrors:/m.test(parsed.text) || (isNamedSo && (!isFound || /^configs:/m.test(parsed.text)));
  // Ansible's tasks for this file often have its name.
  if (!isMap(value)) return isNamedSo && !isFound && !getIn(value, [0, "name"]);
  const isHostKey = (host: string): boolean => /[.:*]|^localhost$/.test(host);
  // Other tools have a file of this name, and a chart's values can have such keys, so what is under them must fit too.
  return Object.entries(value).some(([key, section]) => {
    const meant = nearest(key, ["mirrors", "configs"]);
    if (isNamedSo && (meant || (!isFound && (key === "auths" || isHostKey(key))))) return true;
    if (!meant || !isMap(section)) return key === "mirrors" && Object.keys(value).length === 1 && !isFound;
    const fields = meant === "mirrors" ? ["endpoint", "rewrite"] : ["auth", "tls"];
    return Object.entries(section).some(
      ([host, entry]) =>
        (key === "mirrors" && isHostKey(host)) ||
        (isMap(entry) &&
          (meant === "mirrors" || isHostKey(host)) &&
          Object.keys(entry).some((field) => nearest(field, fields))),
    );
  });
}
