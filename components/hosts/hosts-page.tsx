"use client";

import { ReviewButton } from "@/components/change/review-button";
import { subjectPath } from "@/components/data/api";
import { useView } from "@/components/data/queries";
import { ButtonLink } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { Page, Section } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import { Steps } from "@/components/ui/steps";
import { countOf } from "@/lib/kube/text";
import { SECOND } from "@/lib/kube/time";
import type { Hosts } from "@/lib/server/views/hosts";
import { entriesWith, entriesWithout, type HostEntry, namesOf, parseHosts } from "@/lib/site/hosts/entries";
import type { HandEdits } from "@/lib/site/hosts/hand-edits";
import { CLUSTER_HOSTS_SCOPE, nodeHostsOf } from "@/lib/site/hosts/on-node";
import { type ReactNode, useState } from "react";
import { EntryTable } from "./entry-table";
import { entriesOfAnswer, UnresolvedNames } from "./unresolved-names";

/** Slower than other pages, since each answer costs the API server a few reads. */
const REFRESH = { refetchInterval: 10 * SECOND };

const KEPT_IN = { k3s: "ConfigMap coredns-custom", rke2: "HelmChartConfig rke2-coredns" };

function HandEditWarning({ edits: { evidence, hosts }, view }: { edits: HandEdits; view: Hosts }): ReactNode {
  const move = hosts.length > 0 && !view.failure && (
    // Where the two disagree, the lasting entry is the newer decision.
    <ReviewButton intent={{ type: "hosts", add: entriesWithout(entriesWith(hosts, view.entries), view.entries) }}>
      Move {countOf(namesOf(hosts).length, "name")} to the lasting form
    </ReviewButton>
  );
  return (
    <Notice tone="warning" title="The packaged CoreDNS ConfigMap was edited by hand." action={move}>
      {evidence.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Notice>
  );
}

function Outage({ blockedBy }: NonNullable<Hosts["outage"]>): ReactNode {
  const action = blockedBy && <ButtonLink href={subjectPath(blockedBy)}>Fix {blockedBy.name}</ButtonLink>;
  return (
    <Notice tone="error" title="Cluster DNS does not answer. No host entry helps until it does." action={action} />
  );
}

function Present({ view }: { view: Hosts }): ReactNode {
  const { failure, entries, others } = view;
  if (failure) {
    return (
      <Notice tone="warning" title="Refloat cannot read the present entries, so it will not change them.">
        <p>
          {failure.message} {failure.cure}
        </p>
      </Notice>
    );
  }
  return entries.length + others.length > 0 ? (
    <EntryTable view={view} />
  ) : (
    <p className="rounded-lg border border-dashed px-4 py-3 text-soft">No host entries yet.</p>
  );
}

function OnNodes({ entries }: { entries: HostEntry[] }): ReactNode {
  return (
    <Section
      title="On the nodes"
      intro="For image pulls and bootstrap Jobs. Refloat cannot write files on nodes, so these are for you to apply."
    >
      {entries.length > 0 ? (
        <div role="group" aria-label="On the nodes" className="card p-4">
          <Steps steps={nodeHostsOf(entries).steps} />
        </div>
      ) : (
        <p className="rounded-lg border border-dashed px-4 py-3 text-soft">
          Type an entry above to get its /etc/hosts line and cloud-init snippet.
        </p>
      )}
    </Section>
  );
}

function Editor({ view }: { view: Hosts }): ReactNode {
  const [text, setText] = useState("");
  const [addresses, setAddresses] = useState<ReadonlyMap<string, string>>(new Map());
  const { entries: added, errors } = parseHosts(text);
  const wanted = entriesWith(view.entries, added);
  const answered = [...addresses].flatMap(([name, address]) => entriesOfAnswer(name, address));
  const onNodes = entriesWith(
    view.others.flatMap(({ entries }) => entries),
    entriesWith(wanted, answered),
  );
  return (
    <>
      {view.outage && <Outage {...view.outage} />}
      {view.handEdits && <HandEditWarning edits={view.handEdits} view={view} />}
      {view.unresolved.length > 0 && (
        <UnresolvedNames
          unresolved={view.unresolved}
          addresses={addresses}
          onAddress={(name, address) => setAddresses(new Map(addresses).set(name, address))}
        />
      )}
      <Section title="In CoreDNS" intro={`Kept in the ${KEPT_IN[view.distribution]}, which survives a restart.`}>
        <Present view={view} />
        <div className="space-y-2 card p-4">
          <TextArea
            label="Add entries"
            help="Lines as in /etc/hosts, IPv4 or IPv6. A name that is already here moves to its new address."
            placeholder="192.0.2.10 charts.example.com"
            rows={3}
            value={text}
            onChange={setText}
          />
          <div role="status" aria-label="Problems" className="grid gap-1 empty:hidden">
            {errors.map(({ line, message }) => (
              <StateBadge key={line} state="stuck">
                Line {line}: {message}
              </StateBadge>
            ))}
          </div>
          <ReviewButton
            look="primary"
            disabled={added.length === 0 || errors.length > 0 || view.failure !== undefined}
            intent={{ type: "hosts", add: added }}
            onApplied={() => setText("")}
          >
            Review {added.length > 0 && countOf(namesOf(added).length, "name")}
          </ReviewButton>
        </div>
      </Section>
      <OnNodes entries={onNodes} />
    </>
  );
}

export function HostsPage(): ReactNode {
  return (
    <Page title="Host names" intro={CLUSTER_HOSTS_SCOPE}>
      <Loaded query={useView("/hosts", REFRESH)}>{(view) => <Editor view={view} />}</Loaded>
    </Page>
  );
}
