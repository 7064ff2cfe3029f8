import { getIn, isMap } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import { baseNameOf } from "@/lib/manifest/file-name";
import { lintParsedManifest, type LintOptions } from "@/lib/manifest/lint";
import { textAt } from "@/lib/manifest/objects";
import { placeFault, placeSyntaxProblem, type Problem, problemsOf } from "@/lib/manifest/problem";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { isKindCluster } from "./kubelet/kind-file";
import { kindFaults } from "./kubelet/kind-lint";
import { lintParsedRegistries } from "./registries/lint";

const SERVER_CONFIG_KEYS = [
  "token",
  "server",
  "disable",
  "tls-san",
  "write-kubeconfig-mode",
  "kubelet-arg",
  "cluster-init",
  "cni",
];

/** Lints a manifest, a registries.yaml or a kind Cluster file, whichever the text is. */
export function lintFile(text: string, options: LintOptions = {}): Problem[] {
  const parsed = parseYaml(text);
  const path = (options.fileName ?? "").replaceAll("\\", "/");
  const values = parsed.documents.map(({ value }) => value).filter((value) => value !== null);
  if (values.some(isKindCluster)) return lintKindFile(parsed);
  const holdsObject = values.some((value) => textAt(value, "kind")) || /^(?:kind|apiVersion):/m.test(parsed.text);
  if (!holdsObject && isRegistries(path, values[0], parsed)) return lintParsedRegistries(parsed);
  const other = otherPurposeOf(path, values[0], holdsObject, parsed);
  return other ? notAManifest(parsed.text, other, path) : lintParsedManifest(parsed, options);
}

function lintKindFile({ text, documents, problem }: ParsedYaml): Problem[] {
  const remarks = documents.flatMap(({ document, value }) =>
    isKindCluster(value) ? kindFaults(value).map((fault) => placeFault(text, document, fault)) : [],
  );
  return problemsOf(text, problem ? [...remarks, placeSyntaxProblem(text, problem)] : remarks);
}

function isRegistries(path: string, value: unknown, { text, problem }: ParsedYaml): boolean {
  if (/^registries\b/i.test(baseNameOf(path))) return true;
  if (problem) return /^mirrors:/m.test(text);
  if (!isMap(value)) return false;
  // A chart's values can have such keys too, so what is under them must fit as well.
  return Object.entries(value).some(([key, section]) => {
    const meant = nearest(key, ["mirrors", "configs"]);
    if (!meant || !isMap(section)) return key === "mirrors" && Object.keys(value).length === 1;
    const isHostKey = (host: string): boolean => /[.:*]|^localhost$/.test(host);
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

/** What a file is, if it is one of those that lie beside manifests in a repository. */
function otherPurposeOf(
  path: string,
  value: unknown,
  holdsObject: boolean,
  { text, problem }: ParsedYaml,
): string | undefined {
  const name = baseNameOf(path);
  if (textAt(value, "apiVersion").startsWith("kustomize.config.k8s.io/")) return "a kustomization";
  if (/(?:^|\/)templates\//.test(path) && /\{\{-?\s*(?:\.Values|\.Release|include|if|define)\b/.test(text))
    return "a chart's template";
  if (problem || !isMap(value) || value.kind) return undefined;
  if (name === "Chart.yaml") return "a Chart.yaml";
  if (holdsObject) return undefined;
  if (/^kustomization\./.test(name)) return "a kustomization";
  if (/(?:^|[-_.])values[-_.]/i.test(name)) return "a Helm values file";
  const isServerConfig =
    /(?:^|\/)config\.yaml(?:$|\.d\/)/.test(path) || SERVER_CONFIG_KEYS.some((key) => getIn(value, [key]));
  return isServerConfig ? "a config file" : undefined;
}

function notAManifest(text: string, purpose: string, path: string): Problem[] {
  const isScanned = /(?:^|\/)manifests\//.test(path);
  return problemsOf(text, [
    {
      from: 0,
      to: 0,
      severity: isScanned ? "error" : "warning",
      code: "manifest-unparsable",
      message: `This looks like ${purpose}, not a manifest. It was not checked further.`,
      suggestion: "Keep it out of a server's manifests folder, where it would be refused.",
    },
  ]);
}
