import { ProblemText } from "@/components/ui/problem";
import { StateIcon } from "@/components/ui/state";
import type { Problem } from "@/lib/manifest/problem";
import type { ReactNode } from "react";

export function Problems({ problems, gaps = [] }: { problems: Problem[]; gaps?: string[] }): ReactNode {
  return (
    <div role="status" aria-label="Problems" className="space-y-1.5">
      {problems.length + gaps.length === 0 && (
        <p className="flex items-center gap-2 text-soft">
          <StateIcon state="healthy" /> No problems found.
        </p>
      )}
      {gaps.map((gap, i) => (
        <p key={i} className="flex gap-2">
          <StateIcon state="warning" className="mt-0.5" />
          <span className="min-w-0">{gap}</span>
        </p>
      ))}
      {problems.map((problem, i) => (
        <p key={i} className="flex gap-2">
          <ProblemText problem={problem} />
        </p>
      ))}
    </div>
  );
}
