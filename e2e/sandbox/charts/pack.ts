import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { stringify } from "yaml";
import type { Chart } from "./chart";

export interface Package {
  /** The contents of Chart.yaml. */
  metadata: { apiVersion: string; name: string; version: string; appVersion: string; kubeVersion?: string };
  path: string;
  archive: Buffer;
}

/** Writes the chart's archive into `dir`. */
export function pack({ name, version, kubeVersion, values, schema, templates }: Chart, dir: string): Package {
  const metadata = { apiVersion: "v2", name, version, appVersion: version, kubeVersion };
  const files = new Map([
    ["Chart.yaml", stringify(metadata)],
    ["values.yaml", stringify(values)],
  ]);
  if (schema) files.set("values.schema.json", JSON.stringify(schema));
  for (const [file, text] of Object.entries(templates)) files.set(`templates/${file}`, text);

  const cwd = join(dir, version);
  mkdirSync(join(cwd, name, "templates"), { recursive: true });
  for (const [file, text] of files) writeFileSync(join(cwd, name, file), text);
  const path = join(dir, `${name}-${version}.tgz`);
  const entries = [...files.keys()].map((file) => `${name}/${file}`);
  create({ sync: true, gzip: true, portable: true, cwd, file: path }, entries);
  return { metadata, path, archive: readFileSync(path) };
}
