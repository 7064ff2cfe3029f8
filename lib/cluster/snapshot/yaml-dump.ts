import { Failure } from "@/lib/kube/failure";
import { isMap } from "@/lib/kube/json";
import { formatBytes } from "@/lib/kube/text";
import { normalizeText } from "@/lib/yaml/decode";
import { positionAt, YAML_LIMITS } from "@/lib/yaml/parse";
import { readYaml } from "@/lib/yaml/values";
import { SNAPSHOT_LIMITS } from "./layout";

/** Reads a large dump in pieces, since a YAML parser takes up to fifty times the memory of what it is given. */

const PIECE_LENGTH = 2 ** 18;

/** Part of a text, and the offset at which it starts. */
type Piece = [text: string, offset: number];

/** Cuts only before `boundary`, which starts a line, and no more often than it must. */
function* piecesOf([text, offset]: Piece, boundary: string): Generator<Piece> {
  for (let from = 0; from < text.length;) {
    const next = text.indexOf(`\n${boundary}`, from + PIECE_LENGTH);
    const end = next < 0 ? text.length : next + 1;
    // A long part is to stand alone, so that it can be cut further.
    const last = end - from > 2 * PIECE_LENGTH ? text.lastIndexOf(`\n${boundary}`, from + PIECE_LENGTH) + 1 : 0;
    const to = last > from ? last : end;
    yield [text.slice(from, to), offset + from];
    from = to;
  }
}

export function* yamlValuesOf(dump: string, name: string): Generator<unknown> {
  if (dump.length > SNAPSHOT_LIMITS.yamlBytes) {
    throw new Failure(
      "invalid",
      `${name} is over the limit of ${formatBytes(SNAPSHOT_LIMITS.yamlBytes)} for YAML. Save it with -o json.`,
    );
  }
  const whole = normalizeText(dump);
  const read = ([text, offset]: Piece): unknown[] => {
    const { values, problem } = readYaml(text);
    // The copy is made of flat strings, which do not keep the parser's scraps alive.
    if (!problem) return structuredClone(values.filter((value) => value !== null));
    const line = positionAt(whole, offset).line + problem.line - 1;
    throw new Failure(
      "invalid",
      text.length > YAML_LIMITS.length
        ? `${name} holds, near line ${line}, an object over the limit of ${formatBytes(YAML_LIMITS.length)}.`
        : `${name} is not valid YAML at line ${line}: ${problem.message}.`,
    );
  };

  function* readLong([text, offset]: Piece): Generator<unknown> {
    const [opening, indent = ""] = /^items: *\n(?=( *)- )|(?<![^])(?:---\n)?(?=- )/m.exec(text) ?? [];
    if (opening === undefined) return yield* read([text, offset]);
    const from = text.indexOf(opening) + opening.length;
    const length = text.slice(from).search(/^[^\s#-]/m);
    const to = length < 0 ? text.length : from + length;
    // The fields around the items say what kind they are.
    const [list] = read([text.slice(0, from) + text.slice(to), offset]);
    for (const piece of piecesOf([text.slice(from, to), offset + from], `${indent}- `))
      for (const items of read(piece)) yield isMap(list) ? { ...list, items } : items;
  }

  // Appended kubectl runs have no separator, and the last list would win in silence.
  const starts = /^---/m.test(whole)
    ? []
    : [...whole.matchAll(/\napiVersion: v1\nitems:/g)].map(({ index }) => index + 1);
  for (const [i, start] of [0, ...starts].entries()) {
    for (const piece of piecesOf([whole.slice(start, starts[i]), start], "---"))
      yield* piece[0].length > 2 * PIECE_LENGTH ? readLong(piece) : read(piece);
  }
}
