/** Parses Go templates as far as following values through them takes. The text between actions is dropped. */

export type Operand =
  | { type: "literal"; text: string }
  /** A function; also a number, `true` or `nil`. */
  | { type: "word"; name: string }
  /** `base` is `.`, a variable, or what stands in brackets. */
  | { type: "fields"; base: string | Pipeline; fields: string[] };

export interface Pipeline {
  variables: string[];
  /** `=` rather than `:=`. */
  isAssignment: boolean;
  commands: Operand[][];
}

export type Statement =
  | { type: "print"; pipeline: Pipeline }
  | { type: "if" | "with" | "range"; pipeline: Pipeline; body: Statement[]; otherwise: Statement[] }
  /** A mask stands here, and may have replaced an action. */
  | { type: "masked" };

export interface Template {
  body: Statement[];
  defines: [name: string, body: Statement[]][];
}

export const TEMPLATE_MASK = "********";
const COMMENT = /-?\s*\/\*[\s\S]*?\*\/\s*-?\}\}/y;
const TOKEN =
  /\s*(-?\}\}|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)+'|:=|[=,|(]|[)$.][\p{L}\d_.*]*|[\p{L}_][\p{L}\d_]*|[\d+*-][\w.+*-]*)/uy;

/** Each action's tokens, last first so that they can be popped. */
function* actionsOf(text: string): Generator<string[], undefined> {
  for (let at = 0; ;) {
    const start = text.indexOf("{{", at);
    if (text.slice(at, start === -1 ? undefined : start).includes(TEMPLATE_MASK)) yield [TEMPLATE_MASK];
    if (start === -1) return;
    COMMENT.lastIndex = start + 2;
    if (COMMENT.test(text)) {
      at = COMMENT.lastIndex;
      continue;
    }
    const action = tokensAt(text, start);
    const lineEnd = action ? 0 : text.indexOf("\n", start) + 1 || text.length;
    // A mask can have taken a closing quote with it.
    if (!action && !text.slice(start, lineEnd).includes(TEMPLATE_MASK)) fail();
    if (!action || action.tokens.some((token) => token.startsWith("*"))) yield [TEMPLATE_MASK];
    if (action) yield action.tokens.reverse();
    at = action?.end ?? lineEnd;
  }
}

function tokensAt(text: string, start: number): { tokens: string[]; end: number } | undefined {
  const tokens: string[] = [];
  TOKEN.lastIndex = start + (/^-\s/.test(text.slice(start + 2, start + 4)) ? 3 : 2);
  for (let token = TOKEN.exec(text)?.[1]; token; token = TOKEN.exec(text)?.[1]) {
    if (token === "}}" || token === "-}}") return { tokens, end: TOKEN.lastIndex };
    tokens.push(token);
  }
  return undefined;
}

function fail(): never {
  throw new SyntaxError("Not a Go template.");
}

function unquote(token: string): string {
  return token[0] === "`" ? token.slice(1, -1) : token.slice(1, -1).replace(/\\(["\\])/g, "$1");
}

function operandOf(token: string, tokens: string[]): Operand {
  if (/^["`]/.test(token)) return { type: "literal", text: unquote(token) };
  if (token === "(") {
    const base = pipelineOf(tokens);
    return { type: "fields", base, fields: (tokens.pop() ?? fail()).split(".").slice(1) };
  }
  if (!/^(?:\$|\.(?!\d))/.test(token)) return { type: "word", name: token };
  const parts = token.split(".");
  return { type: "fields", base: parts.shift() || ".", fields: parts.filter(Boolean) };
}

function pipelineOf(tokens: string[]): Pipeline {
  const variables: string[] = [];
  let sign: string | undefined = ",";
  while (sign === "," && tokens.at(-1)?.startsWith("$") && /^(?::?=|,)$/.test(tokens.at(-2) ?? "")) {
    variables.push(tokens.pop() ?? "");
    sign = tokens.pop();
  }
  const commands: Operand[][] = [[]];
  while (tokens.length > 0 && !tokens.at(-1)?.startsWith(")")) {
    const token = tokens.pop() ?? "";
    if (token === "|") commands.push([]);
    else commands.at(-1)?.push(operandOf(token, tokens));
  }
  return { variables, isAssignment: sign === "=", commands };
}

/** Undefined if the text is no template. */
export function parseTemplate(text: string): Template | undefined {
  const actions = actionsOf(text);
  const defines: Template["defines"] = [];

  /** Reads up to an `end`, an `else` or the end of the text, and gives that action too. */
  const list = (): [Statement[], string[] | undefined] => {
    const statements: Statement[] = [];
    for (let tokens = actions.next().value; tokens; tokens = actions.next().value) {
      if (tokens.at(-1) === "end" || tokens.at(-1) === "else") return [statements, tokens];
      statements.push(...statementsOf(tokens));
    }
    return [statements, undefined];
  };
  const untilEnd = (): Statement[] => {
    const [body, end] = list();
    return end?.[0] === "end" ? body : fail();
  };
  const statementsOf = (tokens: string[]): Statement[] => {
    const keyword = tokens.at(-1);
    if (keyword === TEMPLATE_MASK) return [{ type: "masked" }];
    if (keyword === "if" || keyword === "with" || keyword === "range") {
      const pipeline = pipelineOf(tokens.slice(0, -1));
      const [body, next = fail()] = list();
      const otherwise = next.pop() === "end" ? [] : next.length > 0 ? statementsOf(next) : untilEnd();
      return [{ type: keyword, pipeline, body, otherwise }];
    }
    if (keyword !== "define" && keyword !== "block" && keyword !== "template")
      return [{ type: "print", pipeline: pipelineOf(tokens) }];
    const name = tokens.at(-2) ?? fail();
    if (keyword !== "template") defines.push([unquote(name), untilEnd()]);
    return keyword === "define" ? [] : statementsOf([")", ...tokens.slice(0, -2), "(", name, "include"]);
  };

  try {
    const [body, stray] = list();
    return stray ? undefined : { body, defines };
  } catch (error) {
    // The second is nesting too deep for the stack.
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}
