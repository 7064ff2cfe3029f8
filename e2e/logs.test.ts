import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { paths, startSandbox, waitFor } from "@/e2e/sandbox";
import { NODE_PATH } from "@/e2e/sandbox/node/registration";
import { ENTRY } from "@/e2e/support/cli";
import { environmentWith } from "@/e2e/support/environment";
import { archive } from "@/fixtures";

/** Helm waits for the hook, and the hook for a label on the node. */
const GATED = {
  "templates/hook.yaml": `apiVersion: batch/v1
kind: Job
metadata: {name: gate, annotations: {helm.sh/hook: pre-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {gate: open}
      containers: [{name: main, image: "registry.example.test/app:1.0"}]
`,
};

test("logs --follow prints a running Helm's lines as they come, and ends with it", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  await sandbox.addChart("gated", { chartContent: archive("gated", GATED) });
  await waitFor("the hook", () => sandbox.api.get(paths.jobs("kube-system", "gate")), 100_000);

  const args = [ENTRY, "logs", "gated", "--follow", "--kubeconfig", sandbox.kubeconfig];
  const child = spawn(process.execPath, args, { env: environmentWith() });
  onTestFinished(() => void child.kill());
  const closed = once(child, "close");
  let printed = "";
  child.stdout.on("data", (chunk) => (printed += chunk));
  await waitFor("the log so far", () => printed.includes("helm install"), 100_000);
  expect(printed).not.toContain("STATUS: deployed");

  await sandbox.api.patch(NODE_PATH, { metadata: { labels: { gate: "open" } } });
  expect(await closed).toEqual([0, null]);
  expect(printed).toContain("STATUS: deployed");
});
