import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { paths, type Sandbox, startSandbox } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { archive } from "@/fixtures";
import type { Report } from "@/lib/inspect/report";

/** The real scheduler, volume binder and Pod Security say why a pod waits, and the suggested value gets it running. */

const FILES = {
  "values.yaml": "{replicas: 1, nodeSelector: {}, resources: {}, ports: [], securityContext: {}, storageClass: ''}",
  "templates/all.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      nodeSelector: {{ toJson .Values.nodeSelector }}
      containers:
        - name: main
          image: registry.example.test/app:1.0
          ports: {{ toJson .Values.ports }}
          resources: {{ toJson .Values.resources }}
          securityContext: {{ toJson .Values.securityContext }}
      {{- if .Values.storageClass }}
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: {{ .Values.storageClass }}, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      {{- end }}
`,
};
const PATIENCE = { timeout: 60_000, interval: 1000 };

let sandbox: Sandbox;
let taken = 0;

/** A snapshot of the live cluster, judged as if its pods had waited three minutes more. */
async function reportsLater(): Promise<Record<string, Report>> {
  const folder = join(sandbox.dir, `snapshot-${taken++}`);
  await runRefloat(["snapshot", folder, "--kubeconfig", sandbox.kubeconfig]);
  const info = JSON.parse(readFileSync(join(folder, "snapshot.json"), "utf8"));
  const takenAt = new Date(Date.parse(info.takenAt) + 180_000).toISOString();
  writeFileSync(join(folder, "snapshot.json"), JSON.stringify({ ...info, takenAt }));
  const { subjects } = JSON.parse((await runRefloat(["check", "--snapshot", folder, "--json"])).stdout);
  return Object.fromEntries(
    subjects.filter(({ kind }: Report) => kind === "HelmChart").map((report: Report) => [report.name, report]),
  );
}

const install = (name: string, values: object, targetNamespace = "apps") =>
  sandbox.addChart(name, {
    chartContent: archive("app", FILES),
    targetNamespace,
    valuesContent: JSON.stringify(values),
  });
const override = (name: string, values: object) =>
  sandbox.api.create(paths.helmChartConfigs("kube-system"), {
    apiVersion: "helm.cattle.io/v1",
    kind: "HelmChartConfig",
    metadata: { name },
    spec: { valuesContent: JSON.stringify(values) },
  });
const outcomes = async () =>
  Object.fromEntries(
    Object.values(await reportsLater()).map(({ name, state, findings }) => [
      name,
      findings.find(({ severity }) => severity !== "info")?.summary ?? state,
    ]),
  );

beforeAll(async () => {
  sandbox = await startSandbox();
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await sandbox.api.create(paths.namespaces, { metadata: { name: "strict", labels } });
  await Promise.all([
    install("picky", { nodeSelector: { disk: "nvme" } }),
    install("giant", { resources: { requests: { memory: "200Gi" } } }),
    install("homeless", { storageClass: "fast" }),
    install("twins", { replicas: 2, ports: [{ containerPort: 8001, hostPort: 8001 }] }),
    install("lax", {}, "strict"),
  ]);
});

afterAll(() => sandbox?.stop());

it("explains what the real control plane refuses, with values that end it", async () => {
  await expect.poll(outcomes, PATIENCE).toMatchObject({
    picky: expect.stringContaining("lacks the label disk=nvme"),
    giant: expect.stringMatching(/asks for 200Gi memory, and \S+ has 16Gi in all/),
    homeless: expect.stringContaining("names the StorageClass fast, which does not exist"),
    twins: expect.stringContaining("works, but its 2 replicas may not share a node"),
    lax: expect.stringContaining("refused by the Pod Security level restricted"),
  });

  const reports = await reportsLater();
  for (const name of ["picky", "twins", "lax"]) {
    const [key, value] = reports[name]?.findings[0]?.fixes[0]?.questions?.map(({ suggestion }) => suggestion) ?? [];
    await override(name, { [key ?? ""]: JSON.parse(value ?? "") });
  }
  await expect.poll(outcomes, PATIENCE).toMatchObject({ picky: "healthy", twins: "healthy", lax: "healthy" });
});
