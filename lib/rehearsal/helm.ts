import { Failure, messageOf } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { SECOND } from "@/lib/kube/time";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import pLimit, { type LimitFunction } from "p-limit";
import coerce from "semver/functions/coerce.js";

/** The only code that starts Helm. A chart is someone else's program, so each run is boxed in. */

export interface HelmLimits {
  time: number;
  memory: number;
  output: number;
}

export const HELM_LIMITS: HelmLimits = { time: 60 * SECOND, memory: 2 ** 30, output: 64 * 2 ** 20 };
const HELMS_AT_ONCE = 2;
const MEMORY_CHECK_INTERVAL = 50;
/** The first with both `--skip-schema-validation` and `--take-ownership`. */
const OLDEST_HELM = "3.17.0";
const GET_HELM = `Put Helm ${OLDEST_HELM} or later on PATH, or name it with --helm.`;

export interface HelmOptions {
  /** Default: `helm` on PATH. */
  path?: string;
  limits?: Partial<HelmLimits>;
  signal?: AbortSignal;
}

export interface HelmResult {
  stdout: string;
  /** Set if Helm failed. It starts at Helm's `Error: `. */
  error?: string;
}

interface Shared {
  inTurn: LimitFunction;
  versions: Map<string, string>;
  /** What must not outlive this process. */
  children: Set<ChildProcess>;
  homes: Set<string>;
}

/** Next gives each bundle its own copy of this module. */
function shared(): Shared {
  const holder = globalThis as { __refloatHelms?: Shared };
  if (holder.__refloatHelms) return holder.__refloatHelms;
  const state: Shared = { inTurn: pLimit(HELMS_AT_ONCE), versions: new Map(), children: new Set(), homes: new Set() };
  process.on("exit", () => {
    for (const child of state.children) child.kill("SIGKILL");
    for (const home of state.homes) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  });
  return (holder.__refloatHelms = state);
}

/** A path becomes absolute, and a bare name is left for PATH. */
export function programAt(path: string): string {
  return /[/\\]/.test(path) ? resolve(path) : path;
}

