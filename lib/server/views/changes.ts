import type { Applied } from "@/lib/change/apply";
import { applyChange, previewChange, resultOf } from "@/lib/change/change";
import { applyRequestSchema, changeRequestSchema } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import { Failure } from "@/lib/kube/failure";
import { readOnlyReason } from "@/lib/server/environment";
import type { Call } from "@/lib/server/guard";
import { inspectorOf } from "./find";

/** Even a preview is refused when read-only: its dry run is a write request, and reaches admission webhooks. */
export function changeContextOf(call: Call): ChangeContext {
  const reason = readOnlyReason();
  const source = reason ? undefined : call.session().inspector.source;
  if (!source?.client) throw new Failure("refused", reason ?? "Nothing can be applied here.");
  return {
    client: source.client,
    cluster: source.name,
    inspector: () => inspectorOf(call),
    secret: call.token,
    audit: (line) => console.error(line),
  };
}

export async function preview(call: Call): Promise<Preview> {
  return previewChange(changeContextOf(call), await call.body(changeRequestSchema));
}

export async function apply(call: Call): Promise<Applied> {
  return applyChange(changeContextOf(call), await call.body(applyRequestSchema));
}

/** Writes nothing: it tells a page whose reply was lost what happened, and any page what has been lost since. */
export async function applied(call: Call): Promise<{ applied?: Applied }> {
  return { applied: await resultOf(changeContextOf(call), call.query.get("fingerprint") ?? "") };
}
