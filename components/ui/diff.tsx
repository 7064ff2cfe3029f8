import type { DiffLine } from "@/lib/change/diff";
import type { ReactNode } from "react";

const LOOKS = {
  added: { sign: "+", className: "bg-good-wash" },
  removed: { sign: "−", className: "bg-bad-wash" },
  same: { sign: " ", className: "text-soft" },
  gap: { sign: "⋯", className: "bg-sunken text-soft" },
};
const MAX_LINES = 3000;

export function Diff({ lines, label }: { lines: DiffLine[]; label: string }): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      className="overflow-hidden rounded-md border bg-card py-1 font-mono text-xs leading-5"
    >
      {lines.slice(0, MAX_LINES).map(({ type, text }, i) => (
        <div key={i} className={`flex gap-2 px-2 ${LOOKS[type].className}`}>
          <span className="w-2 shrink-0 select-none">{LOOKS[type].sign}</span>
          <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">{text}</span>
        </div>
      ))}
      {lines.length > MAX_LINES && (
        <p className="px-2 font-sans text-soft">{lines.length - MAX_LINES} more lines are not shown.</p>
      )}
    </div>
  );
}
