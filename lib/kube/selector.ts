import type { Labels, LabelSelector } from "./types";

export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === "Exists") return key;
    return operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(",");
}

export function matchesSelector(
  labels: Labels = {},
  { matchLabels = {}, matchExpressions = [] }: LabelSelector = {},
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const value = labels[key];
      const holds = value !== undefined && (operator.endsWith("In") ? values.includes(value) : true);
      return holds === (operator === "In" || operator === "Exists");
    })
  );
}
