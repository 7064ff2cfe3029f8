import { listContexts } from "@/lib/cluster/kubeconfig";
import { sharedCausesOf, summarize } from "@/lib/inspect/fleet";
import { FOLLOW_TIMEOUT } from "@/lib/inspect/follow";
import type { Inspector } from "@/lib/inspect/inspector";
import { kubeconfigsOf } from "@/lib/inspect/open";
import { Failure, type FailureInfo, failureInfoOf } from "@/lib/kube/failure";
import { escapeMarkdown } from "@/lib/kube/markdown";
import { countOfSeverity, type Preflight } from "@/lib/upgrade/finding";
import { preflightAsMarkdown } from "@/lib/upgrade/markdown";
import { preflightOf } from "@/lib/upgrade/preflight";
import { readReleaseCharts, type ReleaseCharts } from "@/lib/upgrade/release-charts";
import pLimit from "p-limit";
import { formatSharedCauses } from "./check-text";
import { connect } from "./connect";
import { describeFailure, paint, print, printJson } from "./output";
import { fixNameOf, formatPreflight } from "./preflight-text";
import { withProgress } from "./rehearse";
import { changeContextOf, exitingOnRefusal, previewThenApply, type WriteOptions } from "./write";

export interface PreflightOptions extends WriteOptions {
  to?: string;
  charts?: string;
  markdown?: boolean;
  allContexts?: boolean;
  fix?: string;
}

type Result = { cluster: string } & (
  { preflight: Preflight; failure?: undefined } | { preflight?: undefined; failure: FailureInfo }
);

/** Each holds its releases in memory, and all share two Helms. */
const CONTEXTS_AT_ONCE = 8;

async function check(
  inspector: Inspector,
  { to, helm }: PreflightOptions,
  charts?: ReleaseCharts,
  onProgress?: (text: string) => void,
): Promise<Preflight> {
  await inspector.settled();
  return preflightOf(inspector, {
    to,
    helm,
    charts,
    onProgress,
    chartsCure: "Give the new release's charts with --charts.",
  });
}

function exitCodeOf(results: Result[]): number {
  const isRisky = (one?: Preflight): boolean =>
    one !== undefined && countOfSeverity(one, "error") + countOfSeverity(one, "warning") > 0;
  if (results.some(({ preflight }) => isRisky(preflight))) return 1;
  return results.some(({ preflight }) => preflight?.isIncomplete ?? true) ? 2 : 0;
}

function textOf({ cluster, preflight, failure }: Result, { markdown }: PreflightOptions): string {
  if (preflight)
    return markdown ? preflightAsMarkdown(cluster, preflight) : formatPreflight(cluster, preflight).join("\n");
  return markdown
    ? `# Upgrade of ${escapeMarkdown(cluster)}\n\nNot checked: ${escapeMarkdown(describeFailure(failure))}\n`
    : `${paint("bold", cluster)}: ${paint("red", describeFailure(failure))}`;
}

async function checkContext(
  options: PreflightOptions,
  charts?: ReleaseCharts,
  onProgress?: (text: string) => void,
): Promise<Result> {
  const inspector = await connect(options, false);
  try {
    return { cluster: inspector.source.name, preflight: await check(inspector, options, charts, onProgress) };
  } finally {
    inspector.close();
  }
}

async function runFleet(options: PreflightOptions, charts?: ReleaseCharts): Promise<number> {
  const { names } = listContexts(kubeconfigsOf(options));
  const results = await withProgress((show) =>
    pLimit(CONTEXTS_AT_ONCE).map(names, (context) =>
      checkContext({ ...options, context }, charts, (text) => show(`${context}: ${text}`)).catch(
        (error: unknown): Result => ({ cluster: context, failure: failureInfoOf(error) }),
      ),
    ),
  );
  const contexts = results.map(({ cluster, preflight, failure }) => ({
    ...summarize(cluster, preflight?.subjects ?? []),
    ...preflight,
    subjects: undefined,
    failure,
  }));
  const shared = sharedCausesOf(contexts);
  const subjects = results.flatMap(({ cluster, preflight }) =>
    (preflight?.subjects ?? []).map((one) => ({ context: cluster, ...one })),
  );
  if (options.json) printJson({ subjects, contexts, shared });
  else
    print(
      [...results.map((one) => textOf(one, options)), ...(options.markdown ? [] : formatSharedCauses(shared))].join(
        "\n\n",
      ),
    );
  return exitCodeOf(results);
}

async function runFix(options: PreflightOptions, charts?: ReleaseCharts): Promise<number> {
  const context = changeContextOf(options);
  const { subjects, protection } = await withProgress(async (show) =>
    check(await context.inspector(), options, charts, show),
  );
  const offers = new Map([
    ...(protection ? [[protection.id, protection] as const] : []),
    ...subjects.flatMap((one) =>
      one.findings.flatMap(({ fixes }) => fixes.map((fix) => [fixNameOf(one, fix), fix] as const)),
    ),
  ]);
  return exitingOnRefusal(async () => {
    const offer = offers.get(options.fix ?? "");
    if (!offer)
      throw new Failure("invalid", `No fix named ${options.fix} is on offer for this upgrade.`, {
        command: [...offers].map(([name, { label }]) => `--fix ${name}   ${label}`).join("\n  "),
      });
    return (await previewThenApply(context, offer.intent, { wait: FOLLOW_TIMEOUT, ...options })).exitCode;
  });
}

export async function runPreflight(options: PreflightOptions): Promise<number> {
  const { charts: path } = options;
  const charts =
    path === undefined ? undefined : await withProgress((show) => (show(`Reading ${path}`), readReleaseCharts(path)));
  if (options.allContexts) return runFleet(options, charts);
  if (options.fix) return runFix(options, charts);
  if (options.yes) throw new Failure("invalid", "--yes goes with --fix.");
  const result = await withProgress((show) => checkContext(options, charts, show));
  if (options.json) printJson({ ...result.preflight, leftovers: [] });
  else print(textOf(result, options));
  return exitCodeOf([result]);
}
