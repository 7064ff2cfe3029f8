import type { State } from "@/lib/diagnose/finding";
import { CircleCheck, CircleHelp, CircleX, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

/** Each state has a shape and a word of its own, so that colour never stands alone. */
export const STATE_LOOKS: Record<State, { icon: LucideIcon; label: string; colour: string }> = {
  stuck: { icon: CircleX, label: "Stuck", colour: "text-bad" },
  warning: { icon: TriangleAlert, label: "Warning", colour: "text-warn" },
  working: { icon: LoaderCircle, label: "Working", colour: "text-busy" },
  unknown: { icon: CircleHelp, label: "Unknown", colour: "text-soft" },
  healthy: { icon: CircleCheck, label: "Healthy", colour: "text-good" },
};

export function StateIcon({ state, className = "" }: { state: State; className?: string }): ReactNode {
  const { icon: Icon, colour } = STATE_LOOKS[state];
  return (
    <Icon
      aria-hidden
      className={`size-4 shrink-0 ${colour} ${state === "working" ? "motion-safe:animate-spin" : ""} ${className}`}
    />
  );
}

export function StateBadge({ state, children }: { state: State; children?: ReactNode }): ReactNode {
  const { label, colour } = STATE_LOOKS[state];
  return (
    <span className={`inline-flex items-start gap-1.5 ${state === "healthy" ? "text-soft" : `font-medium ${colour}`}`}>
      <StateIcon state={state} className="mt-0.5" />
      {children ?? label}
    </span>
  );
}
