// Records the bundled demo snapshot from the sandbox. Run it after a build: npm run demo
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { promisify } from "node:util";
import { startSandbox } from "@/e2e/sandbox";
import { addNetworkDeadlock, seedForPeople } from "@/e2e/sandbox/scenario";

const sandbox = await startSandbox();
try {
  await seedForPeople(sandbox);
  await addNetworkDeadlock(sandbox);
  rmSync("demo", { recursive: true, force: true });
  await promisify(execFile)(process.execPath, [
    "bin/refloat.js",
    "snapshot",
    "demo",
    "--kubeconfig",
    sandbox.kubeconfig,
  ]);
} finally {
  await sandbox.stop();
}
