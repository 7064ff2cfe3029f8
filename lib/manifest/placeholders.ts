import { isMap, isScalar, isSeq, Scalar } from "yaml";
import { once, uniqueBy } from "@/lib/kube/collections";
import type { Path } from "@/lib/kube/json";
import { positionInString, type Span } from "@/lib/yaml/locate";
import { parseYaml, positionAt, type ParsedYaml } from "@/lib/yaml/parse";
import { asHelmEntry, entriesOf, type Entry, textAt } from "./objects";
import {
  API_VARIABLE,
  environmentOf,
  FOREIGN_VARIABLE,
  isShellVariable,
  isUnfilledValue,
  K3S_VARIABLE,
  type Leaf,
  type Placeholder,
  placeholdersIn,
  replacePlaceholders,
} from "./placeholder-forms";
import { type AtSpan, placeSyntaxProblem, type Problem, type Unplaced } from "./problem";

export interface PlaceholderProblem extends Problem<AtSpan> {
  /** The start of the value that holds it. Other faults in that value are its symptoms. */
  valueFrom: number;
}

type Judge = (placeholder: string, leaf: Leaf) => boolean;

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

function leafOf(scalar: Scalar, path: Path): Leaf {
  const style = isBlock(scalar) ? "block" : scalar.type === Scalar.PLAIN ? "plain" : undefined;
  return { path, value: scalar.value, style };
}

function scalarsIn({ documents }: ParsedYaml): [Scalar, Path][] {
  return documents.flatMap(({ document }) => [...scalarsOf(document.contents)]);
}

function firstUnfilled(text: string, scalar: Scalar, path: Path, isUnfilled: Judge): Placeholder | undefined {
  return placeholdersIn(text, bodyOf(text, scalar)).find((found) => isUnfilled(found.text, leafOf(scalar, path)));
}

function chartJudge(inValues: Judge): Judge {
  return (placeholder, leaf) => {
    const [section, field, ...path] = leaf.path;
    if (section === "status" || field === "annotations" || field === "managedFields") return false;
    if (field === "chart") return placeholder !== API_VARIABLE;
    if (field === "set" && FOREIGN_VARIABLE.test(placeholder) && leaf.value === placeholder) return true;
    return field === "set" || field === "values" ? inValues(placeholder, { ...leaf, path }) : true;
  };
}

const isUnfilledElsewhere: Judge = (placeholder, { path }) => {
  if (path.includes("annotations")) return false;
  const place = path.join(".");
  const isContainerImage = /^spec\.(?:template\.spec\.)?(?:initC|c)ontainers\.\d+\.image$/.test(place);
  return K3S_VARIABLE.test(placeholder) || /^metadata\.name(?:space)?$/.test(place) || isContainerImage;
};

