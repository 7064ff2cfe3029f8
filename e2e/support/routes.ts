import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const APP = fileURLToPath(new URL("../../app", import.meta.url));

export interface AppEntry {
  /** With its `[segments]` still in it. */
  path: string;
  isPage: boolean;
  source: string;
  methods: string[];
}

/** Every page and route under app/, so that a new one is tested without being listed anywhere. */
export function appEntries(): AppEntry[] {
  const files = readdirSync(APP, { recursive: true, encoding: "utf8" }).filter((file) =>
    /(^|\/)(page|route)\.[jt]sx?$/.test(file),
  );
  return files.map((file) => {
    const source = readFileSync(join(APP, file), "utf8");
    const isPage = /page\.\w+$/.test(file);
    const path = `/${file}`.replace(/\/\(\w+\)/g, "").replace(/\/[^/]+$/, "") || "/";
    const exported = [...source.matchAll(/export (?:const|(?:async )?function) ([A-Z]+)\b/g)].map(
      ([, method = ""]) => method,
    );
    return { path, isPage, source, methods: isPage ? ["GET"] : exported };
  });
}

export function fillPath(path: string, kind: string, name: string): string {
  return path.replace("[kind]", kind).replace("[namespace]", "kube-system").replace("[name]", name);
}
