import { getIn, isMap } from "@/lib/kube/json";
import { isTypo } from "@/lib/kube/nearest";
import type { ParsedYaml } from "@/lib/yaml/parse";
import { baseNameOf } from "./file-name";
import { textAt } from "./objects";

/** Tells a manifest from the other YAML and JSON that lies beside it in a repository. */

/** Settings that have an apiVersion and a kind, though no API server knows them. */
const TOOL_API =
  /^(?:(?:[\w.-]+\.)?config\.(?:k8s|kubernetes)\.io|(?:audit|kubeadm)\.k8s\.io|(?:fn\.)?kpt\.dev|k3d\.io|skaffold|eksctl\.io|backstage\.io|k0sctl\.k0sproject\.io)\/|^builtin$/;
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
const GO_ACTION =
  /\{\{-?\s*(?:\$?\.(?:Values|Release|Chart|Capabilities|Files)|include|template|if|define|range|with)\b/;
const PLAYBOOK = /^\$ANSIBLE_VAULT;|^(?:- | {2})(?:hosts|import_playbook|(?:include|import)_tasks|ansible\.\w+\.\w+):/m;

/** For a text that does not parse, or that is too large to. Zero bytes hide what it is. */
export function mentionsObject(text: string): boolean {
  const has = (key: string): boolean => new RegExp(`(?:^[ \\t\\uFEFF]*|")${key}["']?[ \\t]*:`, "im").test(text);
  return ["apiVersion", "kind", "metadata"].filter(has).length > 1 || text.includes("\0");
}

/** Also one with a top-level key that is missing or misspelt. Many tools' settings have one such key alone. */
function isMeantAsObject(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isMeantAsObject);
  if (!isMap(value)) return false;
  const has = (key: string): boolean => Object.keys(value).some((typed) => isTypo(typed.trim(), key));
  const isHelm = /^helm\.cattle\.io\/|^HelmChart/.test(textAt(value, "apiVersion") || textAt(value, "kind"));
  return isHelm || ["apiVersion", "kind", "metadata", "spec"].filter(has).length > 1;
}

export function holdsObject({ text, documents, problem }: ParsedYaml): boolean {
  return documents.some(({ value }) => isMeantAsObject(value)) || (problem !== undefined && mentionsObject(text));
}

/** What a file is, if it is of a known sort that is not meant for a server. `path` has forward slashes. */
export function otherPurposeOf(path: string, parsed: ParsedYaml): string | undefined {
  const { text, documents, problem } = parsed;
  const name = baseNameOf(path);
  const values = documents.map(({ value }) => value).filter((value) => value !== null);
  const [first] = values;
  const areAll = (test: (value: unknown) => unknown): boolean => !problem && values.length > 0 && values.every(test);
  if (/^kustomization\./i.test(name) || areAll(isKustomization)) {
    // Flux has a real object of this kind, often in a file of this name.
    if (!/^apiVersion: *["']?(?!kustomize\.config\.)\w/m.test(text)) return "a kustomization";
  }
  if (/(?:^|\/)templates\//.test(path) && GO_ACTION.test(text)) return "a chart's template";
  if (/^#@ ?(?:load|data\/values|overlay\/)/m.test(text)) return "a ytt template";
  if (values.some((value) => getIn(value, ["sops", "mac"]))) return "a file that SOPS has encrypted";
  if (areAll(isToolSettings)) return "a tool's settings";
  if (problem ? /^- /m.test(text) && PLAYBOOK.test(text) : !holdsObject(parsed) && PLAYBOOK.test(text))
    return "a file for Ansible";
  if (/patch/i.test(name) && areAll((value) => !textAt(value, "kind"))) return "a patch";
  if (holdsObject(parsed)) return undefined;
  if (name === "Chart.yaml") return "a Chart.yaml";
  if (/(?:^|[-_.])values[-_.]/i.test(name)) return "a Helm values file";
  const isServerConfig =
    /(?:^|\/)config\.yaml(?:$|\.d\/)/.test(path) || SERVER_CONFIG_KEYS.some((key) => getIn(first, [key]));
  return isServerConfig ? "a config file" : undefined;
}

function isKustomization(value: unknown): boolean {
  const apiVersion = textAt(value, "apiVersion");
  return apiVersion ? apiVersion.startsWith("kustomize.config.k8s.io/") : textAt(value, "kind") === "Kustomization";
}

function isToolSettings(value: unknown): boolean {
  const apiVersion = textAt(value, "apiVersion");
  return TOOL_API.test(apiVersion) || (apiVersion === "v1" && textAt(value, "kind") === "Config");
}

/** With nothing of an object in it, a file is some tool's, unless it is broken for every tool. */
export function isSomeToolsFile(path: string, parsed: ParsedYaml): boolean {
  const { text, documents, problem } = parsed;
  if (holdsObject(parsed)) return false;
  // Many tools allow comments in JSON, or render their YAML first.
  if (problem) return /\.json$/i.test(path) || /\{[{%]/.test(text);
  return documents.some(({ value }) => typeof value === "object" && value !== null);
}

/** The files that a kustomization applies as patches. They hold parts of objects. */
export function patchFilesOf(kustomization: unknown): string[] {
  return ["patches", "patchesStrategicMerge", "patchesJson6902"].flatMap((key) => {
    const patches = getIn(kustomization, [key]);
    return (Array.isArray(patches) ? patches : []).map((one) => (typeof one === "string" ? one : textAt(one, "path")));
  });
}
