import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";

it("imports every module that has threaded work", () => {
  const modules = readdirSync("lib", { recursive: true, encoding: "utf8" })
    .filter((path) => /(?<!\.test)\.ts$/.test(path) && readFileSync(`lib/${path}`, "utf8").includes(" threaded("))
    .map((path) => `@/lib/${path.slice(0, -".ts".length)}`);
  const imported = [...readFileSync("lib/cli/worker.ts", "utf8").matchAll(/^import "(.*)";/gm)].map(([, path]) => path);
  expect(imported.sort()).toEqual(modules.sort());
});
