import { DEFAULT_SCHEMA, dump, type EventType, FAILSAFE_SCHEMA, loadAll, type State, Type } from "js-yaml";
import { normalizeText } from "./decode";
import { parseYaml, YAML_LIMITS, type ParseError } from "./parse";
import { RefusalWatch } from "./refusals";
import { resolveScalar } from "./schema";

/**
 * YAML in bulk, as programs write it: rendered manifests and dumps. This keeps no positions or comments, and so takes
 * a tenth of the time and memory of `parseYaml` and `toYaml`.
 */

const MAY_BE_NO_TEXT = /^(?:[-+.\d~]|[nNyYtTfFoO]\w{0,4}$|$)/;

const SERVER_SCALAR_TAG = "!server";
const SERVER_SCALAR = new Type(SERVER_SCALAR_TAG, {
  kind: "scalar",
  resolve: (text: string) => MAY_BE_NO_TEXT.test(text) && typeof resolveScalar(text) !== "string",
  construct: resolveScalar,
});
const READING = FAILSAFE_SCHEMA.extend({ implicit: [SERVER_SCALAR] });
const WRITING = DEFAULT_SCHEMA.extend({ implicit: [SERVER_SCALAR] });
const MAP_AS_KEY = String({});
const COLON = /[ \t]*:/y;

/** The two libraries differ on anchors, merges, tags and keys that are no text. */
function refuseRarities(event: EventType, state: State): void {
  if (event === "open") return;
  const { anchor, tag, result, input, position } = state as State & { anchor: string | null; tag: string | null };
  COLON.lastIndex = position;
  const isOddKey = typeof result === "object" && (COLON.test(input) || Object.hasOwn(result ?? {}, MAP_AS_KEY));
  if (anchor !== null || isOddKey || result === "<<" || (tag !== null && tag !== "?" && tag !== SERVER_SCALAR_TAG))
    throw new SyntaxError("Left to the other parser.");
}

/** Undefined for all but plain YAML. Each value in such a text is also in the result. */
export function readPlainYaml(text: string): unknown[] | undefined {
  if (RefusalWatch.isNeededFor(text) || /^[ -]*\?(?: |$)|^%/m.test(text)) return undefined;
  try {
    const values = loadAll(text, null, { schema: READING, listener: refuseRarities });
    return values.length > 0 ? values.map((value) => value ?? null) : undefined;
  } catch {
    return undefined;
  }
}

/** The value of each document before the first problem, as `parseYaml` gives them. Never throws. */
export function readYaml(
  text: string,
  maxLength: number = YAML_LIMITS.length,
): { values: unknown[]; problem?: ParseError } {
  const values = text.length > maxLength ? undefined : readPlainYaml(normalizeText(text));
  if (values) return { values };
  const { documents, problem } = parseYaml(text, maxLength);
  return { values: documents.map(({ value }) => value), problem };
}

/** Like `toYaml`. */
export function writeYaml(value: unknown): string {
  return dump(value, { schema: WRITING, lineWidth: -1, noRefs: true, quotingType: '"' });
}
