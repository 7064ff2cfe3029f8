import { Failure } from "./failure";
import { SECOND } from "./time";
import { createContext, Script } from "node:vm";

const LIMIT = 5 * SECOND;
const call = new Script("work()");
const context = createContext({});

/** Runs our own code on a chart's text, which could be made to keep it busy for ever. `what` names the work. */
export function bounded<Result>(what: string, work: () => Result, timeout = LIMIT): Result {
  context.work = work;
  try {
    return call.runInContext(context, { timeout }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Failure("unavailable", `${what} took more than ${timeout / SECOND} seconds.`);
  } finally {
    context.work = undefined;
  }
}
