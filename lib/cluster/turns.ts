import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";

const oneByOne = pLimit(1);

/** For work that is too short for a thread, but comes in bursts. The server answers requests between any two. */
export function inOwnTurn<Result>(work: () => Result): Promise<Result> {
  return oneByOne(() => nextTurn().then(work));
}
