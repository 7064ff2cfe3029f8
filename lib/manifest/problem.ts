import type { Document } from "yaml";
import type { Path } from "@/lib/kube/json";
import { positionInString, type Span, spanOf } from "@/lib/yaml/locate";
import type { Position, ParseError } from "@/lib/yaml/parse";
import type { Code } from "./code";

/** A fault in a text. It gains a more exact place on its way from a check to the reader. */
export type Problem<Place = AtLine> = Place & {
  code: Code;
  /** Never quotes a value that could be a password. */
  message: string;
  suggestion?: string;
  /** An error, unless it says otherwise. */
  severity?: Severity;
};

type Severity = "error" | "warning" | "info";

export type Unplaced = object;

/** A place in a parsed value, named without knowing the text. */
export interface AtPath {
  path: Path;
  /** What to underline; the value, by default. */
  part?: "key" | "value";
  /** A place inside a string that holds YAML of its own. */
  inner?: Position;
}

/** Offsets into the text as `normalizeText` gives it. */
export type AtSpan = Span;

interface AtLine extends AtSpan {
  line: number;
  column: number;
  severity: Severity;
}

export function placeFault(text: string, document: Document, fault: Problem<AtPath>): Problem<AtSpan> {
  const { path, part = "value", inner, ...remark } = fault;
  if (inner) return { ...remark, from: positionInString(text, document, path, inner).offset, to: text.length };
  const span = spanOf(document, path, part);
  return { ...remark, ...(span.to > span.from ? span : spanOf(document, path, "key")) };
}

export function placeSyntaxProblem(text: string, { offset, message }: ParseError): Problem<AtSpan> {
  return { code: "manifest-unparsable", message: `${message}.`, from: offset, to: text.length };
}

/** Text copied from a web page has these. They often parse, as something else, and cannot be seen. */
const FALSE_SPACE = /^ *(?:[\w.-]+:|-)? ?\u00a0/;

/** In the order of the text, each cut to its first line. */
export function problemsOf(text: string, remarks: readonly Problem<AtSpan>[]): Problem[] {
  let line = 1;
  let lineStart = 0;
  let lineEnd = endOfLine(text, 0);
  return remarks
    .toSorted((a, b) => a.from - b.from)
    .map(({ from, to, severity = "error", code, message, suggestion }) => {
      while (lineEnd < Math.min(from, text.length)) {
        line++;
        lineStart = lineEnd + 1;
        lineEnd = endOfLine(text, lineStart);
      }
      const place = { line, column: from - lineStart + 1, from, to: Math.max(from, Math.min(to, lineEnd)) };
      const hasFalseSpace = to > 0 && FALSE_SPACE.test(text.slice(lineStart, lineStart + 200));
      let advice = hasFalseSpace ? "This line has a no-break space. Type a plain space in its place." : suggestion;
      if (text[lineStart] === "\uFEFF")
        advice = "This line starts with a byte order mark, from joining files. Remove it.";
      return { ...place, severity, code, message, ...(advice && { suggestion: advice }) };
    });
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf("\n", from);
  return end === -1 ? text.length : end;
}

export function hasError(problems: readonly Pick<Problem, "severity">[]): boolean {
  return problems.some(({ severity }) => severity === "error");
}

/** The last key of a path, for the start of a sentence. A key that is not a plain name may be a stray secret. */
export function fieldNameOf(path: Path): string {
  const key = path.findLast((step) => typeof step === "string");
  if (key === undefined) return "The document";
  const isPlain = /^[\w./*\\[\]-]{1,80}(?::\d+)?$/.test(key);
  if (typeof path.at(-1) === "number") return `An item of ${isPlain ? key : "this list"}`;
  return isPlain ? key : "This key";
}
