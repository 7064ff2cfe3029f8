import type { Inspector } from "@/lib/inspect/inspector";
import { valuesProblemsIn } from "@/lib/inspect/lint-values";
import { plainText } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import type { SpecSchemas } from "@/lib/manifest/builtin-schema";
import { dryRunCandidates } from "@/lib/manifest/dry-run";
import type { Place } from "@/lib/manifest/lint";
import { hasError, type Problem } from "@/lib/manifest/problem";
import { mentionsObject } from "@/lib/manifest/purpose";
import { maskSentence, maskText } from "@/lib/redact/text";
import { lintUnlessForeign } from "@/lib/site/lint-file";
import { decodeText, normalizeText } from "@/lib/yaml/decode";
import { YAML_LIMITS } from "@/lib/yaml/parse";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { labelOf, readInput, reasonOf, STDIN } from "./input";
import { excuseTemplates, type LintedFile } from "./lint-templates";
import { formatProblems, summaryOf } from "./lint-text";
import { configFilesBefore, type LintTarget, type OnFailure, patchTest, targetsOf } from "./lint-walk";

export interface LintCluster {
  inspector?: Inspector;
  schemas: SpecSchemas;
  /** The API server's refusal, if it refuses. */
  dryRun(object: JsonMap): Promise<string | undefined>;
}

export interface LintCommandOptions {
  json?: boolean;
  sarif?: boolean;
  treatAs?: Place;
  cluster?: LintCluster;
  /** Refloat's own. */
  version?: string;
}

/** Returns the exit code: 0 with no error, 1 with one, and 2 if something could not be checked. */
export async function runLint(paths: string[], options: LintCommandOptions): Promise<number> {
  const failures: string[] = [];
  const onFailure: OnFailure = (path, error) => {
    failures.push(plainText(`Cannot check ${labelOf(path)}. ${maskSentence(reasonOf(error))}`));
    process.stderr.write(`${failures.at(-1)}\n`);
  };

  const files: LintedFile[] = [];
  const isPatch = patchTest();
  let passedOver = 0;
  for (const target of await targetsOf(paths, options.treatAs, onFailure)) {
    try {
      const isForeign = target.place === "repository" && ((await isPatch(target)) || (await isLargeData(target.path)));
      const file = isForeign ? undefined : await lintTarget(target, options, onFailure);
      if (file) files.push(file);
      else passedOver++;
    } catch (error) {
      onFailure(target.path, error);
    }
  }
  await addValuesProblems(files, options.cluster).catch((error: unknown) => onFailure("the values", error));
  await excuseTemplates(files);

  const found = files.flatMap(({ path, problems }) => problems.map((one) => ({ file: labelOf(path), ...one })));
  const print = (report: object): boolean => process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);
  if (options.sarif) print((await import("./lint-sarif")).sarifOf(files, failures, options.version));
  else if (options.json) print({ problems: found.map(({ from, to, ...rest }) => rest) });
  else if (files.length + passedOver > 0) {
    for (const { path, text, problems } of files) process.stdout.write(formatProblems(labelOf(path), text, problems));
    process.stdout.write(summaryOf(found, files.length, passedOver));
  }
  if (failures.length > 0) return 2;
  return hasError(found) ? 1 : 0;
}

/** A dump or a data set that is over the limit should not fail a whole repository. Its start tells it from a manifest. */
async function isLargeData(path: string): Promise<boolean> {
  if (path === STDIN || (await stat(path)).size <= YAML_LIMITS.length) return false;
  return !mentionsObject(decodeText(await buffer(createReadStream(path, { end: 2 ** 16 }))));
}

async function lintTarget(
  target: LintTarget,
  { cluster }: LintCommandOptions,
  onFailure: OnFailure,
): Promise<LintedFile | undefined> {
  const { path, place } = target;
  const bytes = await readInput(path, YAML_LIMITS.length);
  const text = decodeText(bytes);
  const fileName = path === STDIN ? undefined : path;
  const earlier = await configFilesBefore(path);
  const problems = lintUnlessForeign(text, { fileName, place, bytes, schemas: cluster?.schemas, earlier });
  if (!problems) return undefined;
  if (cluster) await addRejections(text, problems, cluster).catch((error: unknown) => onFailure(path, error));
  return { ...target, text: problems.length > 0 || text.includes("HelmChart") ? normalizeText(text) : "", problems };
}

async function addValuesProblems(files: LintedFile[], cluster?: LintCluster): Promise<void> {
  const found = await valuesProblemsIn(
    files.map(({ text }) => text),
    cluster?.inspector,
  );
  files.forEach((file, i) => (file.problems = [...file.problems, ...(found[i] ?? [])].sort((a, b) => a.from - b.from)));
}

async function addRejections(text: string, problems: Problem[], cluster: LintCluster): Promise<void> {
  for (const { object, rejection } of dryRunCandidates(text, problems)) {
    const refusal = await cluster.dryRun(object);
    if (refusal !== undefined) problems.push(...rejection(plainText(maskText(refusal))));
  }
  problems.sort((a, b) => a.from - b.from);
}
