import { isMap, isScalar, isSeq, Scalar } from "yaml";
import { uniqueBy } from "@/lib/kube/collections";
import type { Path } from "@/lib/kube/json";
import { positionInString, type Span } from "@/lib/yaml/locate";
import { parseYaml, positionAt, type ParsedYaml } from "@/lib/yaml/parse";
import { asHelmEntry, entriesOf, type Entry } from "./objects";
import type { PlacedRemark } from "./problem";

/** `{{ X }}` (also as a formatter spaces it), `{% x %}`, `${X}` and `%{X}%`. */
const PLACEHOLDER = /\{ ?\{[^{}\n]{1,300}\} ?\}|\{%[^{}\n]{1,300}%\}|(?<!\$)\$\{[^{}\n]{1,300}\}|%\{\w{1,80}\}%(?!\{)/g;
const K3S_VARIABLE = /^%\{(?:KUBERNETES_API|(?:CLUSTER|SYSTEM_DEFAULT|DEFAULT_LOCAL|PREFERRED_ADDRESS)_\w+)\}%$/;
const API_VARIABLE = "%{KUBERNETES_API}%";
const SHELL_VARIABLE = /^\$\{[A-Z][A-Z0-9_]*(?::?[-=?][^}]*)?\}$/;
/** Terraform's style. Grafana names its own variables alike. */
const TEMPLATE_VARIABLE = /^\$\{(?!datasource|ds_|ds\})(?:(?:var|local)\.)?[a-z][a-z0-9_]*\}$/;
/** Under such keys, a lower-case variable is a dashboard's or a pattern's named group. */
const HAS_OWN_VARIABLES = /relabel|rewrite|redirect|regex|rule|query|expr|panel|link|uid$|pipeline|output/i;
/** Not valid for a chart's tpl, where a name starts with a dot or is a function. */
const FOREIGN_VARIABLE = /^\{\{\s*(?:[A-Z][A-Z0-9_]*|[a-z0-9]+(?:_[a-z0-9]+)+)\s*(?:\|[^}]*)?\}\}$/;
/** Values under such keys go to a shell or a program that expands variables as it runs. */
const EXPANDED_AT_RUN_TIME =
  /command|cmd|args|script|env|conf|\.ini$|\.ya?ml$|\.toml$|\.json$|datasource|dashboard|notifier|alerting|template|format|pattern|replacement|annotations|properties|opts$|^(?:exporters|receivers|processors|extensions)$/i;

interface Found extends Span {
  text: string;
}

export interface PlaceholderRemark extends PlacedRemark {
  /** The start of the value that holds it. Other faults in that value are its symptoms. */
  valueFrom: number;
}

type Judge = (placeholder: string, scalar: Scalar, path: Path) => boolean;

function findIn(text: string, { from, to }: Span = { from: 0, to: text.length }): Found[] {
  return [...text.slice(from, to).matchAll(PLACEHOLDER)].map(({ 0: match, index }) => ({
    text: match,
    from: from + index,
    to: from + index + match.length,
  }));
}

function* scalarsOf(node: unknown, path: Path = []): Generator<[Scalar, Path]> {
  if (isScalar(node)) yield [node, path];
  else if (isSeq(node)) for (const [i, item] of node.items.entries()) yield* scalarsOf(item, [...path, i]);
  else if (isMap(node)) {
    for (const { key, value } of node.items) yield* scalarsOf(value, [...path, String(isScalar(key) ? key.value : "")]);
  }
}

function isBlock({ type }: Scalar): boolean {
  return type === Scalar.BLOCK_LITERAL || type === Scalar.BLOCK_FOLDED;
}

/** Without a block's header line, which can hold a comment. */
function bodyOf(text: string, scalar: Scalar): Span {
  const [from = 0, to = 0] = scalar.range ?? [];
  return { from: isBlock(scalar) ? text.indexOf("\n", from) + 1 || to : from, to };
}

function firstUnfilled(text: string, scalar: Scalar, path: Path, isUnfilled: Judge): Found | undefined {
  return findIn(text, bodyOf(text, scalar)).find((found) => isUnfilled(found.text, scalar, path));
}

const isUnfilledValue: Judge = (placeholder, scalar, path) => {
  if (K3S_VARIABLE.test(placeholder)) return true;
  const isProse = /\s/.test(String(scalar.value).replace(PLACEHOLDER, ""));
  if (isProse || isBlock(scalar) || path.some((key) => EXPANDED_AT_RUN_TIME.test(String(key)))) return false;
  if (placeholder.startsWith("%")) return scalar.value === placeholder;
  if (scalar.value === placeholder && TEMPLATE_VARIABLE.test(placeholder))
    return !path.some((key) => HAS_OWN_VARIABLES.test(String(key)));
  return SHELL_VARIABLE.test(placeholder) || (scalar.type === Scalar.PLAIN && FOREIGN_VARIABLE.test(placeholder));
};

const isUnfilledInChart: Judge = (placeholder, scalar, path) => {
  const [section, field] = path;
  if (section === "status" || field === "annotations" || field === "managedFields") return false;
  if (field === "chart") return placeholder !== API_VARIABLE;
  if (field === "set" && FOREIGN_VARIABLE.test(placeholder) && scalar.value === placeholder) return true;
  return field === "set" || field === "values" ? isUnfilledValue(placeholder, scalar, path.slice(2)) : true;
};

