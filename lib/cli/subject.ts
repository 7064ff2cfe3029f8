import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { Failure } from "@/lib/kube/failure";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { describeRef, type SubjectRef } from "@/lib/kube/refs";
import { SUBJECT_KINDS } from "@/lib/kube/subject-kinds";
import { listOf } from "@/lib/kube/text";

/** The subject that a command line names. */

export function parseSubject(text: string, defaultNamespace = ADDON_NAMESPACE): SubjectRef {
  const server = /^Server\/([^/]+)$/.exec(text)?.[1];
  // No namespace has a capital.
  if (server) return { kind: "Server", namespace: "", name: server };
  const [name = "", namespace = defaultNamespace, typed = "helmchart", ...extra] = text.split("/").reverse();
  const kind = SUBJECT_KINDS.find((one) => one.toLowerCase() === typed.toLowerCase().replace(/s$/, ""));
  if (!kind || !name || extra.length > 0)
    throw new Failure(
      "invalid",
      `"${text}" is not [KIND/]NAMESPACE/NAME, where KIND is one of ${listOf(SUBJECT_KINDS)}.`,
    );
  return { kind, namespace, name };
}

export async function requireChart(inspector: Inspector, ref: SubjectRef): Promise<ChartSubject> {
  const judgement = await inspector.inspect(ref);
  if (!judgement) throw new Failure("not-found", `${describeRef(ref)} does not exist.`);
  if (!isChart(judgement.subject)) throw new Failure("not-found", `${describeRef(ref)} has no release.`);
  return judgement.subject;
}
