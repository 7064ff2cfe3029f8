import { FailureNotice } from "@/components/ui/notice";
import { ProblemText } from "@/components/ui/problem";
import { StateIcon } from "@/components/ui/state";
import type { Problem } from "@/lib/manifest/problem";
import type { ReactNode } from "react";

export function ProblemList({
  problems,
  error,
  onSelect,
}: {
  problems?: Problem[];
  error: Error | null;
  onSelect(problem: Problem): void;
}): ReactNode {
  if (error) return <FailureNotice error={error} />;
  return (
    <div role="status" aria-label="Problems" className="min-h-8 space-y-1">
      {problems?.length === 0 && (
        <p className="flex items-center gap-2 p-1 text-soft">
          <StateIcon state="healthy" /> No problems found.
        </p>
      )}
      {problems?.map((problem, i) => (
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
