import { type Sshd, type SshServer, startSshd } from "@/e2e/sandbox/sshd";
import { reservePort } from "@/e2e/sandbox/support/ports";
import { fileWriteOf } from "@/lib/change/plan";
import { send } from "@/lib/change/send";
import { parseServerAddress } from "@/lib/cluster/server-files/address";
import { ServerFiles } from "@/lib/cluster/server-files/files";
import { failureInfoOf } from "@/lib/kube/failure";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";

const FOLDER = "/var/lib/rancher/k3s/server/manifests";
const OLD = Buffer.from("a: old\n");
const LARGE = Buffer.from(randomBytes(300_000).toString("base64"));

describe("a server's files through a real sshd", () => {
  const root = fs.mkdtempSync(join(tmpdir(), "refloat-root-"));
  const dir = join(root, FOLDER);
  let sshd: Sshd;
  let server: SshServer;

  const filesAt = (url = server.url) => new ServerFiles(parseServerAddress(url));
  const failureAt = (url?: string) => filesAt(url).read([FOLDER]).then(String, failureInfoOf);
  const write = (name, before, after) => {
    const open = { name: "one", files: filesAt(), reading: { manifestsDir: FOLDER } };
    return send(undefined, fileWriteOf({ server: open, path: `${FOLDER}/${name}`, before, after }, "trigger"));
  };
  const expectOldAndWhole = () => {
    expect(fs.readFileSync(join(dir, "a.yaml"))).toEqual(OLD);
    expect(fs.readdirSync(dir).filter((name) => !name.endsWith(".bak"))).toEqual(["a.yaml"]);
  };

  beforeAll(async () => {
    sshd = startSshd();
    server = await sshd.serve(root);
    vi.stubEnv("PATH", sshd.path);
  });
  beforeEach(() => {
    fs.rmSync(dir, { recursive: true, force: true });
    fs.mkdirSync(dir, { recursive: true });
    fs.writeFileSync(join(dir, "a.yaml"), OLD);
  });
  afterEach(() => server.beforeSudo(""));
  afterAll(async () => {
    vi.unstubAllEnvs();
    await sshd?.stop();
    fs.rmSync(root, { recursive: true });
  });

  it("keeps odd names as names, whatever a login prints", async () => {
    server.beforeSudo("echo Welcome; echo mail >&2");
    const names = ["-rf.yaml", `it's a "b" $(c) \`d\`;*.yaml`];
    for (const name of names) await write(name, undefined, Buffer.from(name));
    const entries = await filesAt().read([FOLDER]);
    expect(entries.slice(1).map(({ path, bytes }) => [path, bytes.toString()])).toEqual([
      [`${FOLDER}/${names[0]}`, names[0]],
      [`${FOLDER}/a.yaml`, OLD.toString()],
      [`${FOLDER}/${names[1]}`, names[1]],
    ]);
    expect(fs.readdirSync(dir)).toHaveLength(3);
  });

  it("leaves the old file whole when the disk takes only a part of the new one", async () => {
    server.beforeSudo("trap '' XFSZ; ulimit -f 8");
    await expect(write("a.yaml", OLD, LARGE)).rejects.toThrow(
      /could not be written, and is as it was: .*File too large/,
    );
    expectOldAndWhole();
  });

  it("leaves the old file whole when the connection drops half way, and writes it on the next try", async () => {
    server.cutAfter(LARGE.length / 2);
    await expect(write("a.yaml", OLD, LARGE)).rejects.toThrow("a.yaml on one is as it was.");
    expectOldAndWhole();
    await write("a.yaml", OLD, LARGE);
    expect(fs.readFileSync(join(dir, "a.yaml")).equals(LARGE)).toBe(true);
  });

  it("finds out that a write arrived when only its answer was lost", async () => {
    server.beforeSudo(`if mkdir '${root}/lost' 2>/dev/null; then "$@" >/dev/null; exit 255; fi`);
    await write("a.yaml", OLD, Buffer.from("a: new\n"));
    expect(fs.existsSync(join(root, "lost"))).toBe(true);
    expect(fs.readFileSync(join(dir, "a.yaml"), "utf8")).toBe("a: new\n");
  });

  it("names the cure for a sudo that wants a password", async () => {
    server.beforeSudo("echo 'sudo: a password is required' >&2; exit 1");
    expect(await failureAt()).toMatchObject({ code: "forbidden", command: expect.stringContaining("'sudo -n true'") });
  });

  it("names the cure for a refused login, a closed port and an unknown host key", async () => {
    expect(await failureAt(server.url.replace("operator", "stranger"))).toMatchObject({
      cure: expect.stringContaining("ssh-add"),
    });
    const closed = await reservePort();
    await closed.close();
    expect((await failureAt(`ssh://127.0.0.1:${closed.port}`)).message).toMatch(
      /cannot be reached: .*Connection refused/,
    );
    const known = fs.readFileSync(sshd.knownHosts);
    onTestFinished(() => fs.writeFileSync(sshd.knownHosts, known));
    fs.writeFileSync(sshd.knownHosts, "");
    expect(await failureAt()).toMatchObject({ cure: "Connect once yourself, and accept the key." });
  });
});
