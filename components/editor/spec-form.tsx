import { Button } from "@/components/ui/button";
import { FileButton, Select, TextField } from "@/components/ui/field";
import { getIn } from "@/lib/kube/json";
import type { Json, JsonMap, Schema } from "@/lib/kube/types";
import type { ReactNode } from "react";
import { SpecField } from "./spec-field";

interface Props {
  object: JsonMap;
  schema: Schema;
  /** Its kind, name and namespace can still be chosen. */
  isNew: boolean;
  archiveLabel: string;
  /** What the chart's repository says, shown under the version. */
  lookup: ReactNode;
  onChange(path: string[], value: Json | undefined): void;
  onArchive(file: File): void;
}

const GROUPS = {
  Source: ["repo", "chart", "version", "chartContent"],
  Install: ["targetNamespace", "createNamespace", "jobImage", "bootstrap", "failurePolicy"],
  Values: ["valuesContent"],
};

function Group({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div role="group" aria-label={title} className="space-y-3 p-3">
      <h2 className="text-xs font-semibold tracking-wide text-soft uppercase">{title}</h2>
      {children}
    </div>
  );
}

/** Every field that this cluster's CRD has, and none that it lacks. */
export function SpecForm({ object, schema, isNew, archiveLabel, lookup, onChange, onArchive }: Props): ReactNode {
  const properties = schema.properties ?? {};
  const textAt = (...path: string[]): string => String(getIn(object, path) ?? "");
  const field = (name: string): ReactNode => {
    const value = getIn(object, ["spec", name]);
    if (name !== "chartContent")
      return (
        properties[name] && (
          <SpecField
            key={name}
            name={name}
            schema={properties[name]}
            value={value}
            onChange={(next) => onChange(["spec", name], next)}
          />
        )
      );
    return (
      <div key={name} className="space-y-1">
        {lookup}
        <p className="font-medium">chartContent</p>
        <div className="flex flex-wrap items-center gap-2">
          {Boolean(value) && <span>{archiveLabel}</span>}
          <FileButton accept=".tgz,.gz" onFile={onArchive}>
            {value ? "Replace" : "Upload a .tgz"}
          </FileButton>
          {Boolean(value) && <Button onClick={() => onChange(["spec", name], undefined)}>Remove</Button>}
        </div>
        <p className="text-xs text-soft">An uploaded chart needs no repository, and wins over chart.</p>
      </div>
    );
  };
  const others = Object.keys(properties)
    .filter((name) => !Object.values(GROUPS).flat().includes(name))
    .sort();
  const setCount = others.filter((name) => getIn(object, ["spec", name]) !== undefined).length;
  return (
    <div className="divide-y card">
      {isNew && (
        <Group title="Object">
          <Select label="kind" value={textAt("kind")} onChange={(kind) => onChange(["kind"], kind)}>
            <option>HelmChart</option>
            <option>HelmChartConfig</option>
          </Select>
          {["name", "namespace"].map((name) => (
            <TextField
              key={name}
              label={name}
              value={textAt("metadata", name)}
              onChange={(value) => onChange(["metadata", name], value)}
            />
          ))}
        </Group>
      )}
      {Object.entries(GROUPS).map(([title, names]) => {
        const present = names.filter((name) => name in properties);
        return (
          present.length > 0 && (
            <Group key={title} title={title}>
              {present.map(field)}
            </Group>
          )
        );
      })}
      {others.length > 0 && (
        <details className="p-3">
          <summary className="font-medium">All other fields{setCount > 0 && ` (${setCount} set)`}</summary>
          <div className="mt-3 space-y-3">{others.map(field)}</div>
        </details>
      )}
    </div>
  );
}
