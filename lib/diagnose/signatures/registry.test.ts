import { describe, expect, it } from "vitest";
import { SIGNATURES } from "./registry";

describe.each(Object.entries(SIGNATURES))("%s", (_, signatures) => {
  const firstMatch = (text: string) => signatures.find(({ pattern }) => pattern.test(text.replaceAll('\\"', '"')));

  it.each(signatures)("$title: knows its example, and not its near miss", (signature) => {
    expect(firstMatch(signature.example)?.title).toBe(signature.title);
    expect(signature.pattern.test(signature.nearMiss)).toBe(false);
    expect(new URL(signature.source).protocol).toBe("https:");
  });
});
