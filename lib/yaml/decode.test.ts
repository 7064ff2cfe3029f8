import { expect, test } from "vitest";
import { decodeText, normalizeText } from "./decode";
import { parseYaml } from "./parse";

const TEXT = "a: é ☃\n";

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a mark", Buffer.from(`\uFEFF${TEXT}`)],
  ["UTF-16 LE with a mark", Buffer.from(`\uFEFF${TEXT}`, "utf16le")],
  ["UTF-16 BE with a mark", Buffer.from(`\uFEFF${TEXT}`, "utf16le").swap16()],
])("reads %s", (_, bytes) => expect(decodeText(bytes)).toBe(TEXT));

test("makes every line end in a line feed", () => expect(normalizeText("\uFEFFa\r\nb\rc\n")).toBe("a\nb\nc\n"));

test.each([Buffer.from(TEXT, "utf16le"), Buffer.from(TEXT, "utf16le").swap16()])(
  "names UTF-16 with no mark %#",
  (bytes) => expect(parseYaml(decodeText(bytes)).problem?.message).toContain("UTF-16"),
);
