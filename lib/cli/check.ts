import { listContexts } from "@/lib/cluster/kubeconfig";
import { STATES } from "@/lib/diagnose/finding";
import type { Leftover } from "@/lib/diagnose/leftovers";
import { sharedCausesOf, summarize } from "@/lib/inspect/fleet";
import type { Inspector } from "@/lib/inspect/inspector";
import { kubeconfigsOf, openInspector, type Target } from "@/lib/inspect/open";
import { type Report, reportOf } from "@/lib/inspect/report";
import { type FailureInfo, failureInfoOf } from "@/lib/kube/failure";
import { keyOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import pLimit from "p-limit";
import { formatCounts, formatFleet, formatLeftover, formatReports } from "./check-text";
import { describeFailure, print, printJson, tell } from "./output";
import { hintAtServerFiles } from "./server-hint";

export interface CheckOptions extends Target {
  json?: boolean;
  wait?: number;
  allContexts?: boolean;
  reinstallRisk?: boolean;
}

interface Result {
  subjects: Report[];
  leftovers: Leftover[];
  hidden: string[];
  failure?: FailureInfo;
  /** `--wait` ran out while something was still working. */
  isUnfinished?: boolean;
}

const CONTEXTS_AT_ONCE = 64;

/** A control plane that is still starting is waited for too. */
async function waitUntilCalm(inspector: Inspector, patience: number, label: string): Promise<boolean> {
  const deadline = Date.now() + patience;
  let told = "";
  const isCalm = (): boolean => {
    const { phase, failure } = inspector.source.status();
    const busy = inspector
      .all()
      .flatMap(({ verdict }) =>
        verdict.state === "working" || verdict.state === "stuck" ? [`${verdict.name} (${verdict.state})`] : [],
      );
    const progress =
      phase === "live"
        ? busy.length > 0 && `Waiting for ${listOf(busy.sort(), 6)}`
        : `Waiting for the cluster. ${failure?.message ?? ""}`;
    if (progress && progress !== told) tell(`${label}${(told = progress)}`);
    return !progress;
  };
  // Evidence that is still on its way can end the calm.
  while (await inspector.until(isCalm, Math.max(0, deadline - Date.now()))) {
    await inspector.settled();
    if (isCalm()) return true;
  }
  return false;
}

async function checkOne(options: CheckOptions, label = ""): Promise<Result> {
  const patience = options.snapshot ? undefined : options.wait;
  let inspector: Inspector | undefined;
  try {
    const opened = (inspector = openInspector(options, { watch: patience !== undefined, isPatient: true }));
    await opened.settled();
    const isUnfinished = patience !== undefined && !(await waitUntilCalm(opened, patience, label));
    const { failure, hidden, skipped } = opened.source.status();
    const subjects = opened.all().map((judgement) => reportOf(opened, judgement));
    subjects.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || (keyOf(a) < keyOf(b) ? -1 : 1));
    return {
      // A server's own files may say why its API is down.
      subjects: failure ? subjects.filter(({ kind }) => kind === "Server") : subjects,
      leftovers: failure ? [] : opened.leftovers(),
      hidden:
        failure && options.serverFiles
          ? []
          : skipped
            ? [...hidden, `${skipped} damaged objects could not be read.`]
            : hidden,
      failure,
      isUnfinished: isUnfinished || opened.isBlind(),
    };
  } catch (error) {
    return { subjects: [], leftovers: [], hidden: [], failure: failureInfoOf(error) };
  } finally {
    inspector?.close();
  }
}

function exitCodeOf(results: Result[]): number {
  const states = new Set(results.flatMap(({ subjects }) => subjects.map(({ state }) => state)));
  if (states.has("stuck")) return 1;
  return states.has("unknown") || results.some(({ failure, isUnfinished }) => failure ?? isUnfinished) ? 2 : 0;
}

async function checkFleet(options: CheckOptions): Promise<number> {
  const { names } = listContexts(kubeconfigsOf(options));
  const limit = pLimit(CONTEXTS_AT_ONCE);
  const results = await Promise.all(
    names.map((context) =>
      limit(async () => ({ context, ...(await checkOne({ ...options, context }, `${context}: `)) })),
    ),
  );
  const contexts = results.map(({ context, subjects, failure, hidden, leftovers }) => ({
    ...summarize(context, subjects),
    leftovers,
    hidden,
    failure,
  }));
  const shared = sharedCausesOf(contexts);
  if (options.json)
    printJson({
      subjects: results.flatMap(({ context, subjects }) => subjects.map((subject) => ({ context, ...subject }))),
      contexts,
      shared,
    });
  else print(formatFleet(contexts, shared));
  return exitCodeOf(results);
}

export async function runCheck(options: CheckOptions): Promise<number> {
  if (options.allContexts) return checkFleet(options);
  const result = await checkOne(options);
  const { subjects, leftovers, hidden, failure } = result;
  if (failure) tell(`refloat: ${describeFailure(failure)}`);
  hintAtServerFiles(options);
  if (failure && subjects.length === 0) return exitCodeOf([result]);
  if (options.json) printJson({ subjects, leftovers, hidden, failure });
  else
    print(
      ...formatReports(subjects, options.reinstallRisk ?? false),
      ...leftovers.flatMap(formatLeftover),
      ...hidden,
      formatCounts(summarize("", subjects).counts),
    );
  return exitCodeOf([result]);
}
