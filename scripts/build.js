// Builds dist/: the command line with esbuild, and the dashboard as Next's standalone server.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { LICENSES_FILE, licensesOf } from "./licenses.js";
import { ROOT, sourceStamp, STAMP_FILE } from "./stamp.js";

process.chdir(ROOT);
const stamp = sourceStamp();
const isCliOnly = process.argv.includes("--cli-only");

/** The Kubernetes library reads kubeconfigs for us. Its typed clients, a megabyte to parse at each start, are never called. */
const withoutTypedClients = {
  name: "without-typed-clients",
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ importer }) =>
      /client-node[\\/]dist[\\/]config\.js$/.test(importer) ? { path: "unused", namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({
      contents: "export let createConfiguration, ServerConfiguration, Headers;",
    }));
  },
};

rmSync(isCliOnly ? "dist/cli" : "dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["lib/cli/main.ts", "lib/cli/worker.ts"],
  outdir: "dist/cli",
  bundle: true,
  metafile: true,
  // Each command loads only its own code.
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  alias: { "@": "." },
  plugins: [withoutTypedClients],
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});

if (!isCliOnly) {
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1" };
  execFileSync(process.execPath, ["node_modules/next/dist/bin/next", "build"], { stdio: ["ignore", "ignore", 2], env });
  // The server opens files that the user names, so Next's tracer also takes in sources that it never needs.
  for (const name of [".next", "node_modules", "package.json", "server.js"]) {
    // npm drops symbolic links when it packs.
    cpSync(`.next/standalone/${name}`, `dist/server/${name}`, { recursive: true, dereference: true });
  }
  cpSync(".next/static", "dist/server/.next/static", { recursive: true });
  writeFileSync(LICENSES_FILE, await licensesOf(Object.keys(metafile.inputs)));
  // Next records where it was built. It never reads that path again, and a package should not carry it.
  for (const file of ["dist/server/server.js", "dist/server/.next/required-server-files.json"]) {
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(JSON.stringify(ROOT).slice(1, -1), "."));
  }
  writeFileSync(STAMP_FILE, stamp);
}
