import { isSecretSetting } from "./keys";
import { MASK } from "./text";

/** A key at the start of a line or of a flow entry, and the start of its value. */
const PAIR = /(?<=^[ #-]{0,200}|[{[,] {0,20})["']?([^\s"':{,#]{1,200})["']? *:(?!\/\/) *(?=([^\s,}][^,}]{0,200}))/g;
/** An address has lost its login by now. */
const PUBLIC_KEY = /^(apiVersion|kind|chart|repo|endpoints?|timeout|driver|role)$/;
/** A map, whose own keys come next; the head of a block; a comment; a placeholder. */
const NO_VALUE = /^(?:[|>][-+\d]*$|[{#]|\[ *\{|["']?(?:[$%]\{|\{\{))/;

/**
 * Masks a faulty line of YAML that `maskText` has been over. Its key may be misspelt and its file may not parse, so it
 * is cut at the first value that is not plainly harmless.
 */
export function maskSourceLine(line: string): string {
  for (const { 0: prefix, 1: key = "", 2: rest = "", index } of line.matchAll(PAIR)) {
    const value = rest.replace(/ #.*/, "").trim();
    if (PUBLIC_KEY.test(key) || NO_VALUE.test(value)) continue;
    if (isSecretSetting(key, value.replace(/^["']|["']$/g, ""))) return line.slice(0, index + prefix.length) + MASK;
  }
  return line;
}
