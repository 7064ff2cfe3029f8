import { FailureNotice } from "@/components/ui/notice";
import { ProblemText } from "@/components/ui/problem";
import { StateIcon } from "@/components/ui/state";
import type { Problem } from "@/lib/manifest/problem";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

export function ProblemList({
  query: { data, error },
  onSelect,
}: {
  query: UseQueryResult<{ problems: Problem[] }>;
  onSelect(problem: Problem): void;
}): ReactNode {
  if (error) return <FailureNotice error={error} />;
  return (
    <div role="status" aria-label="Problems" className="min-h-8 space-y-1">
      {data?.problems.length === 0 && (
        <p className="flex items-center gap-2 p-1 text-soft">
          <StateIcon state="healthy" /> No problems found.
        </p>
      )}
      {data?.problems.map((problem, i) => (
        <button
          key={i}
          type="button"
          onClick={() => onSelect(problem)}
          className="flex w-full gap-2 rounded p-1 text-left hover:bg-sunken"
        >
          <ProblemText problem={problem} />
        </button>
      ))}
    </div>
  );
}