const isUnfilledElsewhere: Judge = (placeholder, _, path) => {
  if (path.includes("annotations")) return false;
  const place = path.join(".");
  const isContainerImage = /^spec\.(?:template\.spec\.)?(?:initC|c)ontainers\.\d+\.image$/.test(place);
  return K3S_VARIABLE.test(placeholder) || /^metadata\.name(?:space)?$/.test(place) || isContainerImage;
};

/** The same text, with a plain word for each placeholder and a blank for each line that is only a directive. */
function neutralized(text: string): string {
  const blanked = text.replace(/^[ \t]*\{[{%][^\n]*[}%]\}[ \t]*$/gm, (line) => " ".repeat(line.length));
  return blanked.replace(PLACEHOLDER, (match) => "x".repeat(match.length));
}

/** For a text that does not parse: the placeholders to blame, and how it reads without them. */
function breakingPlaceholders({ text, problem }: ParsedYaml): { found: Found[]; rest: ParsedYaml } | undefined {
  const neutral = neutralized(text);
  if (!problem || neutral === text) return undefined;
  const rest = parseYaml(neutral);
  if (rest.problem && rest.problem.line <= problem.line) return undefined;

  const isSheltered = new Uint8Array(text.length);
  for (const [scalar] of rest.documents.flatMap(({ document }) => [...scalarsOf(document.contents)])) {
    if (scalar.type !== Scalar.PLAIN) isSheltered.fill(1, scalar.range?.[0], scalar.range?.[1]);
  }
  const all = findIn(text);
  const startsValue = ({ from }: Found): boolean => {
    const before =
      text
        .slice(Math.max(0, from - 200), from)
        .split("\n")
        .at(-1) ?? "";
    return !before.includes("#") && /(?:^|[:-] |[[,])$/.test(before.replace(/ +$/, " ").replace(/^ $/, ""));
  };
  // Where the rest does not parse either, only the first can be told from the inside of a block.
  const isRead = ({ from }: Found): boolean => !rest.problem || from >= problem.offset - problem.column + 1;
  const bare = all.filter((one) => one.text[0] !== "$" && !isSheltered[one.from] && isRead(one) && startsValue(one));
  const nearby = all.find(({ to }) => to > problem.offset - problem.column) ?? all.at(-1);
  const found = bare.length > 0 ? bare.slice(0, rest.problem ? 1 : undefined) : nearby ? [nearby] : [];
  return found.length > 0 ? { found, rest } : undefined;
}

function unfilledInValues(content: string): Found[] {
  if (findIn(content).length === 0) return [];
  const parsed = parseYaml(content);
  if (parsed.problem) return breakingPlaceholders(parsed)?.found ?? [];
  return parsed.documents
    .flatMap(({ document }) => [...scalarsOf(document.contents)])
    .flatMap(([scalar, path]) => firstUnfilled(parsed.text, scalar, path, isUnfilledValue) ?? []);
}

function remarkOf({ text, from, to }: Found, valueFrom = from): PlaceholderRemark {
  // Anything but a bare name may hold a default password.
  const name = /^(?:[$%]\{\w+\}%?|\{\{-? ?[\w.]+ ?-?\}\})$/.test(text) ? text : "This placeholder";
  let suggestion = "Render the template first, or write the value in.";
  if (text === API_VARIABLE) suggestion = "It works only in a HelmChart's spec.chart. Write the address in.";
  else if (text.startsWith("%")) suggestion = "k3s fills these in only in its packaged files. Write the value in.";
  return {
    from,
    to,
    valueFrom,
    code: "placeholder-left",
    message: `${name} is left in, and nothing will fill it.`,
    suggestion,
  };
}

/** Placeholders that nothing will fill in: one for each value at most. */
export function placeholdersOf(text: string, entry: Entry): PlaceholderRemark[] {
  const isChart = asHelmEntry(entry) !== undefined;
  return [...scalarsOf(entry.document.getIn(entry.path, true))].flatMap(([scalar, path]) => {
    const valueFrom = scalar.range?.[0];
    if (!isChart || path.join(".") !== "spec.valuesContent") {
      const found = firstUnfilled(text, scalar, path, isChart ? isUnfilledInChart : isUnfilledElsewhere);
      return found ? [remarkOf(found, valueFrom)] : [];
    }
    const content = String(scalar.value);
    return unfilledInValues(content).map((found) => {
      const { offset } = positionInString(
        text,
        entry.document,
        [...entry.path, ...path],
        positionAt(content, found.from),
      );
      return remarkOf({ text: found.text, from: offset, to: offset + found.text.length }, valueFrom);
    });
  });
}

/** For a text that does not parse because it is an unrendered template: its placeholders. Otherwise none. */
export function templateRemarks(parsed: ParsedYaml): PlacedRemark[] {
  const { found = [], rest } = breakingPlaceholders(parsed) ?? {};
  const others = entriesOf(rest?.documents ?? []).flatMap((entry) => placeholdersOf(parsed.text, entry));
  const lineStartOf = ({ from }: Span): string => String(parsed.text.lastIndexOf("\n", from));
  return uniqueBy([...found.map((one) => remarkOf(one)), ...others], lineStartOf);
}
