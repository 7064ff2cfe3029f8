#!/usr/bin/env node
import { existsSync } from "node:fs";
import module from "node:module";

// Saves parsing the bundle at each start, on versions of Node that can.
module.enableCompileCache?.();

const cli = new URL("../dist/cli/main.js", import.meta.url);
if (!existsSync(cli)) {
  console.error("Refloat has not been built. Run: npm run build");
  process.exit(2);
}
const { main } = await import(cli.href);
await main(process.argv, new URL("..", import.meta.url));
