"use client";

import { useView } from "@/components/data/queries";
import { useNow } from "@/components/data/time";
import { Page, Section, Table } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Empty, Loaded } from "@/components/ui/loaded";
import { STATE_LOOKS, StateBadge } from "@/components/ui/state";
import { STATES } from "@/lib/diagnose/finding";
import { countOf, listOf } from "@/lib/kube/text";
import { formatAge } from "@/lib/kube/time";
import type { FleetView } from "@/lib/server/views/fleet";
import { Fragment, type ReactNode } from "react";

type Cluster = FleetView["clusters"][number];

function ClusterRow({
  cluster: { context, phase, failure, asOf, counts, causes, serverVersion },
  now,
}: {
  cluster: Cluster;
  now: number;
}): ReactNode {
  const hasData = phase === "live" || phase === "stale";
  return (
    <tr>
      <th scope="row" className="max-sm:basis-full">
        <Link href="/" query={{ context }} className="link font-medium">
          {context}
        </Link>
        <p className="text-xs text-soft">{serverVersion}</p>
      </th>
      {STATES.map((state) => (
        <td
          key={state}
          className={`tabular-nums ${hasData && counts[state] > 0 ? "" : "max-sm:hidden"} ${counts[state] > 0 && state !== "healthy" ? `font-semibold ${STATE_LOOKS[state].colour}` : "text-soft"}`}
        >
          {hasData ? counts[state] : "–"}
          <span className="sm:hidden"> {state}</span>
        </td>
      ))}
      <td className="w-1/2 min-w-64 max-sm:basis-full">
        {phase === "connecting" && <StateBadge state="working">Connecting</StateBadge>}
        {failure && (
          <StateBadge state={hasData ? "warning" : "stuck"}>
            {hasData && `Stale for ${formatAge(now - (asOf ?? now))}. `}
            {failure.message}
          </StateBadge>
        )}
        <p className="font-mono text-xs leading-5 text-soft">{listOf(causes.map(({ code }) => code))}</p>
      </td>
    </tr>
  );
}

function Fleet({ view: { clusters, shared, omitted } }: { view: FleetView }): ReactNode {
  const now = useNow();
  if (clusters.length === 0)
    return <Empty title="There is no fleet here">Start Refloat with a kubeconfig that has several contexts.</Empty>;
  return (
    <>
      {shared.length > 0 && (
        <Section title="Shared causes">
          <ul className="divide-y card">
            {shared.map(({ code, title, contexts }) => (
              <li key={code} className="space-y-0.5 px-3 py-2.5">
                <p className="font-medium">{title}</p>
                <p className="text-soft">
                  On {countOf(contexts.length, "cluster")}:{" "}
                  {contexts.map((context, i) => (
                    <Fragment key={context}>
                      {i > 0 && ", "}
                      <Link href="/" query={{ context, q: code }}>
                        {context}
                      </Link>
                    </Fragment>
                  ))}
                </p>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title="Clusters" intro={omitted > 0 && `${omitted} more contexts are past the limit, and not shown.`}>
        <Table
          label="Clusters"
          stacks
          columns={["Context", ...STATES.map((state) => STATE_LOOKS[state].label), "Causes"]}
        >
          {clusters.map((cluster) => (
            <ClusterRow key={cluster.context} cluster={cluster} now={now} />
          ))}
        </Table>
      </Section>
    </>
  );
}

export function FleetPage(): ReactNode {
  return (
    <Page
      title="Fleet"
      intro="Every context of the kubeconfig. A cluster is watched while it is looked at, and let go two minutes after."
    >
      <Loaded query={useView("/fleet", { refetchInterval: 1000 })}>{(view) => <Fleet view={view} />}</Loaded>
    </Page>
  );
}
