import type { Judgement } from "@/lib/diagnose/judge";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { Failure } from "@/lib/kube/failure";
import { isApiSubjectKind } from "@/lib/kube/kinds";
import { describeRef, NO_NAMESPACE, type SubjectRef } from "@/lib/kube/refs";
import { isSubjectKind } from "@/lib/kube/subject-kinds";
import { SECOND } from "@/lib/kube/time";
import type { Call } from "@/lib/server/guard";

/** A page shows what is known by then, and fills in when the rest arrives. */
const EVIDENCE_WAIT = 2 * SECOND;

/** The caller's inspector, once it has something to show. */
export async function inspectorOf({ session }: Pick<Call, "session">): Promise<Inspector> {
  const { overview, inspector } = session();
  await overview.ready();
  return inspector;
}

/** The subject that the route's segments name. */
export async function findSubject(
  call: Call,
): Promise<{ inspector: Inspector; ref: SubjectRef; judgement: Judgement }> {
  const { kind = "", namespace: segment = "", name = "" } = call.params;
  const namespace = segment === NO_NAMESPACE ? "" : segment;
  // A server's files can be shown while its API is down, and may say why it is.
  const inspector = kind === "Server" ? call.session().inspector : await inspectorOf(call);
  const judgement = isSubjectKind(kind) ? await inspector.inspect({ kind, namespace, name }, EVIDENCE_WAIT) : undefined;
  if (!isSubjectKind(kind) || !judgement) {
    const [shown, { state, client }] = [describeRef({ kind, namespace, name }), inspector.source];
    const gap = isApiSubjectKind(kind) ? state.gapOf(kind, namespace) : undefined;
    if (gap) throw new Failure(client ? "forbidden" : "not-found", `Refloat cannot see ${shown}.`, { cure: gap });
    throw new Failure("not-found", `${shown} does not exist.`);
  }
  return { inspector, ref: { kind, namespace, name }, judgement };
}

export async function findChart(call: Call): Promise<{ inspector: Inspector; chart: ChartSubject }> {
  const { inspector, judgement, ref } = await findSubject(call);
  if (!isChart(judgement.subject)) throw new Failure("not-found", `${describeRef(ref)} has no release.`);
  return { inspector, chart: judgement.subject };
}
