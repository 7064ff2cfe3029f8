import { CST, type Document, visit, type YAMLError } from "yaml";
import { ServerLexer } from "./lexer";

/** Why the reader stops. Its message never quotes the input, which may hold passwords. */
export interface Refusal {
  offset: number;
  message: string;
}

export const TAB_MESSAGE = "A tab is used to indent; YAML allows only spaces";

const MESSAGES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: TAB_MESSAGE,
  BAD_INDENT: "The indentation does not line up, or a bracket is not closed",
  BLOCK_AS_IMPLICIT_KEY: "A value holds a colon and a space, or the next line is indented too far",
  MULTILINE_IMPLICIT_KEY: "A key lacks its colon, or this line is indented wrongly",
  MISSING_CHAR: "A colon, quote, bracket or space is missing",
  BAD_SCALAR_START: "A value starts with a reserved character and needs quotes",
  BAD_DQ_ESCAPE: "A backslash in double quotes is not a known escape; use single quotes",
  BLOCK_IN_FLOW: "A bracket is not closed before the next block",
  UNEXPECTED_TOKEN: "Text stands where YAML expects none; check the indentation and quotes",
};

/** Causes that the faulty line shows better than the parser's error does. */
const LINE_MESSAGES: [RegExp, string][] = [
  [/^\t+ *[\w-]/, TAB_MESSAGE],
  [/^ *```/, "A Markdown code fence was copied along; remove the lines of backticks"],
  [/^[ \t]*\/[/*]/, "JSON has no comments, and a YAML comment starts with #"],
  [/^ *(?:[\w.-]+:|-)?\u00a0/, "A no-break space stands where a plain space belongs"],
];

/** The parser's first error, in plain words and at its cause. */
export function parseErrorOf(document: Document.Parsed, text: string): Refusal | undefined {
  // Go accepts a comment that follows a quote or bracket with no space.
  const error = document.errors.find(({ message }) => !message.startsWith("Comments must be separated"));
  if (!error) return undefined;
  const [offset] = error.pos;
  const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const earlier = strayStarBefore(document, offset) ?? unclosedAt(document, text, error, lineStart);
  if (earlier) return earlier;
  const line = text.slice(lineStart, lineStart + 200);
  const message = LINE_MESSAGES.find(([pattern]) => pattern.test(line))?.[1] ?? MESSAGES[error.code];
  return { offset, message: message ?? "This is not valid YAML" };
}

/** A wildcard with no quotes reads as an alias, and the parser fails only on the lines below it. */
function strayStarBefore(document: Document.Parsed, offset: number): Refusal | undefined {
  let fault: Refusal | undefined;
  visit(document, {
    Alias(_, { source, range }) {
      const from = range?.[0] ?? Infinity;
      if (from > offset || /^[\w-]/.test(source)) return undefined;
      fault = {
        offset: from,
        message: 'A * with no quotes starts an alias; put the key or value in quotes, as in "*"',
      };
      return visit.BREAK;
    },
  });
  return fault;
}

/** An open quote or bracket swallows the lines after it, so the parser fails far from the cause. */
function unclosedAt(document: Document.Parsed, text: string, error: YAMLError, lineStart: number): Refusal | undefined {
  const [offset] = error.pos;
  const open: number[] = [];
  let [to] = document.range;
  for (const lexeme of new ServerLexer().lex(text.slice(to))) {
    if (lexeme === CST.DOCUMENT || lexeme === CST.SCALAR) continue;
    const from = to;
    to += lexeme.length;
    if (lexeme === CST.FLOW_END || (from > offset && (open[0] ?? from) > offset)) break;
    if (lexeme === "[" || lexeme === "{") open.push(from);
    else if (lexeme === "]" || lexeme === "}") {
      if (text[open.at(-1) ?? -1] !== (lexeme === "]" ? "[" : "{")) break;
      open.pop();
    } else if (to <= offset && /^["']/.test(lexeme)) {
      // It runs to the end of the text, or to the quote that was meant to open a later value.
      const isOpen = /^Missing closing .quote/.test(error.message)
        ? to === offset
        : from < lineStart && to > lineStart && /^[^\s,\]}]/.test(text.charAt(to));
      if (isOpen) return { offset: from, message: "A quote is never closed" };
    }
  }
  // The outermost brace of JSON is left open by any slip inside, so it says nothing.
  const bracket = open.findLast((at) => at <= offset && at !== document.contents?.range[0]);
  return bracket === undefined ? undefined : { offset: bracket, message: "A bracket is never closed" };
}
