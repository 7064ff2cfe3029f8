import { getIn, isMap, keysOfBoth } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { parseYaml, positionAt, type ParseError } from "@/lib/yaml/parse";

export type ParsedValues = { values: JsonMap; problem?: undefined } | { values?: undefined; problem: ParseError };

/** A snapshot holds this in place of values that do not parse, since those cannot be masked. It does not parse either. */
const WITHHELD = /^@withheld line (\d+) column (\d+): (.*)/;

export function withheldValues({ line, column, message }: ParseError): string {
  return `@withheld line ${line} column ${column}: ${message}`;
}

export function isWithheld(text: string): boolean {
  return WITHHELD.test(text);
}

/** The marker in words, for people. Any other text stays as it is. */
export function describeWithheld(text: string): string {
  return text.replace(WITHHELD, "(not shown, since text that does not parse cannot be masked. Line $1, column $2: $3)");
}

/** Reads a values file as Helm does: each document is a mapping or empty, and later ones win. */
export function parseValues(text: string): ParsedValues {
  const [, line, column, message] = WITHHELD.exec(text) ?? [];
  if (message) return { problem: { offset: 0, line: Number(line), column: Number(column), message } };

  const parsed = parseYaml(text);
  if (parsed.problem) return { problem: parsed.problem };
  let values: JsonMap = {};
  for (const { document, value } of parsed.documents) {
    if (isMap(value)) values = mergeValues(values, value);
    else if (value !== null) {
      const position = positionAt(parsed.text, document.contents?.range[0] ?? 0);
      const found = Array.isArray(value) ? "a list" : "plain text";
      return { problem: { ...position, message: `Values must be a mapping of keys, but this is ${found}` } };
    }
  }
  return { values };
}

/** One values file over another: maps merge; scalars, lists and nulls replace. */
export function mergeValues(lower: JsonMap, higher: JsonMap): JsonMap {
  return Object.fromEntries(
    keysOfBoth(lower, higher).map((key): [string, Json] => {
      const [below, above] = [getIn(lower, [key]), getIn(higher, [key])];
      if (above === undefined) return [key, below ?? null];
      return [key, isMap(below) && isMap(above) ? mergeValues(below, above) : above];
    }),
  );
}

/** The user's values over the chart's defaults. Here, and only here, a null removes a key. */
export function coalesceValues(defaults: JsonMap, user: JsonMap): JsonMap {
  return Object.fromEntries(
    keysOfBoth(defaults, user).flatMap((key): [string, Json][] => {
      const [fallback, given] = [getIn(defaults, [key]), getIn(user, [key])];
      if (given === undefined) return [[key, fallback ?? null]];
      if (given === null && fallback !== undefined) return [];
      return [[key, isMap(fallback) && isMap(given) ? coalesceValues(fallback, given) : given]];
    }),
  );
}
