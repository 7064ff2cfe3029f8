/** The text of a file as people save it: UTF-8 or UTF-16 (PowerShell), with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

export function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/**
 * Drops a byte order mark and makes every line end in a line feed. Line numbers stay the same. The server cuts a file
 * at each `---` that follows something, so a mark is as harmless after one of those as at the start.
 */
export function normalizeText(text: string): string {
  const plain = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return plain.includes("\uFEFF") ? plain.replace(/(\n---(?:[ \t][^\n]*)?\n)\uFEFF/g, "$1") : plain;
}