async function residentBytesOf(pid: number): Promise<number> {
  const kibibytes =
    process.platform === "linux"
      ? /^VmRSS:\s*(\d+)/m.exec(await readFile(`/proc/${pid}/status`, "utf8"))?.[1]
      : (await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout;
  return Number(kibibytes ?? 0) * 1024;
}

/** Helm with a private home, in which it finds no plugin, repository, login or kubeconfig of the user's. */
export class Helm {
  private readonly program: string;
  readonly limits: HelmLimits;

  private constructor(
    private readonly home: string,
    private readonly options: HelmOptions,
  ) {
    this.program = programAt(options.path ?? "helm");
    this.limits = { ...HELM_LIMITS, ...options.limits };
  }

  /** Throws a Failure if there is no Helm that will do. The home is removed afterwards. */
  static async with<Result>(options: HelmOptions, work: (helm: Helm) => Promise<Result>): Promise<Result> {
    const home = await mkdtemp(join(tmpdir(), "refloat-helm-")).catch((error: unknown) => {
      throw new Failure("unavailable", `Helm needs a temporary folder: ${messageOf(error)}.`, {
        cure: "Name a folder that Refloat may write to in TMPDIR.",
      });
    });
    shared().homes.add(home);
    try {
      const helm = new Helm(home, options);
      await helm.version();
      return await work(helm);
    } finally {
      await rm(home, { recursive: true, force: true, maxRetries: 3 });
      shared().homes.delete(home);
    }
  }

  async version(): Promise<string> {
    const { versions } = shared();
    const known = versions.get(this.program);
    if (known) return known;
    const { stdout } = await this.run(["version", "--template", "{{.Version}}"]);
    const version = /^v\d+\.\d+/.test(stdout) ? coerce(stdout) : null;
    if (!version || version.compare(OLDEST_HELM) < 0) {
      const found = version ? `is Helm ${version.version}, which is too old` : "does not answer as Helm does";
      throw new Failure("unavailable", `${this.program} ${found}.`, { cure: GET_HELM });
    }
    versions.set(this.program, version.version);
    return version.version;
  }

  pathTo(name: string): string {
    return join(this.home, name);
  }

  /** Gives the file's path. */
  async write(name: string, content: string | Buffer): Promise<string> {
    const path = this.pathTo(name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content, { mode: 0o600 });
    return path;
  }

  /** Anyone on this machine can read `args`. Throws a Failure if Helm cannot start, or passes a limit. */
  run(args: string[], input: { stdin?: string; env?: Record<string, string | undefined> } = {}): Promise<HelmResult> {
    return shared().inTurn(() => this.start(args, input.stdin, input.env));
  }

  private start(args: string[], stdin = "", env: Record<string, string | undefined> = {}): Promise<HelmResult> {
    const { home, limits, program } = this;
    const { signal } = this.options;
    signal?.throwIfAborted();
    const child = spawn(program, args, {
      cwd: home,
      signal,
      killSignal: "SIGKILL",
      env: {
        NODE_ENV: "production",
        PATH: process.env.PATH,
        HOME: home,
        TMPDIR: home,
        HELM_CACHE_HOME: join(home, "cache"),
        HELM_CONFIG_HOME: home,
        HELM_DATA_HOME: home,
        HELM_NO_PLUGINS: "1",
        // Go then collects its garbage before the limit is reached.
        GOMEMLIMIT: String(Math.floor(limits.memory * 0.75)),
        ...env,
      },
    });
    shared().children.add(child);
    const timers: NodeJS.Timeout[] = [];
    return new Promise<HelmResult>((resolve, reject) => {
      const stop = (reason: string): void => {
        child.kill("SIGKILL");
        reject(new Failure("unavailable", `Helm was stopped: it ${reason}.`));
      };
      const checkMemory = async (): Promise<void> => {
        const bytes = await residentBytesOf(child.pid ?? 0).catch(() => 0);
        if (bytes > limits.memory) stop(`took more than ${formatBytes(limits.memory)} of memory`);
      };
      timers.push(
        setTimeout(stop, limits.time, `ran for more than ${limits.time / SECOND} seconds`),
        setInterval(() => void checkMemory(), MEMORY_CHECK_INTERVAL),
      );
      const output = { stdout: [] as Buffer[], stderr: [] as Buffer[], bytes: 0 };
      for (const stream of ["stdout", "stderr"] as const) {
        child[stream].on("data", (chunk: Buffer) => {
          output.bytes += chunk.length;
          if (output.bytes <= limits.output) output[stream].push(chunk);
          else stop(`printed more than ${formatBytes(limits.output)}`);
        });
      }
      child.on("error", (error: NodeJS.ErrnoException) => {
        const reason = error.code === "ENOENT" ? "was not found" : `cannot be started (${error.code})`;
        const name = this.options.path ? `Helm at ${program}` : "Helm";
        reject(signal?.aborted ? error : new Failure("unavailable", `${name} ${reason}.`, { cure: GET_HELM }));
      });
      child.on("close", (code) => {
        const stderr = Buffer.concat(output.stderr).toString();
        const at = stderr.search(/^Error: /m);
        // Anything else is a crash, and says nothing of what the Job would do.
        if (code === 0 || at !== -1) {
          const error = code === 0 ? undefined : stderr.slice(at).trim();
          resolve({ stdout: Buffer.concat(output.stdout).toString(), error });
        } else stop(`ended with ${child.signalCode ?? `exit code ${code}`} and no error`);
      });
      // Helm may fail before it reads its input.
      child.stdin.on("error", () => undefined).end(stdin);
    }).finally(() => {
      for (const timer of timers) clearTimeout(timer);
      shared().children.delete(child);
    });
  }
}
