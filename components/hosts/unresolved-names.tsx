import { SubjectLinks } from "@/components/ui/subject-links";
import { ReviewButton } from "@/components/change/review-button";
import { TextField } from "@/components/ui/field";
import { Section } from "@/components/ui/layout";
import { StateBadge } from "@/components/ui/state";
import type { UnresolvedName } from "@/lib/server/views/hosts";
import { type HostEntry, parseHosts } from "@/lib/site/hosts/entries";
import type { ReactNode } from "react";

/** None, until what is typed is an address. */
export function entriesOfAnswer(name: string, address = ""): HostEntry[] {
  return /[\s#]/.test(address.trim()) ? [] : parseHosts(`${address} ${name}`).entries;
}

interface Props {
  unresolved: UnresolvedName[];
  addresses: ReadonlyMap<string, string>;
  onAddress(name: string, address: string): void;
}

export function UnresolvedNames({ unresolved, addresses, onAddress }: Props): ReactNode {
  return (
    <Section title="Names that do not resolve">
      <ul className="divide-y card">
        {unresolved.map(({ name, isBootstrap, charts }) => {
          const typed = addresses.get(name) ?? "";
          const [entry] = entriesOfAnswer(name, typed);
          const answers = { address: entry?.address ?? "" };
          return (
            <li key={`${name} ${isBootstrap}`} className="grid items-end gap-3 p-3 md:grid-cols-[1fr_22rem_12rem]">
              <div className="min-w-0 space-y-1 self-center wrap-anywhere">
                <StateBadge state="stuck">{name}</StateBadge>
                <p>
                  Needed by <SubjectLinks subjects={charts} />
                </p>
              </div>
              <TextField
                label={`IP address of ${name}`}
                placeholder="192.0.2.10"
                value={typed}
                onChange={(value) => onAddress(name, value)}
              />
              {isBootstrap ? (
                <p className="text-xs text-soft">
                  A bootstrap Job asks the node, not CoreDNS. Use the lines for the nodes, below.
                </p>
              ) : (
                <ReviewButton
                  look="primary"
                  disabled={!entry}
                  intent={{ type: "fix", subject: charts[0], code: "repo-unreachable", fix: "host", answers }}
                >
                  Review the entry
                </ReviewButton>
              )}
            </li>
          );
        })}
      </ul>
    </Section>
  );
}
