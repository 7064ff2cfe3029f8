import type { Problem } from "@/lib/manifest/problem";
import type { ReactNode } from "react";
import { StateIcon } from "./state";

/** For a flex row. */
export function ProblemText({
  problem: { severity, line, message, suggestion },
}: {
  problem: Pick<Problem, "severity" | "line" | "message" | "suggestion">;
}): ReactNode {
  return (
    <>
      <StateIcon state={severity === "error" ? "stuck" : "warning"} className="mt-0.5" />
      <span className="min-w-0">
        <b className="font-medium">Line {line}:</b> {message} <span className="text-soft">{suggestion}</span>
      </span>
    </>
  );
}
