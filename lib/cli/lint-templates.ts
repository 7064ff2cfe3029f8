import { groupBy, isPresent, unique } from "@/lib/kube/collections";
import { baseNameOf, isScannedName } from "@/lib/manifest/file-name";
import { K3S_VARIABLE, replacePlaceholders, variableOf } from "@/lib/manifest/placeholder-forms";
import type { Problem } from "@/lib/manifest/problem";
import { decodeText } from "@/lib/yaml/decode";
import { stat } from "node:fs/promises";
import { relative } from "node:path";
import { readInput } from "./input";
import { type LintTarget, walk } from "./lint-walk";

/** A repository's manifest is often a template. Its placeholders are no fault if something there fills them in. */

export interface LintedFile extends LintTarget {
  /** As `normalizeText` gives it. */
  text: string;
  problems: Problem[];
}

const TEMPLATE_PATH = /(?:^|[/\\._-])(?:templates?|tpl|tmpl|j2|examples?|samples?)[/\\._-]/i;
const RENDERER = /\b(?:envsubst|sed|templatefile)\b/;
const MAX_SCRIPT_BYTES = 2 ** 18;

const isLeft = ({ code }: Problem): boolean => code === "placeholder-left";

/** Replaces the `placeholder-left` errors of each template with one note. */
export async function excuseTemplates(files: readonly LintedFile[]): Promise<void> {
  const unfilled = files.filter(({ place, problems }) => place === "repository" && problems.some(isLeft));
  for (const [root, group] of groupBy(unfilled, (file) => file.root)) {
    const fillers = await fillersOf(root, new Set(group.flatMap(variablesOf)));
    for (const file of group) {
      const [reason] = [
        TEMPLATE_PATH.test(relative(root, file.path)) && "its path says so",
        /# kpt-set:/.test(file.text) && "kpt fills it in",
        ...variablesOf(file).map((name) => fillers.has(name) && `${fillers.get(name)} names ${name}`),
      ].filter(isPresent);
      if (!reason) continue;
      const first = file.problems.find(isLeft);
      const message = `This file is taken for a template, since ${reason}.`;
      const suggestion = "Lint the rendered file too, to check what is filled in.";
      file.problems = file.problems.flatMap((one): Problem | [] =>
        one === first ? { ...one, severity: "info", message, suggestion } : isLeft(one) ? [] : one,
      );
    }
  }
}

function variablesOf({ text, problems }: LintedFile): string[] {
  const placeholders = problems.filter(isLeft).map(({ from, to }) => text.slice(from, to));
  // k3s's own are left in by people who copy a packaged file, and notes on that file name them.
  return unique(placeholders.filter((one) => !K3S_VARIABLE.test(one)).map(variableOf)).filter(isPresent);
}

/** For each variable, a file that could give it a value: a script that names it, or settings that define it. */
async function fillersOf(root: string, variables: ReadonlySet<string>): Promise<Map<string, string>> {
  const fillers = new Map<string, string>();
  const [everything, ignore] = [(): boolean => true, (): undefined => undefined];
  for (const path of await walk(root, everything, ignore)) {
    if (fillers.size === variables.size) break;
    if (!(await stat(path).catch(ignore))?.isFile()) continue;
    const text = await readInput(path, MAX_SCRIPT_BYTES).then(decodeText, () => "");
    const isManifest = /^apiVersion:/m.test(text);
    const isScript = RENDERER.test(text) || !(isScannedName(baseNameOf(path)) || isManifest);
    const words = isScript
      ? text.match(/[A-Za-z](?:[\w-]*[A-Za-z0-9])?/g)
      : replacePlaceholders(text, () => "").match(/[A-Za-z][\w-]*(?=["']?[:=])/g);
    for (const word of words ?? []) if (variables.has(word) && !fillers.has(word)) fillers.set(word, path);
  }
  return fillers;
}
