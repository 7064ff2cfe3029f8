import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { environmentWith } from "./environment";

export interface RunOptions {
  stdin?: string | Buffer;
  env?: Record<string, string | undefined>;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
}

export const ENTRY = fileURLToPath(new URL("../../bin/refloat.js", import.meta.url));

/** Runs the built command to its end. It sees no cluster unless the test names one. */
export async function runRefloat(args: string[], { stdin = "", env }: RunOptions = {}): Promise<RunResult> {
  const child = spawn(process.execPath, [ENTRY, ...args], { env: environmentWith(env) });
  // A command may exit without reading its input.
  child.stdin.on("error", () => undefined).end(stdin);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code: child.exitCode ?? -1, stdout, stderr };
}
