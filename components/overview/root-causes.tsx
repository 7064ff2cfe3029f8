import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { Button, ButtonLink } from "@/components/ui/button";
import { Section } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { StateIcon } from "@/components/ui/state";
import { groupByRoot } from "@/lib/diagnose/roots";
import { groupBy } from "@/lib/kube/collections";
import { keyOf } from "@/lib/kube/refs";
import type { Row } from "@/lib/server/rows";
import { Wrench } from "lucide-react";
import { Fragment, memo, type ReactNode, useState } from "react";

const SHOWN_AT_FIRST = 5;
const MAX_NAMES = 8;

/** A kind is named where it differs from that of the name before. */
function Names({ rows, after }: { rows: Row[]; after?: Row }): ReactNode {
  return (
    <>
      {rows.slice(0, MAX_NAMES).map((row, i) => (
        <Fragment key={keyOf(row)}>
          {i > 0 && ", "}
          {row.kind !== (rows[i - 1] ?? after)?.kind && `${row.kind} `}
          <Link href={subjectPath(row)} className="link font-medium text-ink">
            {row.name}
          </Link>
        </Fragment>
      ))}
      {rows.length > MAX_NAMES && ` and ${rows.length - MAX_NAMES} more`}
    </>
  );
}

/** Stuck subjects under the cause to act on, faults of the cluster first, and then those that hold up the most. */
export const RootCauses = memo(function RootCauses({ subjects }: { subjects: Row[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const { readOnly } = useCluster();
  const blockers = new Set(subjects.map((row) => row.blockedBy));
  const involved = subjects.filter((row) => row.state === "stuck" || blockers.has(keyOf(row)));
  const causes = [
    ...groupBy(
      groupByRoot(involved, (row) => row.blockedBy),
      ({ root }) => root.fault ?? root.cause,
    ).values(),
  ]
    .map((groups) => ({
      first: groups[0].root,
      roots: groups.map(({ root }) => root),
      blocked: groups.flatMap(({ blocked }) => blocked),
    }))
    .sort((a, b) => b.roots.length + b.blocked.length - (a.roots.length + a.blocked.length))
    .sort((a, b) => Number(!a.first.fault) - Number(!b.first.fault));
  if (causes.length === 0) return null;

  const more = causes.length > SHOWN_AT_FIRST && (
    <Button look="quiet" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? "Show fewer" : `Show all ${causes.length}`}
    </Button>
  );
  return (
    <Section title="Root causes" actions={more}>
      <ul className="divide-y card">
        {causes.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map(({ first, roots, blocked }) => (
          <li key={keyOf(first)} className="flex items-start gap-2.5 px-3 py-2.5">
            <StateIcon state={first.state} className="mt-0.5" />
            <div className="min-w-0 flex-1 space-y-0.5">
              <p className="font-medium">{first.fault ?? first.cause}</p>
              <p className="text-soft">
                {first.fault && "A fault of the cluster. It holds up "}
                <Names rows={roots} />
                {blocked.length > 0 && (
                  <>
                    {first.blockedBy ? " · in a cycle with " : " · blocks "}
                    <Names rows={blocked} after={roots.at(-1)} />
                  </>
                )}
              </p>
            </div>
            {first.hasFix && !readOnly && (
              <ButtonLink
                icon={Wrench}
                href={subjectPath(first)}
                query={{ fix: 1 }}
                aria-label={`Fix ${first.name}`}
                className="self-center"
              >
                Fix
              </ButtonLink>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
});
