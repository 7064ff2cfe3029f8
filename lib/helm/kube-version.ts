import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";

/** Whether a version meets a chart's `kubeVersion`, which Go reads in a dialect of its own. Undefined if that is no range. */
export function meetsKubeVersion(version: string, constraint: string): boolean | undefined {
  const alternatives = constraint
    .replace(/=([<>])/g, "$1=")
    .replaceAll(",", " ")
    .split("||")
    .map((text) => ({
      range: text.replace(/!= *\S+/g, ""),
      excluded: [...text.matchAll(/!= *(\S+)/g)].map(([, one = ""]) => one),
    }));
  // Go takes a pre-release after a short version too, as in `< 1.30-0`.
  const complete = (range: string): string => range.replace(/(?<![\d.])(\d+\.\d+)(?=-\w)/g, "$1.0");
  if (alternatives.some(({ range }) => validRange(complete(range)) === null)) return undefined;
  return alternatives.some(
    ({ range, excluded }) => satisfies(version, complete(range)) && !excluded.some((one) => satisfies(version, one)),
  );
}
