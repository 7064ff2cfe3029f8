import type { Applied } from "@/lib/change/apply";
import { applyChange, previewChange, resultOf } from "@/lib/change/change";
import { applyRequestSchema, changeRequestSchema } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import { bulkReceiptsOf, receiptOf, type Run } from "@/lib/change/receipts";
import type { RehearsalSettings } from "@/lib/change/rehearsal/forecast-run";
import { Failure, type FailureInfo } from "@/lib/kube/failure";
import { safeFailureOf } from "@/lib/redact/text";
import { readOnlyReason } from "@/lib/server/environment";
import type { Call } from "@/lib/server/guard";
import { streamResponse } from "@/lib/server/respond";
import { settings } from "@/lib/server/settings";
import * as z from "zod/mini";
import { inspectorOf } from "./find";

/** Even a preview is refused when read-only: its dry run is a write request, and reaches admission webhooks. */
export function changeContextOf(call: Call, rehearsal?: RehearsalSettings): ChangeContext {
  const { helm, fetchCharts, source: origin } = settings();
  const fetching = fetchCharts || origin.type === "in-cluster" ? "" : ", or start Refloat with --fetch-charts";
  const reason = readOnlyReason();
  const source = reason ? undefined : call.session().inspector.source;
  if (!source?.client) throw new Failure("refused", reason ?? "Nothing can be applied here.");
  return {
    client: source.client,
    cluster: source.name,
    inspector: () => inspectorOf(call),
    secret: call.token,
    audit: (line) => console.error(line),
    rehearsal: { helm, fetchCharts, chartCure: `Give it the chart's .tgz${fetching}.`, ...rehearsal },
  };
}

export async function preview(call: Call): Promise<Preview> {
  return previewChange(changeContextOf(call, { signal: call.request.signal }), await call.body(changeRequestSchema));
}

/** One line of a rehearsal's stream. The last is the preview, or the error. */
export type RehearsalChunk = { progress: string } | { preview: Preview } | { error: FailureInfo };

/** The same preview, with its progress on the way. A reader that falls behind gets only the newest line. */
export async function rehearsal(call: Call): Promise<Response> {
  const context = changeContextOf(call);
  const request = await call.body(changeRequestSchema);
  return streamResponse(call.request, "application/x-ndjson", async function* (signal) {
    let newest: RehearsalChunk | undefined;
    let wake = (): void => undefined;
    const tell = (chunk: RehearsalChunk): void => {
      if (!newest || "progress" in newest) newest = chunk;
      wake();
    };
    const onProgress = (progress: string): void => tell({ progress });
    previewChange({ ...context, rehearsal: { ...context.rehearsal, signal, onProgress } }, request).then(
      (preview) => tell({ preview }),
      (error: unknown) => tell({ error: safeFailureOf(error) }),
    );
    for (let sent: RehearsalChunk | undefined; !sent || "progress" in sent;) {
      if (newest === sent) await new Promise<void>((resolve) => (wake = resolve));
      yield `${JSON.stringify((sent = newest))}\n`;
    }
  });
}

export async function apply(call: Call): Promise<Applied> {
  return applyChange(changeContextOf(call), await call.body(applyRequestSchema));
}

/** Writes nothing: it tells a page whose reply was lost what happened, and any page what has been lost since. */
export async function applied(call: Call): Promise<{ applied?: Applied }> {
  return { applied: await resultOf(changeContextOf(call), call.query.get("fingerprint") ?? "") };
}

/**
 * How far an apply has come. Unlike `applied`, it does not wait for the end.
 * With no fingerprint it gives the user's bulk run, and the last one that has ended.
 */
export function run(call: Call): { run?: Run; ended?: Run } {
  const [context, fingerprint] = [changeContextOf(call), call.query.get("fingerprint")];
  if (fingerprint) {
    const receipt = receiptOf(context, fingerprint);
    return { run: receipt?.isPending ? receipt.run : undefined };
  }
  const bulk = bulkReceiptsOf(context);
  return { run: bulk.find(({ isPending }) => isPending)?.run, ended: bulk.find(({ isPending }) => !isPending)?.run };
}

/** Ends an apply before its next write. */
export async function stopRun(call: Call): Promise<object> {
  const { fingerprint } = await call.body(z.object({ fingerprint: z.string() }));
  receiptOf(changeContextOf(call), fingerprint)?.stopper.abort(
    new Failure("refused", "You stopped it. A Helm run that had begun goes on."),
  );
  return {};
}
