import { Steps } from "@/components/ui/steps";
import type { Step } from "@/lib/site/step";
import type { ReactNode } from "react";

/** What to do by hand on a node. A file's lines are shown for copying, as a command is. */
export function NodeSteps({ steps, isOrdered }: { steps: readonly Step[]; isOrdered?: boolean }): ReactNode {
  const shown = steps.map(({ text, command, snippet }) => ({ text, command: command ?? snippet }));
  return <Steps steps={shown} isOrdered={isOrdered} />;
}
