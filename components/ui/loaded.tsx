import { isFailure } from "@/lib/kube/failure";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./button";
import { FailureNotice } from "./notice";
import { StateIcon } from "./state";

export function Loading({ what = "Loading" }: { what?: string }): ReactNode {
  return (
    <p role="status" className="flex items-center justify-center gap-2 px-4 py-12 text-soft">
      <StateIcon state="working" />
      {what}…
    </p>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="space-y-2 rounded-lg border border-dashed px-4 py-10 text-center">
      <p className="font-medium">{title}</p>
      {children && <div className="mx-auto max-w-prose space-y-3 text-soft">{children}</div>}
    </div>
  );
}

interface Props<View> {
  query: UseQueryResult<View>;
  what?: string;
  children(view: View): ReactNode;
}

/** A view's loading and error states. What was loaded stays on screen through an outage, which the header reports. */
export function Loaded<View>({ query, what, children }: Props<View>): ReactNode {
  const { data, error, refetch } = query;
  if (data !== undefined && (!error || isFailure(error, "unreachable"))) return children(data);
  return error ? (
    <FailureNotice error={error} action={<Button onClick={() => refetch()}>Try again</Button>} />
  ) : (
    <Loading what={what} />
  );
}
