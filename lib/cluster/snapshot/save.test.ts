import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { SNAPSHOT_LIMITS } from "./layout";
import { saveSnapshot } from "./save";

const root = mkdtempSync(join(tmpdir(), "refloat-save-"));
afterAll(() => rmSync(root, { recursive: true }));

const files: [string, Buffer][] = [
  ["objects.json", randomBytes(100_000)],
  ["logs/a/b/c.log", randomBytes(100_000)],
];
async function* untilFull() {
  yield* files;
  throw Object.assign(new Error("no space left on device"), { code: "ENOSPC", syscall: "write" });
}

describe.each(["site.tar.gz", "site", "new/folders/site.tgz"])("a snapshot saved as %s", (name) => {
  it("leaves nothing on a full disk, and can be tried again", async () => {
    const folder = mkdtempSync(join(root, "full-"));
    await expect(saveSnapshot(untilFull(), join(folder, name))).rejects.toThrow("the disk is full. Nothing was saved.");
    expect(readdirSync(folder)).toEqual([]);
    await saveSnapshot(files, join(folder, name));
    expect(readdirSync(folder)).toEqual([name.split("/")[0]]);
  });

  it.each([{ unpackedBytes: 150_000 }, { files: 1 }])("is not written past the limit %j", async (limit) => {
    const folder = mkdtempSync(join(root, "limit-"));
    const saving = saveSnapshot(files, join(folder, name), { ...SNAPSHOT_LIMITS, ...limit });
    await expect(saving).rejects.toThrow("Refloat could not open it");
    expect(readdirSync(folder)).toEqual([]);
  });
});

it("advises a folder for what is too large only as an archive", async () => {
  const limits = { ...SNAPSHOT_LIMITS, archiveBytes: 150_000 };
  await expect(saveSnapshot(files, join(root, "large.tgz"), limits)).rejects.toMatchObject({
    advice: { cure: expect.stringContaining("as a folder") },
  });
  await saveSnapshot(files, join(root, "large"), limits);
});

it("fills an empty folder, or leaves it empty", async () => {
  const folder = join(root, "empty");
  mkdirSync(folder);
  await expect(saveSnapshot(untilFull(), folder)).rejects.toThrow("full");
  expect(readdirSync(folder)).toEqual([]);
  await saveSnapshot(files, folder);
  expect(readdirSync(folder)).toEqual(["logs", "objects.json"]);
});

it("never writes over something", async () => {
  writeFileSync(join(root, "taken.tgz"), "mine");
  await expect(saveSnapshot(files, join(root, "taken.tgz"))).rejects.toThrow("will not overwrite");
});

it("spares a file that appears meanwhile", async () => {
  const path = join(root, "raced.tgz");
  async function* raced() {
    yield* files;
    writeFileSync(path, "mine");
  }
  await expect(saveSnapshot(raced(), path)).rejects.toThrow("will not overwrite");
  expect(readFileSync(path, "utf8")).toBe("mine");
});
