const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const tasks = new Set<() => void>();

/** Runs a synchronous task if this process ends first, newest task first. Returns a function that cancels it. */
export function atExit(task: () => void): () => void {
  if (tasks.size === 0) listen("on");
  tasks.add(task);
  return () => {
    if (tasks.delete(task) && tasks.size === 0) listen("off");
  };
}

function listen(method: "on" | "off"): void {
  process[method]("exit", runTasks);
  for (const signal of SIGNALS) process[method](signal, onSignal);
}

function runTasks(): void {
  for (const task of [...tasks].reverse()) task();
  tasks.clear();
  listen("off");
}

function onSignal(signal: NodeJS.Signals): void {
  runTasks();
  // Listening took away the signal's default effect. Give it back, unless a test runner has its own plans.
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}
