import { useClusterNow } from "@/components/data/time";
import { Empty } from "@/components/ui/loaded";
import { StateBadge } from "@/components/ui/state";
import { formatAge } from "@/lib/kube/time";
import type { TimelineEntry } from "@/lib/server/views/subject";
import type { ReactNode } from "react";

export function Ago({ time, now }: { time: number; now: number }): ReactNode {
  const date = new Date(time);
  return (
    <time
      dateTime={date.toISOString()}
      title={date.toLocaleString()}
      className="whitespace-nowrap text-soft tabular-nums"
    >
      {formatAge(now - time)} ago
    </time>
  );
}

/** Events, Jobs and revisions together, newest first. */
export function Timeline({ entries }: { entries: TimelineEntry[] }): ReactNode {
  const now = useClusterNow();
  if (entries.length === 0)
    return <Empty title="Nothing has happened lately">Kubernetes keeps Events for an hour.</Empty>;
  return (
    <ol aria-label="Timeline" className="divide-y card">
      {entries.map(({ time, type, about, title, text, count = 1, isWarning }, i) => (
        <li key={i} className="grid grid-cols-[4rem_minmax(0,1fr)] gap-x-3 px-3 py-2">
          <Ago time={time} now={now} />
          <div>
            <p className="flex flex-wrap gap-x-2">
              {isWarning ? (
                <StateBadge state="warning">{title}</StateBadge>
              ) : (
                <span className="font-medium">{title}</span>
              )}
              <span className="text-soft">
                {type === "Event" ? about : `${type} ${about}`}
                {count > 1 && `, ${count} times`}
              </span>
            </p>
            {text && <p className="wrap-anywhere whitespace-pre-wrap">{text}</p>}
          </div>
        </li>
      ))}
    </ol>
  );
}
