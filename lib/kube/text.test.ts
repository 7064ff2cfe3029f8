import { describe, expect, it } from "vitest";
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { listOf, plainText, sh, truncateWords } from "./text";

describe("sh", () => {
  it("gives a real shell each value as one word, unchanged", () => {
    const words = [
      ...fc.sample(fc.string(), { seed: 7, numRuns: 200 }),
      "$(echo a)",
      "`echo a`",
      "a\nb",
      "'",
      "*",
      "~",
      "é",
    ];
    const script = words.map((word) => sh`printf '%s\\0' ${word}`).join("\n");
    expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(words);
  });

  it("leaves plain names bare", () => {
    expect(sh`helm rollback ${"my-app"} ${3}`).toBe("helm rollback my-app 3");
  });
});

describe("text for people", () => {
  it("loses escapes and direction marks", () => {
    expect(plainText("\x1b[31ma\x1b]0;title\x07\u202eb\r\tc\n")).toBe("ab\tc\n");
  });

  it.each([
    [1, "a"],
    [2, "a and b"],
    [4, "a, b, c and d"],
    [5, "a, b, c and 2 more"],
  ])("lists %i items", (count, text) => {
    expect(listOf([..."abcde"].slice(0, count))).toBe(text);
  });

  it.each([
    [13, "one two three"],
    [12, "one two…"],
    [8, "one two…"],
    [7, "one…"],
    [2, "…"],
  ])("is cut to %i between words", (length, text) => {
    expect(truncateWords("one two three", length)).toBe(text);
  });
});
