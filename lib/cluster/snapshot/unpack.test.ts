import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { Header } from "tar/header";
import { afterAll, expect, it } from "vitest";
import { filesFrom, zipOf } from "@/fixtures/bundles";
import { writeTarGz } from "@/lib/helm/tar";
import { SNAPSHOT_LIMITS } from "./layout";
import { SnapshotSource } from "./source";
import { bytesOf, entryOf, type Tree, Unpacker } from "./unpack";

const folder = mkdtempSync(join(tmpdir(), "refloat-unpack-"));
afterAll(() => rmSync(folder, { recursive: true }));

const one = (content: string | Buffer) => filesFrom([["a", content]]);
const tar = gunzipSync(writeTarGz(one("a".repeat(2000))));

/** Only a header, which is all that a refusal may read. */
function tarStating(size: number): Buffer {
  const header = Buffer.alloc(512);
  new Header({ path: "a", type: "File", size, mtime: new Date(0) }).encode(header);
  return gzipSync(header);
}

function zipStating(size: number, content: string | Buffer = "a".repeat(2000)): Buffer {
  const zip = zipOf(one(content));
  zip.writeUInt32LE(size, zip.lastIndexOf("PK\x01\x02") + 24);
  return zip;
}

const { unpackedBytes } = SNAPSHOT_LIMITS;

it.each<[string, Buffer, string]>([
  ["a tar that states too much", tarStating(unpackedBytes + 1), "more than the limit of 1024 MiB"],
  ["a zip that states too much", zipStating(unpackedBytes + 1), "more than the limit of 1024 MiB"],
  ["a zip that states too little", zipStating(10), "truncated or damaged"],
  ["two that are too much together", zipStating(2 ** 27, zipStating(unpackedBytes - 2 ** 26)), "more than the limit"],
  ["a path that leaves an inner archive", zipOf(one(writeTarGz(filesFrom([["../a", "a"]])))), "leaves the archive"],
  ["endless nesting", zipOf(one(gzipSync(zipOf(one(zipOf(one("a"))))))), "nested deeper than the limit of 3"],
  ["a cut-off zip", zipOf(one("a".repeat(2000))).subarray(0, 60), "truncated or damaged"],
  ["a tar cut off in a file", tar.subarray(0, 1024), "truncated or damaged"],
  ["a tar cut off in a header", Buffer.concat([tar.subarray(0, 2560), tar.subarray(0, 100)]), "truncated or damaged"],
  ["a gzip that lacks only its checksum", gzipSync(tar).subarray(0, -6), "truncated or damaged"],
])("refuses %s", (name, bytes, message) => {
  writeFileSync(join(folder, name), bytes);
  expect(() => SnapshotSource.open(join(folder, name))).toThrow(message);
});

it("gives back what did not fit in memory", () => {
  const files = filesFrom(["a", "b", "c"].map((name) => [name, Buffer.alloc(25 * 2 ** 20, `${name}123456`)]));
  const unpacker = new Unpacker();
  const tree = unpacker.unpack(entryOf("big", writeTarGz(files))) as Tree;
  expect([...files].map(([name, bytes]) => bytesOf(tree.get(name)).equals(bytes))).toEqual([true, true, true]);
  unpacker.close();
  expect(() => bytesOf(tree.get("c"))).toThrow("closed");
});
