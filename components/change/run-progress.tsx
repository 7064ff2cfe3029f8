import { useCluster } from "@/components/data/cluster";
import { POLL, useView } from "@/components/data/queries";
import { store, useStored } from "@/components/data/tab-storage";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import type { Run } from "@/lib/change/receipts";
import { pathOf } from "@/lib/kube/refs";
import { SECOND } from "@/lib/kube/time";
import { useMutation } from "@tanstack/react-query";
import { CircleDashed } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { LiveStates } from "./live-states";
import { lastWriteKey, type Written } from "./written";

/** How far the server is with this apply, for as long as it is under way. */
export function useRun(fingerprint: string | undefined): Run | undefined {
  const { data } = useView("/run", {
    query: { fingerprint },
    enabled: Boolean(fingerprint),
    refetchInterval: SECOND,
    gcTime: 0,
  });
  return data?.run;
}

/**
 * Takes a bulk run that another tab started for this tab's last write, so that its banner has Stop and then Undo.
 * One that has ended is only offered, since its banner may have been dismissed.
 */
export function JoinedRun(): ReactNode {
  const { context, readOnly } = useCluster();
  const key = lastWriteKey(context);
  const written = useStored<Written>(key);
  const { run, ended } = useView("/run", { ...POLL, enabled: !readOnly, gcTime: 0 }).data ?? {};
  const isElsewhere = (one: Run | undefined): one is Run => Boolean(one) && one?.fingerprint !== written?.fingerprint;
  const join = ({ title, fingerprint }: Run): void =>
    store(key, { title, fingerprint, sentAt: Date.now() } satisfies Written);
  const joinRunning = useEffectEvent(() => isElsewhere(run) && join(run));
  useEffect(() => void joinRunning(), [run?.fingerprint]);
  return !run && isElsewhere(ended) && <Button onClick={() => join(ended)}>Show the result of your last run</Button>;
}

export function StopButton({ fingerprint }: { fingerprint: string }): ReactNode {
  const cluster = useCluster();
  const stop = useMutation({ mutationFn: () => cluster.post("/run", { fingerprint }) });
  return (
    <Button
      disabled={stop.isPending}
      title="Nothing more is written. What is written stays."
      onClick={() => stop.mutate()}
    >
      Stop
    </Button>
  );
}

/** Each chart's turn, while a change runs them one after another. */
export function RunProgress({
  title,
  run: { charts, finished },
  action,
}: {
  title: string;
  run: Run;
  action?: ReactNode;
}): ReactNode {
  const [current, ...waiting] = charts.slice(finished);
  return (
    <Notice title={title} action={action}>
      {current && (
        <p role="group" aria-label="Progress" className="flex flex-wrap gap-x-4 gap-y-1">
          <LiveStates charts={charts.slice(0, finished)} />
          <StateBadge state="working">{current.name}: running</StateBadge>
          {waiting.map((chart) => (
            <span key={pathOf(chart)} className="inline-flex items-center gap-1.5 text-soft">
              <CircleDashed aria-hidden className="size-4" />
              {chart.name}: not yet
            </span>
          ))}
        </p>
      )}
    </Notice>
  );
}
