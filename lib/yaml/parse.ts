import { Composer, type CST, type Document, isAlias, isCollection, Lexer, Parser, visit, type YAMLError } from "yaml";
import { normalizeText } from "./decode";
import { SERVER_YAML } from "./schema";

export const YAML_LIMITS = {
  /** Characters. The API server stores no object over 1.5 MiB, so a file of many objects fits. */
  length: 8 * 2 ** 20,
  depth: 100,
  /** Uses of an anchor, multiplied through nested anchors. */
  aliases: 10_000,
} as const;

/** Lines and columns count from 1. */
export interface Position {
  offset: number;
  line: number;
  column: number;
}

/** Its message never quotes the input, which may hold passwords. */
export interface YamlProblem extends Position {
  message: string;
}

export interface YamlDocument {
  document: Document.Parsed;
  value: unknown;
}

export interface ParsedYaml {
  /** The input without byte order mark and carriage returns. Offsets point into this. */
  text: string;
  /** The documents before the first problem. Empty ones have the value null. */
  documents: YamlDocument[];
  problem?: YamlProblem;
}

interface Fault {
  offset: number;
  message: string;
}

const MESSAGES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "A tab is used to indent; YAML allows only spaces",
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
const LINE_MESSAGES: [RegExp, string | undefined][] = [
  [/^\t+ *[\w-]/, MESSAGES.TAB_AS_INDENT],
  [/^ *```/, "A Markdown code fence was copied along; remove the lines of backticks"],
  [/^[ \t]*\/[/*]/, "JSON has no comments, and a YAML comment starts with #"],
  [/^ *(?:[\w.-]+:|-)?\u00a0/, "A no-break space stands where a plain space belongs"],
];

export function positionAt(text: string, offset: number): Position {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", end + 1)) {
    line++;
    lineStart = end + 1;
  }
  return { offset, line, column: offset - lineStart + 1 };
}

/** Reads YAML (or JSON) as the server does. Never throws. */
export function parseYaml(input: string, maxLength: number = YAML_LIMITS.length): ParsedYaml {
  const documents: YamlDocument[] = [];
  const text = input.length > maxLength ? "" : normalizeText(input);
  const failed = ({ offset, message }: Fault): ParsedYaml => ({
    text,
    documents,
    problem: { ...positionAt(text, Math.min(offset, text.trimEnd().length)), message },
  });
  if (input.length > maxLength)
    return failed({ offset: 0, message: `The text is over the limit of ${maxLength / 2 ** 20} MiB` });

  const limit: { fault?: Fault } = {};
  for (const document of new Composer(SERVER_YAML).compose(tokensOf(text, limit), true, text.length)) {
    const fault = limit.fault ?? syntaxFaultOf(document, text) ?? structureFaultOf(document);
    if (fault) return failed(fault);
    try {
      documents.push({ document, value: document.toJS({ maxAliasCount: YAML_LIMITS.aliases }) });
    } catch (error) {
      const message =
        error instanceof ReferenceError
          ? `Aliases expand past the limit of ${YAML_LIMITS.aliases}`
          : "A merge key (<<) must point to a mapping";
      return failed({ offset: document.range[0], message });
    }
  }
  return { text, documents };
}

/** Stops at the nesting limit, before the recursive stages see the input. */
function* tokensOf(text: string, limit: { fault?: Fault }): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > YAML_LIMITS.depth + 2) {
      limit.fault = {
        offset: parser.offset,
        message: `Nesting is deeper than the limit of ${YAML_LIMITS.depth} levels`,
      };
      break;
    }
  }
  yield* parser.end();
}

function syntaxFaultOf(document: Document.Parsed, text: string): Fault | undefined {
  // Go accepts a comment that follows a quote or bracket with no space.
  const error = document.errors.find(({ message }) => !message.startsWith("Comments must be separated"));
  if (!error) return undefined;
  const [offset] = error.pos;
  if (/^Missing closing .quote/.test(error.message)) {
    return { offset: startOfScalarAt(document, offset), message: "A quote is never closed" };
  }
  const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const line = text.slice(lineStart, lineStart + 200);
  const message = LINE_MESSAGES.find(([pattern]) => pattern.test(line))?.[1] ?? MESSAGES[error.code];
  return { offset, message: message ?? "This is not valid YAML" };
}

/** The parser misses a closing quote only where the text runs out, which can be far from the cause. */
function startOfScalarAt(document: Document.Parsed, end: number): number {
  let start = end;
  visit(document, { Scalar: (_, { range }) => void (range?.[1] === end && (start = Math.min(start, range[0]))) });
  return start;
}

function structureFaultOf(document: Document.Parsed): Fault | undefined {
  let fault: Fault | undefined;
  const anchors = new Map<string, unknown>();
  const stop = (offset: number | undefined, message: string): symbol => {
    fault = { offset: offset ?? 0, message };
    return visit.BREAK;
  };
  visit(document, {
    Pair: (_, { key }) =>
      isCollection(key)
        ? stop(key.range?.[0], "Braces or brackets stand where a key or quoted text belongs")
        : undefined,
    Node(_, node, ancestors) {
      if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
      const target = anchors.get(node.source);
      if (!target) return stop(node.range?.[0], "A value starts with * but names no anchor; quote it");
      return ancestors.some((one) => one === target) ? stop(node.range?.[0], "An alias refers to itself") : undefined;
    },
  });
  return fault;
}
