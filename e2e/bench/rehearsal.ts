import { chartOf } from "@/e2e/rehearsal/charts";
import { Rig } from "@/e2e/rehearsal/rig";
import { type ControlPlane, startControlPlane } from "@/e2e/sandbox";
import { startDashboard } from "@/e2e/support/dashboard";
import type { Preview } from "@/lib/change/preview";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stallDuring } from "./cost";
import { targetTable } from "./table";
import { percentile, timed } from "./timing";

/** Times a rehearsal of a 100-object chart beside Helm's own dry run of it. */

type RehearsalFigures = Record<"helm" | "helmDryRun" | "unchanged" | "changed" | "stall", number>;

const RUNS = 5;
/** It could generate a password, as most charts can, and so is rendered twice where something changes. */
const PARTS = `{{- range $i := until 20 }}
{{- $name := print "part-" $i }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }} }
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }} }
stringData: {password: {{ print ($.Values.password | default (randAlphaNum 16)) $i | quote }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }} }
data:
  {{- range $key := until 40 }}
  setting-{{ $key }}: a value of the length that settings have
  {{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }} }
spec: {selector: {app: {{ $name }} }, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }} }
spec:
  selector: {matchLabels: {app: {{ $name }} }}
  template:
    metadata: {labels: {app: {{ $name }} }}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: main
          image: registry.example.test/app:{{ $.Values.tag }}
          envFrom: [{configMapRef: {name: {{ $name }} }}, {secretRef: {name: {{ $name }} }}]
          resources: {requests: {cpu: 10m, memory: 16Mi}}
{{- end }}
`;

async function measureRehearsal(plane: ControlPlane, major: 3 | 4): Promise<RehearsalFigures> {
  const rig = new Rig(plane);
  const archive = chartOf({ "parts.yaml": PARTS, "values.yaml": "tag: 1\npassword: for-the-benchmark" });
  const chart = await rig.add(`rehearsed-${major}`, archive, major);
  const file = join(plane.dir, "rehearsed.tgz");
  writeFileSync(file, archive);
  const helm = async (verb: string, ...flags: string[]): Promise<void> => {
    const { code, stderr } = await chart.helm(verb, chart.name, file, `--namespace=${chart.name}`, ...flags);
    if (code !== 0) throw new Error(stderr);
  };
  await helm("install");
  const dashboard = await startDashboard(["--kubeconfig", plane.kubeconfig, "--helm", rig.helmOf(major)]);
  const previewOf = async (tag: number, changes: number): Promise<() => Promise<void>> => {
    const body = await chart.request({ values: { tag } });
    return async () => {
      const { outcomes } = (await (await dashboard.fetch("/api/preview", { body })).json()) as Preview;
      // A fast wrong answer must not count.
      const { status, changes: found, summary } = outcomes[0]?.rehearsal ?? {};
      if (status !== "passes" || found?.length !== changes) throw new Error(`The rehearsal says: ${summary}`);
    };
  };
  try {
    const [unchanged, changed] = [await previewOf(1, 0), await previewOf(2, 20)];
    await changed();
    const rounds: Omit<RehearsalFigures, "helm">[] = [];
    // In turn, since a shared machine's speed drifts.
    for (let round = 0; round < RUNS; round++) {
      rounds.push({
        helmDryRun: await timed(() => helm("upgrade", "--dry-run=server", "--set=tag=2")),
        unchanged: await timed(unchanged),
        changed: await timed(changed),
        stall: await stallDuring(dashboard, changed),
      });
    }
    const at = (key: keyof (typeof rounds)[number], share = 0.5): number =>
      percentile(
        rounds.map((round) => round[key]),
        share,
      );
    return {
      helm: major,
      helmDryRun: at("helmDryRun"),
      unchanged: at("unchanged"),
      changed: at("changed"),
      stall: at("stall", 1),
    };
  } finally {
    rig.inspector.close();
    await dashboard.stop();
  }
}

export async function benchRehearsal(): Promise<string> {
  const plane = await startControlPlane({ controllers: false });
  try {
    const tables = [await measureRehearsal(plane, 3), await measureRehearsal(plane, 4)].map((one) =>
      targetTable(`A chart of 100 objects, with Helm ${one.helm}`, [
        ["`helm upgrade --dry-run=server`, ms", one.helmDryRun],
        ["Preview with rehearsal, no object changes, ms", one.unchanged],
        ["Preview with rehearsal, 20 objects change, ms", one.changed],
        ["… ÷ Helm's dry run", one.changed / one.helmDryRun, 2],
        ["Longest stall of the server, ms", one.stall, 100],
      ]),
    );
    return tables.join("\n\n");
  } finally {
    await plane.stop();
  }
}
