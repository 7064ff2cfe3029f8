import { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import type { IntentOf } from "@/lib/change/intent";
import { type ChangeContext, patchOf } from "@/lib/change/plan";
import { planRestore } from "@/lib/change/plans/fix";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import type { SubjectRef } from "@/lib/kube/refs";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";

/** Opens an object as the editor does, and changes its text by a merge patch. */
export function editIntentOf(live: KubeObject, patch: JsonMap): IntentOf<"edit"> {
  const opened = editableOf(live);
  return { type: "edit", base: toYaml(opened), text: toYaml(applyMergePatch(opened, patch)) };
}

/** The edit that "Restore these values" opens. Undefined if the chart has those values already. */
export async function restoreIntentOf(
  context: ChangeContext,
  chart: SubjectRef,
  revision: number,
): Promise<IntentOf<"edit"> | undefined> {
  const draft = new Draft(context);
  await planRestore(draft, chart, revision);
  const [write] = draft.finish().writes;
  return write?.before && editIntentOf(write.before, patchOf(write));
}
