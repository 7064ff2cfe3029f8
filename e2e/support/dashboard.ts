import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { atExit } from "@/e2e/sandbox/support/cleanup";
import { environmentWith } from "./environment";

const ENTRY = fileURLToPath(new URL("../../bin/refloat.js", import.meta.url));

export interface Dashboard {
  origin: string;
  token: string;
  pid: number;
  /** An address that signs a browser in on its way to `path`. */
  url(path?: string): string;
  /** With the launch token. A `body` makes it a JSON POST. */
  fetch(path: string, init?: Omit<RequestInit, "body"> & { body?: object }): Promise<Response>;
  /** All that it has written to standard error, its log of writes included. */
  log(): string;
  stop(): Promise<void>;
}

interface Options {
  env?: Record<string, string | undefined>;
  /** Another copy of the command, such as an installed one or the executable. */
  program?: string;
}

/** Runs the built `refloat serve` on a free port. It never sees the user's own kubeconfig. */
export async function startDashboard(args: string[], { env, program }: Options = {}): Promise<Dashboard> {
  const child = spawn(program ?? process.execPath, [...(program ? [] : [ENTRY]), "serve", "--port", "0", ...args], {
    env: environmentWith(env),
    stdio: ["ignore", "pipe", "pipe"],
  });
  atExit(() => child.kill());
  let log = "";
  child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
  const exited = once(child, "exit");
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => Promise.reject(new Error(`The dashboard exited: ${log}`))),
  ]);
  const address = new URL(String(line).split(" ").at(-1) ?? "");
  const [origin, token] = [address.origin, address.searchParams.get("token") ?? ""];
  return {
    origin,
    token,
    pid: child.pid ?? 0,
    url: (path = "/") => `${origin}${path}${path.includes("?") ? "&" : "?"}token=${token}`,
    fetch: (path, { body, headers, ...init } = {}) =>
      fetch(origin + path, {
        ...(body && { method: "POST", body: JSON.stringify(body) }),
        ...init,
        headers: { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }), ...headers },
      }),
    log: () => log,
    async stop() {
      child.kill();
      await exited;
    },
  };
}
