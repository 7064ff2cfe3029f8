import { displayOf } from "@/lib/change/diff";
import { maskerOf } from "@/lib/inspect/secrets";
import { Failure } from "@/lib/kube/failure";
import { isApiSubjectKind } from "@/lib/kube/kinds";
import { describeRef } from "@/lib/kube/refs";
import type { Call } from "@/lib/server/guard";
import { toYaml } from "@/lib/yaml/write";
import { findSubject } from "./find";

/** The object, masked. */
export async function yamlView(call: Call): Promise<{ yaml: string }> {
  const { inspector, ref } = await findSubject(call);
  const object = isApiSubjectKind(ref.kind) && (await inspector.source.get(ref.kind, ref));
  if (!object) throw new Failure("not-found", `${describeRef(ref)} is not in the API.`);
  return { yaml: toYaml(displayOf(object, maskerOf(inspector, ref))) };
}
