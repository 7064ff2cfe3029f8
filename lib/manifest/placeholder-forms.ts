import type { Path } from "@/lib/kube/json";
import type { Span } from "@/lib/yaml/locate";

/** How tools mark a place to fill in, and which of those marks an application may read for itself. */

const FORMS = [
  /\{ ?\{[^{}\n]{1,300}\} ?\}/, // Go and Jinja, also as a formatter spaces it
  /\{%[^{}\n]{1,300}%\}/,
  /(?<!\$)\$\{[^{}\n]{1,300}\}/, // envsubst, Flux, Terraform
  /(?<![\w$])\$(?:[A-Z][A-Z0-9_]{2,80}\b|\([A-Za-z][\w.]{1,80}\))/,
  /%\{~? ?(?:if|for|else|endif|endfor)\b[^{}\n]{0,300}\}/, // Terraform
  /%\{\w{1,80}\}%(?!\{)/, // k3s
  /%%[A-Za-z][\w.-]{0,80}%%|@@[A-Za-z][\w.-]{0,80}@@/, // sed
  /(?<![\w@])@[A-Z][A-Z0-9_]{2,80}@|(?<!\w)__[A-Z][A-Z0-9_]{0,80}__(?!\w)/,
  /#\{[A-Za-z][\w.-]{0,80}\}#/, // Azure Pipelines
  /<%[=-]?[^%\n]{1,300}%>/, // ERB
  /<path:[^<>\s]{1,300}>/, // Argo CD's Vault plugin
  /(?<!\?P?)<[A-Za-z][\w .-]{0,80}>/, // a manual's <your-domain>
  /\b(?:CHANGE|REPLACE)_?ME\b/,
];
const PLACEHOLDER = new RegExp(FORMS.map(({ source }) => source).join("|"), "g");

export const API_VARIABLE = "%{KUBERNETES_API}%";
export const K3S_VARIABLE = /^%\{(?:KUBERNETES_API|(?:CLUSTER|SYSTEM_DEFAULT|DEFAULT_LOCAL|PREFERRED_ADDRESS)_\w+)\}%$/;
/** Not valid for a chart's tpl, where a name starts with a dot or is a function. */
export const FOREIGN_VARIABLE = /^\{\{\s*(?:[A-Z][A-Z0-9_]*|[a-z0-9]+(?:_[a-z0-9]+)+)\s*(?:\|[^}]*)?\}\}$/;
/** No application reads these. Datadog's own `%%host%%` and `%%env_NAME%%` start in lower case. */
const MARKER = /^(?:%%[A-Z]|@@|#\{|<path:)/;
/** An application may have a use for these, but only in its own configuration. */
const WEAK_MARKER = /^(?:@[A-Z]|__|<%|<[A-Z][A-Z0-9_ -]+>|<\w+[ _-][\w .-]+>)/;
const SHELL_VARIABLE = /^\$(?:\{[A-Z][A-Z0-9_]*(?::?[-=?][^}]*)?\}|[A-Z][A-Z0-9_]*)$/;
/** Terraform's style. Grafana names its own variables alike. */
const TEMPLATE_VARIABLE = /^\$\{(?!datasource|ds_|ds\})(?:(?:var|local)\.)?[a-z][a-z0-9_]*\}$/;

/** Under such keys, a lower-case variable is a dashboard's or a pattern's named group. */
const HAS_OWN_VARIABLES = /relabel|rewrite|redirect|regex|rule|query|expr|panel|link|uid$|pipeline|output/i;
/** Values under such keys go to a shell or a program that expands variables as it runs. */
const EXPANDED_AT_RUN_TIME =
  /command|cmd|args|script|env|conf|\.ini$|\.ya?ml$|\.toml$|\.json$|datasource|dashboard|notifier|alerting|template|format|pattern|replacement|annotations|properties|opts$|^(?:exporters|receivers|processors|extensions)$/i;
