import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import type { Mirror } from "@/lib/site/registries/model";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Removable } from "./removable";

export function MirrorFields({ mirror, onChange }: { mirror: Mirror; onChange(mirror: Mirror): void }): ReactNode {
  const { registry, endpoints, rewrites } = mirror;
  const set = (change: Partial<Mirror>): void => onChange({ ...mirror, ...change });
  return (
    <>
      <TextField
        label="Registry"
        help="As image names spell it, with its port. * stands for every other registry."
        placeholder="docker.io"
        value={registry}
        onChange={(value) => set({ registry: value })}
      />
      {endpoints.map((endpoint, i) => (
        <Removable
          key={i}
          label={`Remove endpoint ${i + 1}`}
          onRemove={() => set({ endpoints: endpoints.toSpliced(i, 1) })}
        >
          <TextField
            label={`Endpoint ${i + 1}`}
            placeholder="https://mirror.example.com:5000"
            value={endpoint}
            onChange={(value) => set({ endpoints: endpoints.with(i, value) })}
          />
        </Removable>
      ))}
      {rewrites.map((rewrite, i) => (
        <Removable
          key={i}
          label={`Remove rewrite ${i + 1}`}
          onRemove={() => set({ rewrites: rewrites.toSpliced(i, 1) })}
        >
          <div className="grid grid-cols-2 items-end gap-2">
            <TextField
              label="Rewrite the path"
              placeholder="^rancher/(.*)"
              value={rewrite.pattern}
              onChange={(pattern) => set({ rewrites: rewrites.with(i, { ...rewrite, pattern }) })}
            />
            <TextField
              label="To"
              placeholder="mirror/rancher/$1"
              value={rewrite.replacement}
              onChange={(replacement) => set({ rewrites: rewrites.with(i, { ...rewrite, replacement }) })}
            />
          </div>
        </Removable>
      ))}
      <div className="flex flex-wrap gap-1">
        <Button look="quiet" icon={Plus} onClick={() => set({ endpoints: [...endpoints, ""] })}>
          Add an endpoint
        </Button>
        <Button
          look="quiet"
          icon={Plus}
          onClick={() => set({ rewrites: [...rewrites, { pattern: "", replacement: "" }] })}
        >
          Add a rewrite
        </Button>
      </div>
    </>
  );
}
