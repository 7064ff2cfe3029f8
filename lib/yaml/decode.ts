import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** The text of a file: UTF-8, or the UTF-16 that its byte order mark names, as PowerShell writes it. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/**
 * Drops a byte order mark and makes every line end in a line feed. Line numbers stay the same. The server cuts a file
 * at each `---` that follows something, so a mark is as harmless after one of those as at the start.
 */
export function normalizeText(text: string): string {
  const plain = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return plain.includes("\uFEFF") ? plain.replace(/(\n---(?:[ \t][^\n]*)?\n)\uFEFF/g, "$1") : plain;
}
