import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { parseServerAddress } from "./address";
import { backupPathOf, checksumOf, ServerFiles } from "./files";
import { MAX_ENTRIES, MAX_FILE_BYTES } from "./script";

const FOLDER = "/var/lib/rancher/k3s/server/manifests";
let home, root, files;

beforeEach(() => {
  home = fs.mkdtempSync(join(tmpdir(), "refloat-files-"));
  root = join(home, "it's a [root]");
  fs.mkdirSync(join(root, FOLDER), { recursive: true });
  files = new ServerFiles(parseServerAddress(root));
});
afterEach(() => fs.rmSync(home, { recursive: true }));

function put(path, text) {
  fs.mkdirSync(dirname(join(root, path)), { recursive: true });
  fs.writeFileSync(join(root, path), text);
}
const link = (path, target) => fs.symlinkSync(target, join(root, path));
const textAt = (path) => fs.readFileSync(join(root, path), "utf8");
const sum = (text) => checksumOf(Buffer.from(text));
const write = (name, before, after) =>
  files.write({
    folder: FOLDER,
    path: `${FOLDER}/${name}`,
    expected: before === undefined ? undefined : sum(before),
    bytes: after === undefined ? undefined : Buffer.from(after),
  });
async function tree() {
  const entries = (await files.read([FOLDER])).slice(1);
  return Object.fromEntries(
    entries.map((entry) => [entry.path.slice(FOLDER.length + 1), { ...entry, text: entry.bytes?.toString() }]),
  );
}

describe("an address", () => {
  test.each([
    ["local", { form: "local" }],
    ["ssh://server-1", { form: "ssh", host: "server-1", user: undefined, port: undefined }],
    ["ssh://a.b@corp@10.0.0.1:2222/", { form: "ssh", host: "10.0.0.1", user: "a.b@corp", port: 2222 }],
    ["ssh://[::1]:22", { form: "ssh", host: "::1", port: 22 }],
  ])("%s", (text, address) => expect(parseServerAddress(text)).toMatchObject(address));

  test.each([
    "",
    "ssh://",
    "ssh://-v",
    "ssh://-l@a",
    "ssh://a b",
    "ssh://a:0",
    "ssh://a:70000",
    "ssh://a/etc",
    "sftp://a",
  ])("%j is refused", (text) => expect(() => parseServerAddress(text)).toThrow("--server-files"));

  test("names the cure for a bare host, and repeats no password", () => {
    expect(() => parseServerAddress("root@one")).toThrow(
      expect.objectContaining({ advice: { cure: "For a server of that name, write ssh://root@one." } }),
    );
    expect(() => parseServerAddress("ssh://root:hunter2@one")).toThrow("address ssh://root:…@one.");
  });
});

