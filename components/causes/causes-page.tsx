import { Page, Section } from "@/components/ui/layout";
import { StateBadge } from "@/components/ui/state";
import { STATES } from "@/lib/diagnose/finding";
import type { CausesView } from "@/lib/server/views/causes";
import type { ReactNode } from "react";

export function CausesPage({ states, notes, sections }: CausesView): ReactNode {
  return (
    <div className="max-w-4xl">
      <Page title="Causes" intro="Everything that Refloat can find, in the order of the install chain.">
        <Section title="How a verdict is made">
          <div className="space-y-3 card p-4">
            <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-1.5">
              {STATES.map((state) => (
                <div key={state} className="contents">
                  <dt>
                    <StateBadge state={state} />
                  </dt>
                  <dd>{states[state]}</dd>
                </div>
              ))}
            </dl>
            <ul className="list-disc space-y-1 pl-5">
              {notes.map((note) => (
                <li key={note}>{note}</li>
              ))}
            </ul>
          </div>
        </Section>
        {sections.map(({ title, causes }) => (
          <Section key={title} title={title}>
            <div className="divide-y overflow-hidden card">
              {causes.map(({ code, severity, title: headline, meaning, remedy }) => (
                <article key={code} id={code} className="scroll-mt-4 space-y-1 p-4 target:bg-busy-wash">
                  <h3 className="font-semibold">{headline}</h3>
                  <p className="text-xs text-soft">
                    {severity} · <code className="font-mono">{code}</code>
                  </p>
                  <p>{meaning}</p>
                  <p>
                    <b className="font-medium">What to do:</b> {remedy}
                  </p>
                </article>
              ))}
            </div>
          </Section>
        ))}
      </Page>
    </div>
  );
}
