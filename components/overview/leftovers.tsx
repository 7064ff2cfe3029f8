import { Section } from "@/components/ui/layout";
import { StateIcon } from "@/components/ui/state";
import { Steps } from "@/components/ui/steps";
import type { Leftover } from "@/lib/diagnose/leftovers";
import { pathOf } from "@/lib/kube/refs";
import type { ReactNode } from "react";

export function Leftovers({ leftovers }: { leftovers: Leftover[] }): ReactNode {
  if (leftovers.length === 0) return null;
  return (
    <Section title="Left behind">
      <ul className="divide-y card">
        {leftovers.map((leftover) => (
          <li key={pathOf(leftover)} className="flex items-start gap-2.5 px-3 py-2.5">
            <StateIcon state="warning" className="mt-0.5" />
            <details className="min-w-0 flex-1 space-y-2">
              <summary className="cursor-pointer font-medium">{leftover.summary}</summary>
              <Steps steps={leftover.steps} />
            </details>
          </li>
        ))}
      </ul>
    </Section>
  );
}