describe("reading", () => {
  test("gives each entry its facts, and contents only to what a server could read", async () => {
    put(`${FOLDER}/sub/A.YML`, "a: 1\r\n");
    put(`${FOLDER}/.hidden.json`, "");
    put(`${FOLDER}/notes.txt`, "private");
    put(`${FOLDER}/big.yaml`, Buffer.alloc(MAX_FILE_BYTES + 1));
    put("/etc/hostname", "one\n");
    execFileSync("mkfifo", [join(root, FOLDER, "pipe.yaml")]);
    fs.chmodSync(join(root, FOLDER, "sub/A.YML"), 0o640);
    fs.utimesSync(join(root, FOLDER, "sub/A.YML"), 1700000000, 1700000000);
    expect(await tree()).toMatchObject({
      sub: { type: "folder" },
      "sub/A.YML": { text: "a: 1\r\n", checksum: sum("a: 1\r\n"), mode: 0o640, uid: process.getuid(), size: 6 },
      ".hidden.json": { text: "" },
      "notes.txt": { type: "file", text: undefined },
      "big.yaml": { unread: "too-large", text: undefined },
      "pipe.yaml": { type: "other", text: undefined },
    });
    expect((await tree())["sub/A.YML"]).toMatchObject({ text: "a: 1\r\n", modifiedAt: 1700000000000 });
    put(`${FOLDER}/sub/A.YML`, "a: 2\r\n");
    expect((await tree())["sub/A.YML"].text).toBe("a: 2\r\n");
    expect(await files.read(["/etc/absent", "/etc/hostname"])).toMatchObject([{ bytes: Buffer.from("one\n") }]);
  });

  test("follows no link out of the tree, and tells which dangle", async () => {
    put(`${FOLDER}/../token`, "K10secret");
    put("/opt/more/far.yaml", "far");
    put(`${FOLDER}/near.yaml`, "near");
    fs.writeFileSync(join(home, "outside.yaml"), "outside");
    link(`${FOLDER}/token.yaml`, "../token");
    link(`${FOLDER}/more`, "/opt/more");
    link(`${FOLDER}/inside.yaml`, `${FOLDER}/near.yaml`);
    link(`${FOLDER}/outside.yaml`, join(home, "outside.yaml"));
    link(`${FOLDER}/climbs.yaml`, "../../../../../../../outside.yaml");
    link(`${FOLDER}/loop.yaml`, "loop.yaml");
    const found = await tree();
    expect(found).toMatchObject({
      "token.yaml": { link: { target: "../token", leadsTo: "file" }, unread: "link" },
      more: { link: { leadsTo: "folder" }, unread: "link" },
      "inside.yaml": { type: "link", text: "near" },
      "outside.yaml": { link: { leadsTo: "none" } },
      "climbs.yaml": { link: { leadsTo: "none" } },
      "loop.yaml": { link: { leadsTo: "none" } },
    });
    expect(Object.values(found).flatMap(({ text }) => text ?? [])).toEqual(["near", "near"]);
    expect(await files.read([`${FOLDER}/token.yaml`])).toMatchObject([{ unread: "link" }]);
  });

  test("finds a data folder that was moved behind a link", async () => {
    put(`${FOLDER}/a.yaml`, "a");
    fs.renameSync(join(root, "/var/lib/rancher"), join(root, "/data"));
    link("/var/lib/rancher", "/data");
    await write("a.yaml", "a", "b");
    expect((await tree())["a.yaml"].text).toBe("b");
  });

  test("refuses a folder with too many entries", async () => {
    for (let index = 0; index < MAX_ENTRIES; index++) put(`${FOLDER}/.git/${index}`, "");
    await expect(tree()).rejects.toThrow(`more than ${MAX_ENTRIES} entries`);
  });

  test("takes the log from the first plain file", async () => {
    put("/var/log/syslog", "one\ntwo\n");
    link("/var/log/k3s.log", "syslog");
    const places = { units: ["k3s*"], files: ["/var/log/none", "/var/log/k3s.log", "/var/log/syslog"] };
    expect(await files.readLog(places)).toEqual({ from: "/var/log/syslog", text: "one\ntwo\n" });
    expect(await files.readLog({ ...places, files: [] })).toBeUndefined();
  });
});

describe("writing", () => {
  test.each([
    "a.yaml",
    "-rf.yaml",
    "two words.yaml",
    `it's "x".yaml`,
    "$(touch ran)`id`*.yaml",
    "new\nline.yaml",
    "ü.yaml",
  ])("%j is made, changed and removed", async (name) => {
    const path = `${FOLDER}/${name}`;
    await write(name, undefined, "one");
    expect((await tree())[name]).toMatchObject({ text: "one", mode: 0o600 });
    fs.chmodSync(join(root, path), 0o444);
    if (process.getuid() === 0) fs.chownSync(join(root, path), 12, 34);
    const { uid, gid } = fs.statSync(join(root, path));
    await write(name, "one", "");
    expect((await tree())[name]).toMatchObject({ text: "", mode: 0o444, uid, gid });
    await write(name, "", undefined);
    const backups = ["one", ""].map((text) => backupPathOf(path, sum(text)));
    expect(backups.map(textAt)).toEqual(["one", ""]);
    expect(
      Object.values(await tree())
        .map((entry) => entry.path)
        .sort(),
    ).toEqual(backups.sort());
  });

  test("refuses a file that changed, came or went", async () => {
    put(`${FOLDER}/a.yaml`, "theirs");
    for (const attempt of [
      ["a.yaml", "old"],
      ["a.yaml", undefined],
      ["b.yaml", "old"],
    ]) {
      await expect(write(...attempt, "ours")).rejects.toMatchObject({ code: "conflict" });
    }
    expect(await tree()).toEqual({ "a.yaml": expect.objectContaining({ text: "theirs" }) });
  });

  test("goes through no link, and to no path outside the folder", async () => {
    put("/opt/a.yaml", "far");
    link(`${FOLDER}/a.yaml`, "/opt/a.yaml");
    link(`${FOLDER}/sub`, "/opt");
    for (const name of ["a.yaml", "sub/a.yaml", "../../../../../../opt/a.yaml"]) {
      await expect(write(name, "far", "ours")).rejects.toMatchObject({ code: "refused" });
    }
    expect(fs.readdirSync(join(root, "/opt"))).toEqual(["a.yaml"]);
    expect(textAt("/opt/a.yaml")).toBe("far");
  });

  test("`local` takes paths as they are", async () => {
    const local = new ServerFiles(parseServerAddress("local"));
    const path = join(home, "drop-ins/a.yaml");
    await local.write({ folder: dirname(path), path, expected: undefined, bytes: Buffer.from("a") });
    expect(fs.readFileSync(path, "utf8")).toBe("a");
    expect(await local.read([path])).toMatchObject([{ path, checksum: sum("a") }]);
  });
});
