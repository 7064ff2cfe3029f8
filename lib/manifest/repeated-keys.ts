import { isMap, isScalar, visit, type Document, type Node } from "yaml";
import type { Span } from "@/lib/yaml/locate";
import { parseYaml, positionAt } from "@/lib/yaml/parse";
import { type AtPath, type AtSpan, fieldNameOf, type Problem } from "./problem";

interface Repeat extends Span {
  name: string;
}

/** Two objects with no `---` between them read as one, with the keys of the last. */
export function missingSeparator(node: unknown): Problem<AtSpan> | undefined {
  const repeats = repeatsIn(node);
  const first = repeats.find(({ name }) => name === "apiVersion" || name === "kind");
  if (!first || !["kind", "metadata"].every((key) => repeats.some(({ name }) => name === key))) return undefined;
  return {
    from: first.from,
    to: first.to,
    code: "field-repeated",
    message: "A second object starts here with no --- before it, so the one above is lost.",
    suggestion: "Put a line of --- between two objects.",
  };
}

/** Keys that a later one of the same name replaces, which the server allows in silence. */
export function repeatedKeys(root: Document | Node): Problem<AtSpan>[] {
  const remarks: Problem<AtSpan>[] = [];
  visit(root, (_, node) => {
    for (const { name, ...span } of repeatsIn(node)) {
      remarks.push({
        ...span,
        severity: "warning",
        code: "field-repeated",
        message: `${fieldNameOf([name])} is given twice, and only the last one counts.`,
        suggestion: "Merge the two into one.",
      });
    }
  });
  return remarks;
}

/** The same inside `valuesContent`, where Helm allows it in silence. */
export function repeatedValueKeys(content: string): Problem<AtPath>[] {
  const { text, documents } = parseYaml(content);
  return documents
    .flatMap(({ document }) => repeatedKeys(document))
    .map(({ from, to, ...remark }) => ({ ...remark, path: ["spec", "valuesContent"], inner: positionAt(text, from) }));
}

function repeatsIn(node: unknown): Repeat[] {
  if (!isMap(node)) return [];
  const repeats: Repeat[] = [];
  const seen = new Set<string>();
  for (const { key } of node.items) {
    if (!isScalar(key) || !key.range || key.source === "<<") continue;
    const name = String(key.value);
    if (seen.has(name)) repeats.push({ name, from: key.range[0], to: key.range[1] });
    seen.add(name);
  }
  return repeats;
}
