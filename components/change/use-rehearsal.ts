import { isServerDown, readJsonLines } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { readRehearsalChart } from "@/components/data/files";
import { useRetry } from "@/components/data/retry";
import type { ChangeRequest } from "@/lib/change/intent";
import type { Preview } from "@/lib/change/preview";
import { Failure, failureFrom } from "@/lib/kube/failure";
import type { RehearsalChunk } from "@/lib/server/views/changes";
import { useEffect, useState } from "react";

export interface Rehearsing {
  /** Apply waits while it is `running`, and after it has `failed`. */
  state: "running" | "done" | "skipped" | "failed";
  progress?: string;
  error?: unknown;
  /** The whole preview again, now with its rehearsals. */
  preview?: Preview;
  /** What Apply must send, so that it checks what the user saw. */
  fields: Pick<ChangeRequest, "rehearsal" | "chartArchive">;
  skip(): void;
  resume(): void;
  giveChart(file: File): void;
}

interface Heard extends Pick<Rehearsing, "progress" | "error" | "preview"> {
  /** What was asked, so that an answer to an earlier question is never shown. */
  question?: string;
}

/** Rehearses a review that has been shown without. `shownAt` changes with each such preview, and is 0 while none stands. */
export function useRehearsal(request: ChangeRequest, quick: Preview | undefined, shownAt: number): Rehearsing {
  const url = useCluster().url("/api/rehearsal");
  const [choice, setChoice] = useState<{ isSkipped?: boolean; chartArchive?: string; round: number }>({ round: 0 });
  const [heard, setHeard] = useState<Heard>({});
  const [fileError, setFileError] = useState<unknown>();
  const { isSkipped, chartArchive, round } = choice;
  const isNeeded = quick?.outcomes.some(({ rehearsal }) => rehearsal) ?? false;
  const body = JSON.stringify({ ...request, clusterId: quick?.clusterId });
  const question = isNeeded && shownAt > 0 && !isSkipped ? `${shownAt} ${round} ${body}` : undefined;

  useEffect(() => {
    if (!question) return;
    const stopper = new AbortController();
    const listen = async (): Promise<Heard> => {
      const asked = { body: { ...(JSON.parse(body) as ChangeRequest), chartArchive }, signal: stopper.signal };
      for await (const chunk of readJsonLines<RehearsalChunk>(url, asked)) {
        if ("error" in chunk) throw failureFrom(chunk.error);
        if ("preview" in chunk) return chunk;
        setHeard({ question, ...chunk });
      }
      throw new Failure("unreachable", "The rehearsal was cut off.");
    };
    void listen()
      .catch((error: unknown): Heard => ({ error }))
      .then((result) => stopper.signal.aborted || setHeard({ question, ...result }));
    return () => stopper.abort();
  }, [url, question, body, chartArchive]);

  const { progress, error, preview }: Heard = question && heard.question === question ? heard : {};
  const ask = (change: Partial<typeof choice>): void =>
    setChoice((was) => ({ ...was, ...change, round: was.round + 1 }));
  useRetry(isServerDown(error), () => ask({}));
  return {
    state: !isNeeded || preview ? "done" : isSkipped ? "skipped" : error ? "failed" : "running",
    ...{ progress, preview, error: error ?? fileError },
    fields: isSkipped ? { rehearsal: false } : { chartArchive },
    skip: () => ask({ isSkipped: true }),
    resume: () => ask({ isSkipped: false }),
    giveChart(file) {
      setFileError(undefined);
      readRehearsalChart(file).then((archive) => ask({ chartArchive: archive }), setFileError);
    },
  };
}
