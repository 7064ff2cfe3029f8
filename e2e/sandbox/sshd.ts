import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { findOpenSsh } from "./programs";
import { listen, LOOPBACK, reservePort } from "./support/ports";
import { startDaemon } from "./support/processes";
import { waitFor } from "./support/wait";

/** A real sshd on loopback, with keys, settings and a user of its own. Each server's root is a folder. */

export interface SshServer {
  /** For `--server-files`. */
  url: string;
  /** What the stand-in for sudo runs before the command, as shell code. */
  beforeSudo(code: string): void;
  /** Drops the next connection over which the client sends this much. */
  cutAfter(bytes: number): void;
}

export interface Sshd {
  /** With it, `ssh` is the real client, held to the settings made here. */
  path: string;
  knownHosts: string;
  serve(root: string): Promise<SshServer>;
  stop(): Promise<void>;
}

const USER = "operator";
const UNPRIVILEGED = ["unshare", "--map-user=1000", "--map-group=1000"] as const;

/** As root, sshd wants a folder of the system's. In a user namespace it is not root, and wants none. */
function identity(): { launcher: readonly string[]; uid: number; gid: number } {
  const own = { launcher: [], uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  if (own.uid !== 0) return own;
  if (spawnSync(UNPRIVILEGED[0], [...UNPRIVILEGED.slice(1), "true"]).status === 0)
    return { launcher: UNPRIVILEGED, uid: 1000, gid: 1000 };
  mkdirSync("/var/empty", { recursive: true, mode: 0o755 });
  return own;
}

export function startSshd(): Sshd {
  const [prefix, dir] = [findOpenSsh(), mkdtempSync(join(tmpdir(), "refloat-sshd-"))];
  const { launcher, uid, gid } = identity();
  const put = (name: string, ...lines: string[]): string => {
    mkdirSync(join(dir, name, ".."), { recursive: true });
    writeFileSync(join(dir, name), [...lines, ""].join("\n"), { mode: 0o600 });
    if (lines[0]?.startsWith("#!")) chmodSync(join(dir, name), 0o700);
    return join(dir, name);
  };
  for (const key of ["host", "user"])
    execFileSync(join(prefix, "bin/ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-f", join(dir, key)]);
  const knownHosts = put("known_hosts", `* ${readFileSync(join(dir, "host.pub"), "utf8").trim()}`);
  const settings = put(
    "ssh_config",
    `IdentityFile "${dir}/user"`,
    "IdentitiesOnly yes",
    "IdentityAgent none",
    `UserKnownHostsFile "${knownHosts}"`,
    "GlobalKnownHostsFile /dev/null",
    "UpdateHostKeys no",
    "KexAlgorithms curve25519-sha256",
  );
  put("client/ssh", "#!/bin/sh", `exec "${prefix}/bin/ssh" -F "${settings}" "$@"`);
  const users = [
    `LD_PRELOAD=${prefix}/lib/libnss_wrapper.so`,
    `NSS_WRAPPER_PASSWD=${put("passwd", `${USER}:x:${uid}:${gid}::${dir}:/bin/sh`, `sshd:x:65534:65534::${dir}:/bin/false`)}`,
    `NSS_WRAPPER_GROUP=${put("group", `${USER}:x:${gid}:`)}`,
  ];
  const parts: (() => Promise<void>)[] = [];

  async function serve(root: string): Promise<SshServer> {
    const reserved = await reservePort();
    const name = String(reserved.port);
    const hook = put(`${name}/hook`);
    // Whoever runs the tests, the login is not root's, and gets there by sudo alone.
    put(`${name}/id`, "#!/bin/sh", "echo 1000");
    put(
      `${name}/sudo`,
      "#!/bin/sh",
      '[ "$1" = -n ] && shift || exit 1',
      `export PATH="\${PATH#*:}" REFLOAT_SERVER_ROOT='${root}'`,
      `. "${hook}"`,
      'exec "$@"',
    );
    const config = put(
      `${name}/sshd_config`,
      `ListenAddress ${LOOPBACK}:${name}`,
      `HostKey "${dir}/host"`,
      `AuthorizedKeysFile "${dir}/user.pub"`,
      `SetEnv "PATH=${join(dir, name)}:/usr/bin:/bin" "REFLOAT_SERVER_ROOT=${join(dir, "nothing")}"`,
      ...["StrictModes", "PasswordAuthentication", "KbdInteractiveAuthentication", "PerSourcePenalties"].map(
        (key) => `${key} no`,
      ),
      "PidFile none",
    );
    await reserved.close();
    const log = join(dir, name, "log");
    const daemon = startDaemon(
      "env",
      [...launcher, "env", ...users, join(prefix, "bin/sshd"), "-De", "-f", config],
      log,
    );
    parts.push(daemon.stop);
    await waitFor("sshd to listen", () => (daemon.assertRunning(), readFileSync(log, "utf8").includes("listening")));

    let limit = Infinity;
    const relay = createServer({ noDelay: true }, (client) => {
      const server = connect({ port: reserved.port, host: LOOPBACK, noDelay: true });
      client.on("data", () => {
        if (client.bytesRead < limit) return;
        limit = Infinity;
        client.destroy();
      });
      for (const [from, to] of [
        [client, server],
        [server, client],
      ] as const)
        from
          .on("error", () => undefined)
          .on("close", () => to.end())
          .pipe(to);
    });
    const { port, close } = await listen(relay);
    parts.push(close);
    return {
      url: `ssh://${USER}@${LOOPBACK}:${port}`,
      beforeSudo: (code) => writeFileSync(hook, code),
      cutAfter: (bytes) => void (limit = bytes),
    };
  }

  return {
    path: join(dir, "client") + delimiter + process.env.PATH,
    knownHosts,
    serve,
    async stop() {
      await Promise.all(parts.map((stop) => stop()));
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
