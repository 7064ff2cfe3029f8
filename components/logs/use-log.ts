import { readJsonLines } from "@/components/data/api";
import { isOutage, useRetry } from "@/components/data/retry";
import { Failure } from "@/lib/kube/failure";
import type { LogChunk } from "@/lib/server/views/logs";
import { useEffect, useState } from "react";

export interface Log {
  lines: string[];
  isDone: boolean;
  error?: unknown;
}

async function readLog(url: string, signal: AbortSignal, onLines: (lines: string[]) => void): Promise<void> {
  let lines: string[] = [];
  for await (const chunk of readJsonLines<LogChunk>(url, { signal })) {
    if ("error" in chunk) throw new Failure(chunk.error.code, chunk.error.message);
    onLines((lines = lines.concat(chunk.lines)));
  }
}

/** Streams a log. A new `version` reads it again; what is on screen stays until the new lines arrive. */
export function useLog(url: string, version: string): Log {
  const [log, setLog] = useState<Log & { tries?: number }>({ lines: [], isDone: false });
  const [tries, setTries] = useState(0);
  useRetry(isOutage(log.error) && log.tries === tries, () => setTries(tries + 1));
  useEffect(() => {
    const stopper = new AbortController();
    const finish = (error?: unknown): void =>
      void (stopper.signal.aborted || setLog(({ lines }) => ({ lines, isDone: true, error, tries })));
    readLog(url, stopper.signal, (lines) => setLog({ lines, isDone: false })).then(() => finish(), finish);
    return () => stopper.abort();
  }, [url, version, tries]);
  return log;
}
