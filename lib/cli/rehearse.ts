import { previewChange } from "@/lib/change/change";
import type { ChangeRequest } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import type { RehearsalSettings } from "@/lib/change/rehearsal/forecast-run";
import { truncate } from "@/lib/kube/text";
import { MAX_ARCHIVE_BYTES } from "@/lib/rehearsal/repository";
import { requireInput } from "./input";

/** The rehearsal's flags, and its progress on a terminal. */

export interface RehearsalOptions {
  helm?: string;
  fetchCharts?: boolean;
  rehearsal?: boolean;
  /** The path of a .tgz. */
  chart?: string;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export function rehearsalSettingsOf({ helm, fetchCharts }: RehearsalOptions): RehearsalSettings {
  return {
    helm,
    fetchCharts,
    chartCure: `Give the chart's .tgz with --chart${fetchCharts ? "" : ", or add --fetch-charts"}.`,
  };
}

export async function rehearsalRequestOf({
  rehearsal,
  chart,
}: RehearsalOptions): Promise<Pick<ChangeRequest, "rehearsal" | "chartArchive">> {
  return { rehearsal, chartArchive: chart && (await requireInput(chart, MAX_ARCHIVE_BYTES)).toString("base64") };
}

export async function withProgress<Result>(work: (show: (text: string) => void) => Promise<Result>): Promise<Result> {
  const { stderr } = process;
  const show = (text: string): void =>
    void (stderr.isTTY && stderr.write(`\r\x1b[K${truncate(text, (stderr.columns || 80) - 1)}`));
  // A plain death by the signal would leave Helm running, and its folder behind.
  const leave = (): never => (show(""), process.exit(2));
  for (const signal of SIGNALS) process.once(signal, leave);
  try {
    return await work(show);
  } finally {
    show("");
    for (const signal of SIGNALS) process.off(signal, leave);
  }
}

export function previewWithProgress(context: ChangeContext, request: ChangeRequest): Promise<Preview> {
  return withProgress((onProgress) =>
    previewChange({ ...context, rehearsal: { ...context.rehearsal, onProgress } }, request),
  );
}
