import fc from "fast-check";
import { expect, it } from "vitest";
import { logEndOf, logStartOf } from "./lines";

it("keeps the last whole lines of a log, however it arrives", async () => {
  const line = fc.stringMatching(/^[a-zé ]{1,12}$/);
  const property = fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 50 }), async (lines, chunkSize) => {
    const bytes = Buffer.from(lines.map((one) => `${one}\n`).join(""));
    const chunks = [];
    for (let at = 0; at < bytes.length; at += chunkSize) chunks.push(bytes.subarray(at, at + chunkSize));
    const read: string[] = [];
    for await (const batch of logEndOf(chunks, 40)) read.push(...batch);
    if (bytes.length <= 40) return void expect(read).toEqual(lines);
    const [note, ...kept] = read;
    expect(note).toContain("only the last");
    expect(kept).toEqual(lines.slice(-kept.length));
    expect(Buffer.byteLength(kept.join("\n"))).toBeLessThan(40);
  });
  await fc.assert(property, { seed: 1 });
});

async function linesOf(batches: AsyncIterable<string[]>) {
  const lines = [];
  for await (const batch of batches) lines.push(...batch);
  return lines;
}

it.each([
  ["a\nb\n", ["a", "b"]],
  ["a\nb", ["a", "b"]],
  ["a\nb\nc", [expect.stringContaining("only the last 2 lines"), "b", "c"]],
  ["\n\n\n\nError\n", [expect.stringContaining("only the last 2 lines"), "", "Error"]],
])("keeps only so many lines of %j", async (log, lines) => {
  expect(await linesOf(logEndOf([Buffer.from(log)], 100, 2))).toEqual(lines);
});

it("follows only so many lines, and says so", async () => {
  const chunks = ["a\n", "b\nc\n", "d\n"].map((text) => Buffer.from(text));
  expect(await linesOf(logStartOf(chunks, 2))).toEqual(["a", "b", expect.stringContaining("only the first 2 lines")]);
});
