import { describe, expect, it } from "vitest";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { Header } from "tar/header";
import { readTarGz, writeTarGz } from "./tar";

const read = (bytes: Buffer, limit = 2 ** 20) => readTarGz(bytes, limit, "It");
const packed = (path: string, size = 2000): Buffer => writeTarGz(new Map([[path, Buffer.alloc(size, "a")]]));

function entry(fields: ConstructorParameters<typeof Header>[0] & object, body = ""): Buffer {
  const blocks = Buffer.alloc(body ? 1024 : 512);
  new Header({ size: body.length, mtime: new Date(0), ...fields }).encode(blocks);
  if (body) blocks.write(body, 512);
  return blocks;
}

describe("tar", () => {
  it("reads back what it wrote, long and foreign names included", () => {
    const path = fc
      .array(fc.stringMatching(/^[a-zé字 _-]{1,120}$/, { size: "large" }), { minLength: 1, maxLength: 4 })
      .map((parts) => parts.join("/"));
    const files = fc.array(
      fc.tuple(
        path,
        fc.uint8Array({ maxLength: 1100, size: "max" }).map((bytes) => Buffer.from(bytes)),
      ),
      { maxLength: 3 },
    );
    fc.assert(
      fc.property(files, (entries) => void expect(read(writeTarGz(new Map(entries)))).toEqual(new Map(entries))),
      { seed: 7, numRuns: 50 },
    );
  });

  it("reads GNU long names, and keeps only regular files", () => {
    const long = `./${"a".repeat(200)}`;
    const tar = Buffer.concat([
      entry({ path: "././@LongLink", type: "NextFileHasLongPath" }, `${long}\0`),
      entry({ path: "short", type: "File" }, "text"),
      entry({ path: "link", type: "SymbolicLink", linkpath: "short" }),
      entry({ path: "folder/", type: "Directory" }),
    ]);
    expect([...read(gzipSync(tar)).keys()]).toEqual([long.slice(2)]);
  });

  it.each<readonly [string, Buffer, string]>([
    ["plain text", Buffer.from("name: web"), "not a gzip archive"],
    ["gzipped text", gzipSync("a".repeat(600)), "gzip, but not a tar archive"],
    ["a cut-off gzip stream", packed("a").subarray(0, 40), "truncated"],
    ["a cut-off tar in a whole gzip stream", gzipSync(gunzipSync(packed("a")).subarray(0, 1024)), "truncated"],
    ["too much", packed("a", 2 ** 21), "more than the limit of 1 MiB"],
    ...["../a", "a/../../b", "/etc/a", "C:\\a", "..\\a", `${"a".repeat(200)}/../../b`].map(
      (path) => [`the path ${path.slice(-12)}`, packed(path), "leaves the archive"] as const,
    ),
  ])("refuses %s", (_, bytes, message) => {
    expect(() => read(bytes)).toThrow(message);
  });
});
