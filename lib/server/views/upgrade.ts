import { readOnlyReason } from "@/lib/server/environment";
import type { Call } from "@/lib/server/guard";
import { settings } from "@/lib/server/settings";
import { pieceSchema, receivePiece, uploadedCharts } from "@/lib/server/uploads";
import { checklistOf, conclusionOf, type Preflight } from "@/lib/upgrade/finding";
import { preflightAsMarkdown } from "@/lib/upgrade/markdown";
import { preflightOf } from "@/lib/upgrade/preflight";
import { type TargetChoices, targetChoicesOf } from "@/lib/upgrade/target";
import * as z from "zod/mini";
import { inspectorOf } from "./find";

export interface UpgradeView extends Omit<Preflight, "subjects"> {
  checklist: ReturnType<typeof checklistOf>;
  conclusion: string;
  markdown: string;
}

const requestSchema = z.object({ to: z.optional(z.string()), charts: z.optional(z.string()) });

export async function targetsView(call: Call): Promise<TargetChoices> {
  return targetChoicesOf((await inspectorOf(call)).source);
}

/** A POST, since it starts Helm and sends dry runs. */
export async function upgradeView(call: Call): Promise<UpgradeView> {
  const { to, charts } = await call.body(requestSchema);
  const inspector = await inspectorOf(call);
  await inspector.settled();
  const preflight = await preflightOf(inspector, {
    to,
    charts: charts ? uploadedCharts(call.token, charts) : undefined,
    chartsCure: "Add the new release's charts to the check.",
    helm: settings().helm,
    isReadOnly: Boolean(readOnlyReason()),
    signal: call.request.signal,
  });
  const { subjects, ...rest } = preflight;
  const markdown = preflightAsMarkdown(inspector.source.name, preflight);
  return { ...rest, checklist: checklistOf(preflight), conclusion: conclusionOf(preflight), markdown };
}

export async function chartsUpload(call: Call): Promise<{ id: string }> {
  return receivePiece(call.token, await call.body(pieceSchema), call.request.signal);
}
