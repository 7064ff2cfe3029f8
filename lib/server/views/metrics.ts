import { STATES } from "@/lib/diagnose/finding";
import { API_SUBJECT_KINDS } from "@/lib/kube/kinds";
import { SECOND } from "@/lib/kube/time";
import type { Call } from "@/lib/server/guard";
import { Gauge, Registry } from "prom-client";

/** What the caller's own identity can see. */
export async function metrics({ session }: Call): Promise<Response> {
  const { inspector, overview } = session();
  // A cluster that cannot be read is a metric too.
  await overview.ready().catch(() => undefined);
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] });
  const { phase, asOf } = inspector.source.status();
  gauge("refloat_up", "1 while the verdicts are current; 0 while the cluster cannot be read.").set(
    Number(phase === "live" || phase === "snapshot"),
  );
  gauge("refloat_stale_seconds", "How long ago the verdicts were last current; 0 while they are.").set(
    phase === "stale" && asOf ? (Date.now() - asOf) / SECOND : 0,
  );
  const subjects = gauge("refloat_subjects", "Subjects by kind and state.", ["kind", "state"]);
  const causes = gauge("refloat_causes", "Stuck and warning subjects by the code of their first finding.", [
    "state",
    "cause",
  ]);

  if (phase !== "failed")
    for (const kind of API_SUBJECT_KINDS) for (const state of STATES) subjects.set({ kind, state }, 0);
  for (const { kind, state, findings } of inspector.all().map(({ verdict }) => verdict)) {
    subjects.inc({ kind, state });
    if (state === "stuck" || state === "warning") causes.inc({ state, cause: findings[0]?.code ?? "" });
  }
  return new Response(await registry.metrics(), {
    headers: { "Content-Type": registry.contentType, "Cache-Control": "no-store" },
  });
}
