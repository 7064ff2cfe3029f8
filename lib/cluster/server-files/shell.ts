import { Failure } from "@/lib/kube/failure";
import { formatBytes, plainText, sh, shellQuote, truncate } from "@/lib/kube/text";
import { SECOND } from "@/lib/kube/time";
import { spawn } from "node:child_process";
import type { ServerAddress } from "./address";
import { SCRIPT } from "./script";

const TIME_LIMIT = 60 * SECOND;
const MAX_OUTPUT_BYTES = 96 * 2 ** 20;
/** A login script may print before this. */
const START = "refloat-answer";
const END = "end";
/** The same words in every login shell. Everything else goes by standard input, where no other user sees it. */
const AS_ROOT = `sh -c 'if [ "$(id -u)" = 0 ]; then exec sh -s; else exec sudo -n sh -s; fi'`;
const SSH_OPTIONS = [
  "BatchMode=yes",
  "ConnectTimeout=10",
  "ServerAliveInterval=5",
  "ClearAllForwardings=yes",
  "ForwardAgent=no",
  "RemoteCommand=none",
];

/** A tool may follow its reason with a line that gives none. */
const DISK_FAULT = /^.*(?:No space left|quota exceeded|File too large).*$/m;

export interface Answer {
  fields: string[];
  /** The last line that a tool printed as an error. */
  complaint: string;
}

type SshAddress = Extract<ServerAddress, { form: "ssh" }>;

function destinationOf({ user, host, port }: SshAddress): string[] {
  return [...(port ? ["-p", String(port)] : []), ...(user ? ["-l", user] : []), host];
}

/** The command that a user types to run `command` on that server. */
export function commandOn(address: ServerAddress, command: string): string {
  return address.form === "ssh" ? `ssh ${destinationOf(address).join(" ")} ${sh`${command}`}` : command;
}

/** Calls one function of the script, in one round trip. */
export function callScript(address: ServerAddress, call: string[], signal?: AbortSignal): Promise<Answer> {
  const [program, args] =
    address.form === "ssh"
      ? ["ssh", ["-T", ...SSH_OPTIONS.flatMap((option) => ["-o", option]), ...destinationOf(address), AS_ROOT]]
      : ["sh", ["-s"]];
  const root = address.form === "folder" ? address.root : "";
  const child = spawn(program, args, { signal, env: { ...process.env, REFLOAT_SERVER_ROOT: root } });
  // The shell runs nothing of a group until it has read the closing brace, so half a request does nothing.
  const request = `{\n${SCRIPT}\nsay ${START}\n${call.map(shellQuote).join(" ")}\nsay ${END}\n} </dev/null\n`;
  child.stdin.on("error", () => undefined).end(request);
  let timer: NodeJS.Timeout;
  return new Promise<Answer>((resolve, reject) => {
    const stop = (failure: Failure): void => {
      child.kill();
      reject(failure);
    };
    const late = `${address.label} did not answer within ${TIME_LIMIT / SECOND} seconds.`;
    timer = setTimeout(() => stop(new Failure("unreachable", late)), TIME_LIMIT);
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[], bytes: 0 };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].on("data", (chunk: Buffer) => {
        output.bytes += chunk.length;
        if (output.bytes <= MAX_OUTPUT_BYTES) output[stream].push(chunk);
        else stop(new Failure("unavailable", `${address.label} sent more than ${formatBytes(MAX_OUTPUT_BYTES)}.`));
      });
    }
    child.on("error", (error: NodeJS.ErrnoException) => {
      const cure = program === "ssh" ? "Put OpenSSH's client on PATH." : "Run Refloat where there is a POSIX shell.";
      const message = `${address.label} needs ${program}, which cannot be started (${error.code}).`;
      reject(signal?.aborted ? error : new Failure("unavailable", message, { cure }));
    });
    child.on("close", (code) => {
      const stderr = Buffer.concat(output.stderr).toString();
      const stdout = Buffer.concat(output.stdout).toString();
      const start = stdout.indexOf(`${START}\0`);
      const fields = start === -1 ? [] : stdout.slice(start).split("\0").slice(1, -1);
      if (code === 0 && (fields.at(-1) === END || fields.at(-3) === "fail")) {
        resolve({ fields, complaint: lastLineOf(DISK_FAULT.exec(stderr)?.[0] ?? stderr) });
      } else reject(failureOf(address, stderr, start !== -1));
    });
  }).finally(() => clearTimeout(timer));
}

function lastLineOf(text: string): string {
  return truncate(plainText(text.trim().split(/\r?\n/).at(-1) ?? ""), 300).replace(/\.$/, "");
}

function failureOf(address: ServerAddress, stderr: string, hadStarted: boolean): Failure {
  const { label } = address;
  const said = lastLineOf(stderr) || "it gave no reason";
  if (address.form !== "ssh") return new Failure("unavailable", `The shell for ${label} ended early: ${said}.`);
  const command = commandOn(address, "true");
  if (hadStarted) return new Failure("unreachable", `The connection to ${label} was cut: ${said}.`, { command });
  if (/\bsudo\b/.test(stderr)) {
    return new Failure("forbidden", `The user on ${label} is not root, and cannot use sudo: ${said}.`, {
      cure: "Log in as root, or as a user who may run sudo without a password.",
      command: commandOn(address, "sudo -n true"),
    });
  }
  if (/Host key verification failed/.test(stderr)) {
    const hasChanged = /HAS CHANGED/.test(stderr);
    return new Failure("unauthorized", `The host key of ${label} ${hasChanged ? "has changed" : "is not known"}.`, {
      cure: hasChanged
        ? "Find out why. If the server was rebuilt, ssh tells how to remove the old key."
        : "Connect once yourself, and accept the key.",
      command,
    });
  }
  if (/Permission denied|Too many authentication failures/.test(stderr)) {
    return new Failure("unauthorized", `${label} refused the login: ${said}.`, {
      cure: "Refloat cannot type a password. Load a key with ssh-add, or name the user and key in your ssh settings.",
      command,
    });
  }
  return new Failure("unreachable", `${label} cannot be reached: ${said}.`, {
    cure: "Check the name and the port, and that sshd is running there.",
    command,
  });
}
