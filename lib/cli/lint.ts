import { Failure } from "@/lib/kube/failure";
import { countOf, plainText } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import type { SpecSchemas } from "@/lib/manifest/builtin-schema";
import { dryRunCandidates } from "@/lib/manifest/dry-run";
import { isScannedName } from "@/lib/manifest/file-name";
import { hasError, type Problem } from "@/lib/manifest/problem";
import { maskSourceLine } from "@/lib/redact/source-line";
import { maskText } from "@/lib/redact/text";
import { lintFile } from "@/lib/site/lint-file";
import { decodeText, normalizeText } from "@/lib/yaml/decode";
import { YAML_LIMITS } from "@/lib/yaml/parse";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { labelOf, readInput, reasonOf, STDIN } from "./input";

export interface LintCluster {
  schemas: SpecSchemas;
  /** The API server's refusal, if it refuses. */
  dryRun(object: JsonMap): Promise<string | undefined>;
}

export interface LintCommandOptions {
  json?: boolean;
  cluster?: LintCluster;
}

type OnFailure = (path: string, error: unknown) => void;

const EXCERPT_WIDTH = 120;

/** Returns the exit code: 0 with no error, 1 with one, and 2 if something could not be checked. */
export async function runLint(paths: string[], { json, cluster }: LintCommandOptions): Promise<number> {
  const found: (Problem & { file: string })[] = [];
  let checked = 0;
  let isIncomplete = false;
  const onFailure: OnFailure = (path, error) => {
    isIncomplete = true;
    process.stderr.write(plainText(`Cannot check ${labelOf(path)}. ${maskText(reasonOf(error))}\n`));
  };

  for (const path of await filesOf(paths, onFailure)) {
    try {
      const bytes = await readInput(path, YAML_LIMITS.length);
      const [file, text] = [labelOf(path), decodeText(bytes)];
      const fileName = path === STDIN ? undefined : path;
      const problems = lintFile(text, { fileName, bytes, schemas: cluster?.schemas });
      if (cluster) await addRejections(text, problems, cluster).catch((error: unknown) => onFailure(path, error));
      checked++;
      for (const problem of problems) found.push({ file, ...problem });
      if (!json) process.stdout.write(formatProblems(file, text, problems));
    } catch (error) {
      onFailure(path, error);
    }
  }

  if (json)
    process.stdout.write(`${JSON.stringify({ problems: found.map(({ from, to, ...rest }) => rest) }, null, 2)}\n`);
  else if (checked > 0) process.stdout.write(summaryOf(found, checked));
  if (isIncomplete) return 2;
  return hasError(found) ? 1 : 0;
}

async function addRejections(text: string, problems: Problem[], cluster: LintCluster): Promise<void> {
  for (const { object, rejection } of dryRunCandidates(text, problems)) {
    const refusal = await cluster.dryRun(object);
    if (refusal !== undefined) problems.push(...rejection(plainText(maskText(refusal))));
  }
  problems.sort((a, b) => a.from - b.from);
}

async function filesOf(paths: string[], onFailure: OnFailure): Promise<Set<string>> {
  const files = new Set<string>();
  for (const path of paths) {
    const inside = path !== STDIN && (await isFolder(path)) ? await scan(path, new Set(), onFailure) : [path];
    if (inside.length === 0) onFailure(path, new Failure("not-found", "It holds no .yaml, .yml or .json file."));
    for (const file of inside) files.add(file);
  }
  return files;
}

/** False also for a path that cannot be read: reading it then says why. */
async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The files that a server would read from this folder, in its order. */
async function scan(folder: string, visited: Set<string>, onFailure: OnFailure): Promise<string[]> {
  const files: string[] = [];
  try {
    // A link can lead back up.
    const real = await realpath(folder);
    if (visited.has(real)) return [];
    visited.add(real);
    const names = (await readdir(folder)).filter((name) => !name.startsWith(".")).sort();
    for (const name of names) {
      const path = join(folder, name);
      if (await isFolder(path)) files.push(...(await scan(path, visited, onFailure)));
      else if (isScannedName(name) && !names.includes(`${name}.skip`)) files.push(path);
    }
  } catch (error) {
    onFailure(folder, error);
  }
  return files;
}

function formatProblems(file: string, text: string, problems: Problem[]): string {
  if (problems.length === 0) return "";
  const source = normalizeText(text);
  // The text is masked whole, since a private key is known only by its first line.
  const [lines, masked] = [source.split("\n"), maskText(visible(source)).split("\n")];
  return problems
    .map((problem) => {
      const { line, column, severity, code, message, suggestion } = problem;
      const head = `${file}:${line}:${column}: ${severity} ${code}: ${message}`;
      const excerpt =
        problem.to > 0 ? excerptOf(lines[line - 1] ?? "", maskSourceLine(masked[line - 1] ?? ""), problem) : [];
      return plainText([head, ...excerpt, ...(suggestion ? [`  ${suggestion}`] : []), "\n"].join("\n"));
    })
    .join("");
}

function visible(text: string): string {
  return plainText(text).replaceAll("\t", " ");
}

/** The source line and a caret under it. A long line is cut to the part around the caret. */
function excerptOf(source: string, shown: string, { line, column, from, to }: Problem): string[] {
  const plain = visible(source);
  // Past the start of a mask the columns no longer hold, so the caret stops there.
  const wanted = visible(source.slice(0, column - 1)).length;
  let at = 0;
  while (at < wanted && plain[at] === shown[at]) at++;
  const start = shown.length > EXCERPT_WIDTH ? Math.max(0, at - EXCERPT_WIDTH / 2) : 0;
  const end = Math.min(shown.length, start + EXCERPT_WIDTH);
  const [before, after] = [start > 0 ? "…" : "", end < shown.length ? "…" : ""];
  const carets = "^".repeat(Math.max(1, Math.min(to - from, end - at)));
  return [
    `  ${line} | ${before}${shown.slice(start, end)}${after}`,
    `  ${" ".repeat(String(line).length)} | ${" ".repeat(before.length + at - start)}${carets}`,
  ];
}

function summaryOf(problems: Problem[], files: number): string {
  const count = (severity: Problem["severity"]): number => problems.filter((one) => one.severity === severity).length;
  const [errors, warnings] = [count("error"), count("warning")];
  const result =
    errors + warnings === 0 ? "No problems" : `${countOf(errors, "error")} and ${countOf(warnings, "warning")}`;
  return `${result} in ${countOf(files, "file")}.\n`;
}
