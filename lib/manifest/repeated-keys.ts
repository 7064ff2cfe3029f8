import { isMap, isScalar, visit, type Document, type Node } from "yaml";
import { fieldNameOf, type PlacedRemark } from "./problem";

/** Keys that a later one of the same name replaces, which the server allows in silence. */
export function repeatedKeys(root: Document | Node): PlacedRemark[] {
  const remarks: PlacedRemark[] = [];
  visit(root, (_, node) => {
    if (!isMap(node)) return;
    const seen = new Set<string>();
    for (const { key } of node.items) {
      if (!isScalar(key) || !key.range || key.source === "<<") continue;
      const name = String(key.value);
      if (seen.has(name)) {
        remarks.push({
          from: key.range[0],
          to: key.range[1],
          severity: "warning",
          code: "field-repeated",
          message: `${fieldNameOf([name])} is given twice, and only the last one counts.`,
          suggestion: name === "apiVersion" ? "Put a line of --- between two objects." : "Merge the two into one.",
        });
      }
      seen.add(name);
    }
  });
  return remarks;
}
