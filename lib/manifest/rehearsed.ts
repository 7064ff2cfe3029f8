import { isMap, type Path } from "@/lib/kube/json";
import type { Code } from "./code";
import { placeFault, type Problem, problemsOf } from "./problem";
import { locatorOf } from "./value-location";
import type { ParsedYaml } from "@/lib/yaml/parse";

/** Adds a rehearsal's failures to the text's problems: at the value that causes each, or else at `spec`. */
export function withFailures(
  known: Problem[],
  { text, documents }: ParsedYaml,
  failures: readonly { code: string; summary: string; value?: { path: Path } }[] = [],
): Problem[] {
  const parsed = documents.find(({ value }) => isMap(value));
  if (!parsed || !isMap(parsed.value) || failures.length === 0) return known;
  const locate = locatorOf(parsed.value);
  const remarks = failures.map(({ code, summary, value }) => {
    const location = (value && locate(value.path)) ?? { path: ["spec"], part: "key" as const };
    return placeFault(text, parsed.document, {
      ...location,
      code: code as Code,
      message: `${summary.replace(/\.$/, "")}.`,
    });
  });
  const isNew = ({ code, line }: Problem): boolean => !known.some((one) => one.code === code && one.line === line);
  return [...known, ...problemsOf(text, remarks).filter(isNew)].sort((a, b) => a.from - b.from);
}
