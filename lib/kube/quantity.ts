const QUANTITY = /^([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)([numkMGTPE]|[KMGTPE]i)?$/;

/** A Kubernetes quantity such as `500m` or `1Gi`, as a number. */
export function parseQuantity(text: string): number | undefined {
  const [, amount, unit = ""] = QUANTITY.exec(text) ?? [];
  if (amount === undefined) return undefined;
  if (unit.endsWith("i")) return Number(amount) * 1024 ** ("KMGTPE".indexOf(unit.charAt(0)) + 1);
  return Number(amount) * 1000 ** ("num kMGTPE".indexOf(unit || " ") - 3);
}

/** An amount of CPU, memory or anything countable, as people write it. */
export function formatQuantity(resource: string, amount: number): string {
  if (resource === "cpu") return Number.isInteger(amount) ? String(amount) : `${Math.round(amount * 1000)}m`;
  if (!/memory|storage|hugepages/.test(resource)) return String(amount);
  const [size, unit] = amount >= 2 ** 30 ? [2 ** 30, "Gi"] : [2 ** 20, "Mi"];
  return `${Number((amount / size).toFixed(1))}${unit}`;
}
