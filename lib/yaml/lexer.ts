import { Lexer } from "yaml";

/** What the library keeps private. The tests fail if an upgrade renames any of it. */
interface OpenLexer extends Pick<Lexer, "lex"> {
  /** How far a line must be indented to continue a value. The next key or dash sets it anew. */
  indentNext: number;
  parseFlowCollection(): Generator<string, string>;
  parseQuotedScalar(): Generator<string, string>;
}

/** Like Go's reader, and unlike the standard, lets a line inside brackets or quotes have any indentation. */
export class ServerLexer extends (Lexer as unknown as new () => OpenLexer) {
  override parseFlowCollection(): Generator<string, string> {
    this.indentNext = 0;
    return super.parseFlowCollection();
  }

  override parseQuotedScalar(): Generator<string, string> {
    this.indentNext = 0;
    return super.parseQuotedScalar();
  }
}