/** The same text, with a plain word for each placeholder and a blank for each line that is only a directive. */
function neutralized(text: string): string {
  const blanked = text.replace(/^[ \t]*(?:\{[{%][^\n]*[}%]\}|%\{[~ ][^\n]*\})[ \t]*(?:#.*)?$/gm, (line) =>
    " ".repeat(line.length),
  );
  return replacePlaceholders(blanked, (match) => "x".repeat(match.length));
}

/** For a text that does not parse: the placeholders to blame, and how it reads without them. */
function breakingPlaceholders({ text, problem }: ParsedYaml): { found: Placeholder[]; rest: ParsedYaml } | undefined {
  const neutral = neutralized(text);
  if (!problem || neutral === text) return undefined;
  const rest = parseYaml(neutral);
  if (rest.problem && rest.problem.line <= problem.line) return undefined;

  const isSheltered = new Uint8Array(text.length);
  for (const [scalar] of scalarsIn(rest)) {
    if (scalar.type !== Scalar.PLAIN) isSheltered.fill(1, scalar.range?.[0], scalar.range?.[1]);
  }
  const all = placeholdersIn(text);
  const startsValue = ({ from }: Placeholder): boolean => {
    const before =
      text
        .slice(Math.max(0, from - 200), from)
        .split("\n")
        .at(-1) ?? "";
    return !before.includes("#") && /(?:^|[:-] |[[,])$/.test(before.replace(/ +$/, " ").replace(/^ $/, ""));
  };
  // Where the rest does not parse either, only the first can be told from the inside of a block.
  const isRead = ({ from }: Placeholder): boolean => !rest.problem || from >= problem.offset - problem.column + 1;
  const bare = all.filter(
    (one) => /^[{%@]/.test(one.text) && !isSheltered[one.from] && isRead(one) && startsValue(one),
  );
  const nearby = all.find(({ to }) => to > problem.offset - problem.column) ?? all.at(-1);
  const found = bare.length > 0 ? bare.slice(0, rest.problem ? 1 : undefined) : nearby ? [nearby] : [];
  return found.length > 0 ? { found, rest } : undefined;
}

function unfilledInValues(values: ParsedYaml, isUnfilled: Judge): Placeholder[] {
  if (values.problem) return breakingPlaceholders(values)?.found ?? [];
  return scalarsIn(values).flatMap(([scalar, path]) => firstUnfilled(values.text, scalar, path, isUnfilled) ?? []);
}

export function placeholderProblem(text: string, suggestion = "Render the template first."): Problem<Unplaced> {
  // Anything but a bare name may hold a default password.
  const name = /^(?:[$%]\{\w+\}%?|\{\{-? ?[\w.]+ ?-?\}\}|(%%|@@|__)\w+\1|<[\w-]+>)$/.test(text)
    ? text
    : "This placeholder";
  return { code: "placeholder-left", message: `${name} is left in, and nothing will fill it.`, suggestion };
}

function adviceOn(placeholder: string, isInValues: boolean): string {
  if (placeholder === API_VARIABLE) return "It works only in a HelmChart's spec.chart. Write the address in.";
  if (placeholder.startsWith("%{")) return "k3s fills these in only in its packaged files. Write the value in.";
  if (!isInValues) return "Render the template first, or write the value in.";
  const advice = "Render the template first. A password belongs in a Secret under valuesSecrets, not in this file.";
  if (!isShellVariable(placeholder)) return advice;
  return `${advice} If the application fills this in as it runs, give it the variable in these values.`;
}

function problemOf({ text, from, to }: Placeholder, valueFrom = from, isInValues = false): PlaceholderProblem {
  return { from, to, valueFrom, ...placeholderProblem(text, adviceOn(text, isInValues)) };
}

/** Placeholders that nothing will fill in: one for each value at most. */
export function placeholdersOf(text: string, entry: Entry): PlaceholderProblem[] {
  const scalars = [...scalarsOf(entry.document.getIn(entry.path, true))];
  const inScalar = ([scalar, path]: [Scalar, Path], isUnfilled: Judge): PlaceholderProblem[] => {
    const found = firstUnfilled(text, scalar, path, isUnfilled);
    return found ? [problemOf(found, scalar.range?.[0], isInValues(path))] : [];
  };
  if (!asHelmEntry(entry)) return scalars.flatMap((one) => inScalar(one, isUnfilledElsewhere));

  const content = textAt(entry.value, "spec", "valuesContent");
  const values = once(() => parseYaml(content));
  const environment = once(() =>
    environmentOf(
      [...scalars.filter(([, path]) => isInValues(path)), ...scalarsIn(values())].map((one) => leafOf(...one)),
    ),
  );
  const inValues: Judge = (placeholder, leaf) => isUnfilledValue(placeholder, leaf, (name) => environment()(name));
  return scalars.flatMap(([scalar, path]) => {
    if (path.join(".") !== "spec.valuesContent") return inScalar([scalar, path], chartJudge(inValues));
    const unfilled = placeholdersIn(content).length > 0 ? unfilledInValues(values(), inValues) : [];
    return unfilled.map((found) => {
      const inner = positionAt(content, found.from);
      const { offset } = positionInString(text, entry.document, [...entry.path, ...path], inner);
      return problemOf({ text: found.text, from: offset, to: offset + found.text.length }, scalar.range?.[0], true);
    });
  });
}

function isInValues([section, field]: Path): boolean {
  return section === "spec" && (field === "set" || field === "values");
}

/** For a text that does not parse because it is an unrendered template: its placeholders. Otherwise none. */
export function templateProblems(parsed: ParsedYaml): Problem<AtSpan>[] {
  const { found = [], rest } = breakingPlaceholders(parsed) ?? {};
  const others = entriesOf(rest?.documents ?? []).flatMap((entry) => placeholdersOf(parsed.text, entry));
  const lineStartOf = ({ from }: Span): string => String(parsed.text.lastIndexOf("\n", from));
  return uniqueBy([...found.map((one) => problemOf(one)), ...others], lineStartOf);
}

/** Why a text does not parse, if it does not: its placeholders, or else the parser's problem. */
export function syntaxProblems(parsed: ParsedYaml): Problem<AtSpan>[] {
  if (!parsed.problem) return [];
  const placeholders = templateProblems(parsed);
  return placeholders.length > 0 ? placeholders : [placeSyntaxProblem(parsed.text, parsed.problem)];
}
