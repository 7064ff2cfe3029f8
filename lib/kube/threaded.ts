/** Lets pure work that may take long run on another thread, so that the dashboard goes on answering. */

type Work = (...args: never[]) => unknown;
export type Runner = (name: string, args: unknown[]) => Promise<unknown>;

/** Next loads a module once for each bundle. */
const shared = globalThis as { refloatRunner?: Runner };

/** By name, all the work of the modules that are loaded. */
export const THREADED = new Map<string, Work>();

/** Without one, work is done where it is asked for. That takes the least memory and CPU time. */
export function setRunner(runner: Runner): void {
  shared.refloatRunner = runner;
}

/** Its arguments and its result must be plain data, and `lib/cli/worker.ts` must import the module that calls this. */
export function threaded<Args extends unknown[], Result>(
  name: string,
  work: (...args: Args) => Result,
): (...args: Args) => Promise<Result> {
  THREADED.set(name, work as Work);
  return async (...args) => (shared.refloatRunner ? (shared.refloatRunner(name, args) as Result) : work(...args));
}
