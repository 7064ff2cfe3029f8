import { Composer, type CST, type Document, isAlias, isCollection, Parser, visit } from "yaml";
import { normalizeText } from "./decode";
import { ServerLexer } from "./lexer";
import { RefusalWatch } from "./refusals";
import { SERVER_YAML } from "./schema";
import { type Refusal, parseErrorOf } from "./syntax";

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

export type ParseError = Refusal & Position;

export interface YamlDocument {
  document: Document.Parsed;
  value: unknown;
}

export interface ParsedYaml {
  /** The input without byte order mark and carriage returns. Offsets point into this. */
  text: string;
  /** The documents before the first problem. Empty ones have the value null. */
  documents: YamlDocument[];
  problem?: ParseError;
}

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
  const failed = ({ offset, message }: Refusal): ParsedYaml => ({
    text,
    documents,
    problem: { ...positionAt(text, Math.min(offset, text.trimEnd().length)), message },
  });
  if (input.length > maxLength)
    return failed({ offset: 0, message: `The text is over the limit of ${maxLength / 2 ** 20} MiB` });
  if (text.slice(0, 2).includes("\0"))
    return failed({
      offset: 0,
      message: "The text has zero bytes, as UTF-16 with no byte order mark does; save it as UTF-8",
    });

  const limit: { fault?: Refusal } = {};
  const parser = new Parser();
  const watch = RefusalWatch.isNeededFor(text) ? new RefusalWatch(parser) : undefined;
  for (const document of new Composer(SERVER_YAML).compose(tokensOf(text, parser, limit, watch), true, text.length)) {
    // The watch runs a document ahead.
    const refusal = watch?.fault && watch.fault.offset < document.range[2] ? watch.fault : undefined;
    const fault = limit.fault ?? parseErrorOf(document, text) ?? refusal ?? structureFaultOf(document);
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
  return watch?.fault ? failed(watch.fault) : { text, documents };
}

/** Stops at the nesting limit, before the recursive stages see the input. */
function* tokensOf(
  text: string,
  parser: Parser,
  limit: { fault?: Refusal },
  watch?: RefusalWatch,
): Generator<CST.Token> {
  for (const lexeme of new ServerLexer().lex(text)) {
    watch?.see(lexeme);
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

function structureFaultOf(document: Document.Parsed): Refusal | undefined {
  let fault: Refusal | undefined;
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
