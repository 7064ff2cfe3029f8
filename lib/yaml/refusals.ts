import { CST, type Parser } from "yaml";
import { type Refusal, TAB_MESSAGE } from "./syntax";

/** Go refuses U+0080 to U+009F too, but a Windows shell can garble a saved dump into those, and it must still open. */
const CONTROL = /[\0-\x08\v\f\x0e-\x1f\x7f]/;
const LEADING_TAB = /^[ -]*\t/m;

const ESCAPE_MESSAGE = "A backslash before a slash is not a known escape; write the slash alone";

/** Finds the first thing that the standard allows and Go's reader refuses. It is shown each lexeme before the parser. */
export class RefusalWatch {
  fault?: Refusal;
  private pending?: Refusal;
  /** A server passes over an empty document, and gives one that starts with a brace to its JSON reader. */
  private content?: "yaml" | "json";
  private previous: CST.TokenType | null = "newline";
  /** Go reads the blanks after a plain value as part of it, by another rule. */
  private followsPlain = false;
  private lineStart = 0;

  constructor(private readonly parser: Parser) {}

  /** False for nearly every text, which then needs no watching. */
  static isNeededFor(text: string): boolean {
    const hasTab = text.includes("\t") && LEADING_TAB.test(text);
    return hasTab || text.includes("\\/") || text.includes("%YAML") || CONTROL.test(text);
  }

  see(lexeme: string): void {
    const isText = this.previous === "scalar";
    const type = isText ? null : CST.tokenType(lexeme);
    if (type === "doc-mode" || type === "flow-error-end") return;
    if (type === "doc-start") this.startDocument();
    else if (type === "space") this.seeSpace(lexeme);
    else if (type === "newline") this.lineStart = this.parser.offset + 1;
    else if (type !== "scalar") {
      if (type !== "comment") this.content ??= type === "flow-map-start" ? "json" : "yaml";
      this.followsPlain = isText && this.parser.stack.at(-1)?.type !== "block-scalar";
      this.seeText(lexeme, type);
    }
    if (this.content === "yaml") this.fault ??= this.pending;
    if (type !== "space" || this.previous !== "newline") this.previous = type;
  }

  private startDocument(): void {
    this.content = this.pending = undefined;
    this.followsPlain = false;
  }

  private seeSpace(space: string): void {
    const tab = space.indexOf("\t");
    const { previous, parser } = this;
    if (tab === -1 || (previous !== "newline" && previous !== "seq-item-ind")) return;
    if (this.followsPlain) {
      if (parser.offset + tab - this.lineStart <= this.blockIndent()) this.note(tab, TAB_MESSAGE);
    } else if (!parser.stack.some((token) => token.type === "flow-collection" && token.end.length === 0)) {
      this.note(tab, previous === "newline" ? TAB_MESSAGE : "A tab follows the dash; YAML allows only spaces there");
    }
  }

  private seeText(text: string, type: CST.TokenType | null): void {
    const control = text.search(CONTROL);
    if (control !== -1) this.note(control, "A control character, which cannot be seen, stands here");
    if (type === "directive-line" && /^%YAML\s+(?!1\.1\b)\d/.test(text))
      this.note(0, "Only YAML 1.1 is read; remove the %YAML line");
    if (this.followsPlain) {
      for (const { 0: start, index } of text.matchAll(/\n *(?=\t)/g))
        if (start.length - 1 <= this.blockIndent()) this.note(index + start.length, TAB_MESSAGE);
    }
    if (type !== "double-quoted-scalar") return;
    for (const { 0: escape, index } of text.matchAll(/\\./gs)) if (escape === "\\/") this.note(index, ESCAPE_MESSAGE);
  }

  private blockIndent(): number {
    return (
      this.parser.stack.findLast((token) => token.type === "block-map" || token.type === "block-seq")?.indent ?? -1
    );
  }

  private note(index: number, message: string): void {
    this.pending ??= { offset: this.parser.offset + index, message };
  }
}
