import { join } from "node:path";
import { run, type Result } from "../support/processes";
import type { Log } from "./logs";

export interface ShellOptions {
  /** The folder that stands in for the container's `/`. */
  root: string;
  helm: string;
  /** What the trace calls Helm. */
  helmName: string;
  env: Record<string, string>;
  log: Log;
  signal: AbortSignal;
}

/** Runs Helm and writes a log that looks like that of a script under `set -x`. */
export interface Shell {
  /** The real path of a path in the container. */
  path(inContainer: string): string;
  trace(...words: string[]): void;
  print(line: string): void;
  echo(line: string): void;
  /** Adds a line to the termination message. */
  announce(line: string): void;
  terminationMessage(): string;
  /** With `capture`, stdout stays out of the log. */
  helm(args: string[], options?: { stdin?: string; capture?: boolean }): Promise<Result>;
  /** Logs a Helm command as having failed, without running it. */
  failHelm(args: string[], error: string): Result;
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function createShell({ root, helm, helmName, env, log, signal }: ShellOptions): Shell {
  let message = "";
  const write = (text: string): void => log.write(text.replaceAll(root, ""));
  const print = (line: string): void => write(`${line}\n`);
  const trace = (...words: string[]): void =>
    print(`+ ${words.map((word) => quote(word.replace(root, ""))).join(" ")}`);

  return {
    path: (inContainer) => join(root, inContainer),
    trace,
    print,
    echo(line) {
      trace("echo", line);
      print(line);
    },
    announce(line) {
      trace("echo", line);
      message += `${line}\n`;
    },
    terminationMessage: () => message,
    async helm(args, { stdin, capture } = {}) {
      if (capture) write("+");
      trace(helmName, ...args);
      const onOutput = capture ? undefined : write;
      const result = await run(helm, args, { env, cwd: root, stdin, signal, onOutput });
      if (capture) write(result.stderr);
      return result;
    },
    failHelm(args, error) {
      trace(helmName, ...args);
      print(`Error: ${error}`);
      return { code: 1, stdout: "", stderr: error };
    },
  };
}
