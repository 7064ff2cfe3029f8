import { isServerDown } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useOverview } from "@/components/data/live";
import { store, useStored } from "@/components/data/tab-storage";
import { useNow } from "@/components/data/time";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { countOf } from "@/lib/kube/text";
import { formatAge } from "@/lib/kube/time";
import type { ReactNode } from "react";
import { NamespaceForm, useIsLockedOut } from "./namespace-form";

/** Says, on every page, when what is shown is not the cluster as it is now. */
export function SourceNotices({ lostAt }: { lostAt?: number }): ReactNode {
  const { mode, context } = useCluster();
  const { data, error } = useOverview();
  const [now, isLockedOut] = [useNow(), useIsLockedOut()];
  const { phase, asOf = now, failure, hidden = [], skipped, serverChange } = data?.status ?? {};
  const seenKey = `refloat/server-change/${context ?? ""}`;
  const seen = useStored<{ at: number }>(seenKey);
  const staleSince = phase === "stale" ? asOf : data && lostAt;
  const notes = [...hidden, ...(skipped ? [`${countOf(skipped, "damaged object")} could not be read.`] : [])];
  return (
    <>
      {mode === "demo" && (
        <Notice title="This is a demo, not your cluster.">
          <p>
            It is a recording of a test cluster, and nothing can be applied. To see your own, start Refloat with{" "}
            <code className="font-mono text-xs whitespace-nowrap">--kubeconfig FILE</code>.
          </p>
        </Notice>
      )}
      {mode === "snapshot" && data && (
        <Notice>This is a read-only snapshot, taken {new Date(asOf).toLocaleString()}.</Notice>
      )}
      {serverChange && serverChange.at !== seen?.at && (
        <Notice
          tone="warning"
          title={`The server has changed: ${context} may now be another cluster.`}
          action={<Button onClick={() => store(seenKey, { at: serverChange.at })}>Understood</Button>}
        >
          <p>
            The kubeconfig was replaced {formatAge(now - serverChange.at)} ago. It names another address or certificate
            authority, and these pages now show {serverChange.to}. A review or Undo that was made on another cluster is
            refused.
          </p>
        </Notice>
      )}
      {staleSince !== undefined && (
        <Notice
          tone="warning"
          title={`This is stale: it was last current ${formatAge(now - staleSince)} ago. Refloat keeps trying.`}
        >
          <p>
            {phase === "stale" && lostAt === undefined
              ? failure?.message
              : (error?.message ?? "The connection to Refloat's server is lost.")}
          </p>
          {isServerDown(error) && <p>A link that you click opens once it is back.</p>}
          {phase === "stale" && failure?.code === "unauthorized" && <p>{failure.cure}</p>}
        </Notice>
      )}
      {isLockedOut && (
        <Notice>
          <NamespaceForm />
        </Notice>
      )}
      {notes.length > 0 && !error && !isLockedOut && (
        <Notice>
          <details>
            <summary>Some of the cluster is hidden, so some verdicts may be unknown.</summary>
            <ul className="mt-1 list-disc space-y-0.5 pl-5">
              {notes.map((note) => (
                <li key={note}>{note}</li>
              ))}
            </ul>
            {hidden.some((note) => note.includes("HelmCharts")) && mode !== "snapshot" && (
              <div className="pt-2">
                <NamespaceForm />
              </div>
            )}
          </details>
        </Notice>
      )}
    </>
  );
}
