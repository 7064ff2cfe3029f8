import { Select } from "@/components/ui/field";
import { Section } from "@/components/ui/layout";
import { Steps } from "@/components/ui/steps";
import type { Registries } from "@/lib/site/registries/model";
import { registriesPlacement, type RegistriesSite } from "@/lib/site/registries/placement";
import type { ReactNode } from "react";

const READERS = ["node", "system-agent", "rancher"] as const;

export function Placement({
  site,
  form,
  onChange,
}: {
  site: RegistriesSite;
  form: Registries;
  onChange(change: Partial<RegistriesSite>): void;
}): ReactNode {
  return (
    <Section title="Where it goes">
      <div className="space-y-4 card p-3">
        <div className="grid gap-2 sm:grid-cols-[8rem_1fr]">
          <Select
            label="Distribution"
            value={site.distribution}
            onChange={(value) => onChange({ distribution: value === "rke2" ? value : "k3s" })}
          >
            <option value="k3s">k3s</option>
            <option value="rke2">RKE2</option>
          </Select>
          <Select
            label="Who reads it"
            value={site.reader}
            onChange={(value) => onChange({ reader: READERS.find((reader) => reader === value) })}
          >
            <option value="node">Nodes that I set up</option>
            <option value="rancher">Nodes that Rancher provisions</option>
            <option value="system-agent">rancher-system-agent</option>
          </Select>
        </div>
        <Steps steps={registriesPlacement(site, form).steps} isOrdered />
      </div>
    </Section>
  );
}
