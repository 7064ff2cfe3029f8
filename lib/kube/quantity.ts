const QUANTITY = /^([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)([numkMGTPE]|[KMGTPE]i)?$/;

/** A Kubernetes quantity such as `500m` or `1Gi`, as a number. */
export function parseQuantity(text: string): number | undefined {
  const [, amount, unit = ""] = QUANTITY.exec(text) ?? [];
  if (amount === undefined) return undefined;
  if (unit.endsWith("i")) return Number(amount) * 1024 ** ("KMGTPE".indexOf(unit.charAt(0)) + 1);
  return Number(amount) * 1000 ** ("num kMGTPE".indexOf(unit || " ") - 3);
}
