import { Button } from "@/components/ui/button";
import { parseEndpoint } from "@/lib/site/registries/endpoint";
import type { Registries } from "@/lib/site/registries/model";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { HostFields } from "./host-fields";
import { MirrorFields } from "./mirror-fields";
import { RemovableCard } from "./removable";

export function RegistriesForm({ form, onChange }: { form: Registries; onChange(form: Registries): void }): ReactNode {
  const { mirrors, configs } = form;
  // The key must equal an endpoint's host and port as text, which is easy to get wrong by hand.
  const nextHost = mirrors
    .flatMap(({ endpoints }) => endpoints.map((address) => parseEndpoint(address.trim())?.host))
    .find((host) => host && !configs.some((config) => config.host === host));
  return (
    <>
      {mirrors.map((mirror, i) => (
        <RemovableCard
          key={i}
          label={mirror.registry ? `Mirror for ${mirror.registry}` : "New mirror"}
          onRemove={() => onChange({ ...form, mirrors: mirrors.toSpliced(i, 1) })}
        >
          <MirrorFields
            mirror={mirror}
            onChange={(changed) => onChange({ ...form, mirrors: mirrors.with(i, changed) })}
          />
        </RemovableCard>
      ))}
      {configs.map((config, i) => (
        <RemovableCard
          key={i}
          label={config.host ? `TLS and login for ${config.host}` : "New TLS settings and login"}
          onRemove={() => onChange({ ...form, configs: configs.toSpliced(i, 1) })}
        >
          <HostFields
            config={config}
            onChange={(changed) => onChange({ ...form, configs: configs.with(i, changed) })}
          />
        </RemovableCard>
      ))}
      <div className="flex flex-wrap gap-2">
        <Button
          icon={Plus}
          onClick={() => onChange({ ...form, mirrors: [...mirrors, { registry: "", endpoints: [""], rewrites: [] }] })}
        >
          Add a mirror
        </Button>
        <Button icon={Plus} onClick={() => onChange({ ...form, configs: [...configs, { host: nextHost ?? "" }] })}>
          Add a CA or login
        </Button>
      </div>
    </>
  );
}
