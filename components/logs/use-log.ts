import { request } from "@/components/data/api";
import { Failure } from "@/lib/kube/failure";
import type { LogChunk } from "@/lib/server/views/logs";
import { useEffect, useState } from "react";

export interface Log {
  lines: string[];
  isDone: boolean;
  error?: unknown;
}

async function readLog(url: string, signal: AbortSignal, onLines: (lines: string[]) => void): Promise<void> {
  const reader = (await request(url, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let [lines, partial]: [string[], string] = [[], ""];
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    const parts = (partial + next.value).split("\n");
    partial = parts.pop() ?? "";
    for (const chunk of parts.filter(Boolean).map((part) => JSON.parse(part) as LogChunk)) {
      if ("error" in chunk) throw new Failure(chunk.error.code, chunk.error.message);
      onLines((lines = lines.concat(chunk.lines)));
    }
  }
}

/** Streams a log. A new `version` reads it again; what is on screen stays until the new lines arrive. */
export function useLog(url: string, version: string): Log {
  const [log, setLog] = useState<Log>({ lines: [], isDone: false });
  useEffect(() => {
    const stopper = new AbortController();
    const finish = (error?: unknown): void =>
      void (stopper.signal.aborted || setLog(({ lines }) => ({ lines, isDone: true, error })));
    readLog(url, stopper.signal, (lines) => setLog({ lines, isDone: false })).then(() => finish(), finish);
    return () => stopper.abort();
  }, [url, version]);
  return log;
}
