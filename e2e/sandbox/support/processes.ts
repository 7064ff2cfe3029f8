import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { atExit } from "./cleanup";

export interface Result {
  code: number;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: Record<string, string>;
  cwd?: string;
  stdin?: string;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface Daemon {
  /** Throws with the end of its log when the program is no longer running. */
  assertRunning(): void;
  stop(): Promise<void>;
}

const KILLED = 137;

/** Children inherit PATH alone, so no KUBECONFIG, HELM_* or proxy setting of the user's reaches them. */
function environment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  // Go's programs then collect garbage less often: the tests are short of CPU, not of memory.
  return { NODE_ENV: "test", GOGC: "400", GOMEMLIMIT: "6GiB", PATH: process.env.PATH, ...extra };
}

/** Runs a program to its end. A non-zero exit is a result, not an error. */
export function run(program: string, args: string[], options: RunOptions = {}): Promise<Result> {
  const { env, cwd, stdin, signal, onOutput } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(program, args, { env: environment(env), cwd });
    const kill = (): void => void child.kill("SIGKILL");
    const forget = atExit(kill);
    signal?.addEventListener("abort", kill);
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        output[stream] += text;
        onOutput?.(text);
      });
    }
    // A program may exit without reading its input; its exit code tells the story.
    child.stdin.on("error", () => undefined).end(stdin);
    child.on("error", reject).on("close", (code) => {
      forget();
      signal?.removeEventListener("abort", kill);
      resolve({ code: code ?? KILLED, ...output });
    });
  });
}

/** Starts a server that writes to `logFile`. Its data is disposable, so stopping skips the slow graceful shutdown. */
export function startDaemon(program: string, args: string[], logFile: string): Daemon {
  const log = openSync(logFile, "a");
  const child = spawn(program, args, { env: environment(), stdio: ["ignore", log, log] });
  closeSync(log);
  const forget = atExit(() => child.kill("SIGKILL"));
  let ending: string | undefined;
  const ended = new Promise<void>((resolve) => {
    const end = (how: string): void => {
      ending = how;
      forget();
      resolve();
    };
    child.on("error", (error) => end(error.message)).on("exit", (code, signal) => end(String(code ?? signal)));
  });
  return {
    assertRunning() {
      if (ending === undefined) return;
      throw new Error(`${basename(program)} ended (${ending}):\n${readFileSync(logFile, "utf8").slice(-2000)}`);
    },
    async stop() {
      child.kill("SIGKILL");
      await ended;
    },
  };
}
