import type { Attempt } from "@/lib/diagnose/subjects/run";
import type { LogSource, LogsView } from "@/lib/server/views/logs";

export interface Shown {
  source?: LogSource;
  attempt?: Attempt;
  /** What the address names, if that is no longer there. Its line number then means nothing. */
  gone?: "pod" | "attempt";
}

/** The log that an address asks for. With no pod named, the page moves on to each new Job by itself. */
export function logAskedFor({ sources, preferred }: LogsView, parameters: URLSearchParams): Shown {
  const [pod, container, hook, previous, number] = ["pod", "container", "hook", "previous", "attempt"].map((key) =>
    parameters.get(key),
  );
  const named = sources.find((one) =>
    pod ? one.pod === pod && (!container || one.container === container) : hook && one.hook === hook,
  );
  const source = named ?? sources[0];
  const wantsPrevious =
    named || previous ? previous === "true" : preferred?.pod === source?.pod && preferred?.previous === true;
  const [usual] = (source?.attempts ?? []).toSorted(
    (a, b) => Number(b.log.previous === wantsPrevious) - Number(a.log.previous === wantsPrevious),
  );
  if ((pod ?? hook) && !named) return { source, attempt: usual, gone: "pod" };
  // A restart turns the current attempt into the previous one, and only its number stays.
  const numbered = [usual, ...(source?.attempts ?? [])].find((one) => String(one?.number) === number);
  return { source, attempt: numbered ?? usual, gone: number && !numbered ? "attempt" : undefined };
}
