import { LINT_CODES } from "@/lib/diagnose/manual";
import { RULES } from "@/lib/diagnose/registry";
import type { Problem } from "@/lib/manifest/problem";
import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Log, Result } from "sarif";
import { STDIN } from "./input";
import type { LintedFile } from "./lint-templates";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const LEVELS = { error: "error", warning: "warning", info: "note" } as const;

/** SARIF 2.1.0, for code scanning. It quotes no source, which may hold passwords. */
export function sarifOf(files: readonly LintedFile[], failures: readonly string[], version?: string): Log {
  const codes = new Set<string>(files.flatMap(({ problems }) => problems.map(({ code }) => code)));
  const rules = [...RULES, ...LINT_CODES]
    .filter(({ code }) => codes.has(code))
    .map(({ code, severity, title, meaning, remedy }) => ({
      id: code,
      shortDescription: { text: title },
      fullDescription: { text: meaning },
      help: { text: remedy },
      defaultConfiguration: { level: LEVELS[severity] },
    }));
  const invocation = {
    executionSuccessful: failures.length === 0,
    toolExecutionNotifications: failures.map((text) => ({ level: LEVELS.error, message: { text } })),
  };
  return {
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Refloat", version, rules } },
        invocations: [invocation],
        columnKind: "utf16CodeUnits",
        results: files.flatMap(({ path, problems }) => problems.map((problem) => resultOf(uriOf(path), problem))),
      },
    ],
  };
}

function resultOf(uri: string, { code, severity, message, suggestion, line, column, from, to }: Problem): Result {
  const region = { startLine: line, startColumn: column, ...(to > from && { endColumn: column + to - from }) };
  return {
    ruleId: code,
    level: LEVELS[severity],
    message: { text: suggestion ? `${message} ${suggestion}` : message },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
  };
}

/** Relative to the working folder where it can be, since code scanning looks for it in the checkout. */
function uriOf(path: string): string {
  if (path === STDIN) return "stdin";
  const inside = relative(".", path);
  const steps = inside.split(sep);
  return steps[0] === ".." || isAbsolute(inside) ? pathToFileURL(path).href : steps.map(encodeURIComponent).join("/");
}
