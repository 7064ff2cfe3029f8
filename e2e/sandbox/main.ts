import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { startSandbox } from "./index";
import { seedForPeople, UNKNOWN_HOST } from "./scenario";
import { atExit } from "./support/cleanup";

// Everything that is started registers its own clean-up, so leaving is all that Ctrl-C has to do.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));

console.error("Starting the sandbox cluster...");
const sandbox = await startSandbox();
console.error("Installing charts, some of them broken on purpose...");
await seedForPeople(sandbox);
console.error(`To try a host name: ${UNKNOWN_HOST} is at 127.0.0.1.`);
console.error(`Kubeconfig: ${sandbox.kubeconfig}\nManifests:  ${sandbox.deploy.dir}\nCtrl-C removes everything.`);

const flags = process.argv.slice(2);
const isDev = flags[0] === "--dev";
const entry = fileURLToPath(new URL(isDev ? "../../scripts/dev.js" : "../../bin/refloat.js", import.meta.url));
const args = [
  entry,
  "--kubeconfig",
  sandbox.kubeconfig,
  "--helm",
  sandbox.programs.helm,
  ...flags.slice(isDev ? 1 : 0),
];
const dashboard = spawn(process.execPath, args, { stdio: "inherit" });
atExit(() => dashboard.kill());
await once(dashboard, "exit");
await sandbox.stop();
process.exitCode = dashboard.exitCode ?? 1;
