import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { isUtf8 } from "node:buffer";
import type { ParsedYaml } from "@/lib/yaml/parse";
import type { AtSpan, Problem } from "./problem";

/** kubectl converts a file before it reads it, but a server hands the bytes to Go's reader as they are. */
export function encodingProblem(
  bytes: Uint8Array,
  parsed: ParsedYaml,
  isOnServer: boolean,
): Problem<AtSpan> | undefined {
  const isUtf16 = getBOMEncoding(bytes) === "utf-16le";
  const from = isUtf16 ? 0 : firstStrayByte(bytes, parsed);
  if (from === -1) return undefined;
  const cause = isUtf16 ? "This file is UTF-16" : "This character is not UTF-8";
  return {
    from,
    to: isUtf16 ? from : from + 1,
    severity: isOnServer ? "error" : "warning",
    code: "manifest-unparsable",
    message: `${cause}. kubectl reads the file, but a server refuses it in its manifests folder.`,
    suggestion: "Save the file as UTF-8.",
  };
}

function firstStrayByte(bytes: Uint8Array, { text, documents }: ParsedYaml): number {
  // A server reads JSON by other rules, and passes over the comments above the first `---`.
  if (getBOMEncoding(bytes) === "utf-16be" || /^\s*\{/.test(text)) return -1;
  const first = documents[0]?.document;
  const offset = text.indexOf("\uFFFD", first?.directives.docStart ? first.range[0] : 0);
  return offset === -1 || isUtf8(bytes) ? -1 : offset;
}
