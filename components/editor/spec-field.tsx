import { Checkbox, Select, TextArea, TextField } from "@/components/ui/field";
import { getIn, jsonEqual } from "@/lib/kube/json";
import type { Json, Schema } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import { type ReactNode, useState } from "react";
import { readField } from "./read-field";

interface Props {
  name: string;
  schema: Schema;
  value: Json | undefined;
  /** Undefined removes the field. */
  onChange(value: Json | undefined): void;
}

const LONG_TEXTS = ["valuesContent", "repoCA"];

/** A CRD's description runs on to flags and links; its first sentence is the help. */
function helpOf({ description = "" }: Schema): string {
  return description.split(/(?<=\.)\s|\n/)[0] ?? "";
}

/** A field with structure, as YAML of its own. The document takes it whenever it parses. */
function YamlField({ name, schema, value, onChange }: Props): ReactNode {
  const [typed, setTyped] = useState<{ text: string; value: Json | undefined; problem?: string }>();
  const own = typed && jsonEqual(typed.value, value) ? typed : undefined;
  const change = (text: string): void => {
    const { value: read, problem } = readField(name, text);
    const next = problem ? value : read;
    setTyped({ text, value: next, problem: problem && `Not taken yet. Line ${problem.line}: ${problem.message}.` });
    if (!problem) onChange(next);
  };
  return (
    <TextArea
      label={name}
      rows={3}
      help={own?.problem ?? `${helpOf(schema)} As YAML.`}
      value={own?.text ?? (value === undefined ? "" : toYaml(value))}
      onChange={change}
    />
  );
}

/** One field of the spec, as the control that its schema calls for. */
export function SpecField(props: Props): ReactNode {
  const { name, schema, value, onChange } = props;
  const shared = { label: name, help: helpOf(schema) };
  const text = value === undefined || value === null || typeof value === "object" ? "" : String(value);
  const setText = (typed: string): void => onChange(typed || undefined);
  if (schema.type === "boolean")
    return <Checkbox {...shared} checked={value === true} onChange={(isOn) => onChange(isOn || undefined)} />;
  if (schema.enum) {
    return (
      <Select {...shared} value={text} onChange={setText}>
        <option value="">Not set{schema.default ? ` (${String(schema.default)})` : ""}</option>
        {[...new Set([...schema.enum.map(String), text])].filter(Boolean).map((option) => (
          <option key={option}>{option}</option>
        ))}
      </Select>
    );
  }
  if (LONG_TEXTS.includes(name))
    return <TextArea {...shared} rows={name === "valuesContent" ? 8 : 4} value={text} onChange={setText} />;
  if (schema.type === "string") return <TextField {...shared} value={text} onChange={setText} />;
  if (schema.type === "integer")
    return (
      <TextField
        {...shared}
        inputMode="numeric"
        value={text}
        onChange={(typed) => onChange(/^\d{1,9}$/.test(typed) ? Number(typed) : typed || undefined)}
      />
    );
  if (jsonEqual(Object.keys(schema.properties ?? {}), ["name"])) {
    return (
      <TextField
        {...shared}
        value={String(getIn(value, ["name"]) ?? "")}
        onChange={(typed) => onChange(typed ? { name: typed } : undefined)}
      />
    );
  }
  return <YamlField {...props} />;
}