/** Values at such paths become fields of Kubernetes objects, which no application gets to fill in. */
const READ_BY_KUBERNETES =
  /^host(?:name)?$|(?:^|\.)(?:ingress\w*|httpRoute|image|resources|persistence|nodeSelector)(?:[.[]|$)|(?:^|\.)(?:imageRegistry|storageClass(?:Name)?|replicas|replicaCount|loadBalancerIP|existing(?:Secret|Claim)\w*|secretName)$/;
/** Keys and flags with which values give an application variables that they do not name, or ask it to expand them. */
const ENVIRONMENT_KEY = /envFrom|env\w*(?:Secret|ConfigMap|CM$)|secret\w*Env|expand[-_]?env|envsubst/i;
const ENVIRONMENT_FLAG = /expand[-_.]?env(?!=false)|envsubst/i;

export interface Placeholder extends Span {
  text: string;
}

/** One scalar of a chart's values. */
export interface Leaf {
  path: Path;
  value: unknown;
  style?: "plain" | "block";
}

export function placeholdersIn(text: string, { from, to }: Span = { from: 0, to: text.length }): Placeholder[] {
  return [...text.slice(from, to).matchAll(PLACEHOLDER)].map(({ 0: match, index }) => ({
    text: match,
    from: from + index,
    to: from + index + match.length,
  }));
}

export function replacePlaceholders(text: string, replace: (placeholder: string) => string): string {
  return text.replace(PLACEHOLDER, replace);
}

/** The name that a placeholder asks for: `DOMAIN` of `${DOMAIN:-a.test}`, `size` of `{{ .Values.size | int }}`. */
export function variableOf(placeholder: string): string | undefined {
  const words = /[A-Za-z][\w.-]*/.exec(
    placeholder.replace(/^__|__$|\b(?:if|for \w+ in|range|with|and|or|not|eq) /g, ""),
  );
  return words?.[0].split(".").at(-1) || undefined;
}

export function isShellVariable(placeholder: string): boolean {
  return SHELL_VARIABLE.test(placeholder);
}

/** Gives a test of whether these values let the application fill in a variable as it runs. */
export function environmentOf(leaves: readonly Leaf[]): (variable: string) => boolean {
  const set = leaves.filter(({ value }) => value);
  const isOpen = set.some(
    ({ path, value }) => ENVIRONMENT_KEY.test(path.join(" ")) || ENVIRONMENT_FLAG.test(String(value)),
  );
  const words = new Set(
    set
      .filter(({ path }) => /env|secret/i.test(path.join(" ")))
      .flatMap(({ path, value }) => [...path.join(".").split("."), String(value).split("=")[0]]),
  );
  return (variable) => isOpen || words.has(variable);
}

/** Whether a placeholder in a chart's values would reach the cluster, or the application, as mere text. */
export function isUnfilledValue(
  placeholder: string,
  { path, value, style }: Leaf,
  hasVariable: (variable: string) => boolean,
): boolean {
  if (K3S_VARIABLE.test(placeholder)) return true;
  const isUnder = (keys: RegExp): boolean => path.some((key) => keys.test(String(key)));
  const isProse = /\s|<\//.test(String(value).replace(PLACEHOLDER, ""));
  if (isProse || style === "block") return false;
  if (MARKER.test(placeholder)) return true;
  if (isUnder(EXPANDED_AT_RUN_TIME)) return false;
  const isWhole = value === placeholder;
  if (placeholder.startsWith("%{")) return isWhole;
  if (WEAK_MARKER.test(placeholder) || (isWhole && TEMPLATE_VARIABLE.test(placeholder)))
    return !isUnder(HAS_OWN_VARIABLES);
  if (!isShellVariable(placeholder)) return style === "plain" && FOREIGN_VARIABLE.test(placeholder);
  if (READ_BY_KUBERNETES.test(path.join("."))) return true;
  // A password or its hash can hold a dollar and capitals.
  return (isWhole || placeholder.startsWith("${")) && !hasVariable(variableOf(placeholder) ?? "");
}
