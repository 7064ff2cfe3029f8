import { isTypo } from "@/lib/kube/nearest";
import { type Distribution, DISTRIBUTION_NAMES } from "@/lib/kube/nodes";
import { disableNamesOf } from "@/lib/kube/packaged";
import { type Setting, valueOf, valuesOf } from "@/lib/kube/server";
import type { AtSpan, Problem } from "@/lib/manifest/problem";
import { type ConfigEntry, disabledNamesOf, flagValuesOf } from "./config";
import { isSwitch } from "./config-keys";

/** What was probably meant by a name, and whether the configuration has that effect anyway. */
function adviceOn(
  name: string,
  config: Setting[],
  distribution?: Distribution,
): { suggestion: string; isDone?: boolean } {
  const bare = name.replace(/^rke2-|\.ya?ml$/g, "");
  const [key, value] =
    bare === "flannel" && distribution !== "rke2" ? ["flannel-backend", "none"] : [`disable-${bare}`, "true"];
  if (value === "none" || isSwitch(key))
    return { suggestion: `That has a key of its own: ${key}: ${value}.`, isDone: valueOf(config, key) === value };
  const known = disableNamesOf(distribution);
  const meant = known.find((one) => one === bare || one === `rke2-${bare}`) ?? known.find((one) => isTypo(name, one));
  if (meant)
    return {
      suggestion: `Did you mean ${meant}?`,
      isDone: disabledNamesOf(valuesOf(config, "disable")).includes(meant),
    };
  if (disableNamesOf("k3s").includes(name))
    return { suggestion: "It is k3s's, and RKE2 runs without it.", isDone: true };
  if (name.includes(" ")) return { suggestion: "Give each name as an item of its own." };
  return {
    suggestion: "It has an effect only on a manifest file or folder of that name, which the server then deletes.",
  };
}

export function disableProblems(
  text: string,
  { value, to }: ConfigEntry,
  config: Setting[],
  distribution?: Distribution,
  ownNames: readonly string[] = [],
): Problem<AtSpan>[] {
  const matching = [...disableNamesOf(distribution), ...ownNames];
  const owner = distribution ? ` of ${DISTRIBUTION_NAMES[distribution]}` : "";
  return disabledNamesOf(flagValuesOf(value))
    .filter((name) => !matching.includes(name))
    .map((name) => {
      const { suggestion, isDone } = adviceOn(name, config, distribution);
      // `traefik` may stand inside an earlier `rke2-traefik`.
      const found = [...text.slice(to).matchAll(/[\w./-]+/g)].find(([word]) => word === name.split(" ")[0]);
      const from = to + (found?.index ?? 0);
      return {
        from,
        to: from + name.length,
        severity: isDone ? "info" : "warning",
        code: "disable-unmatched",
        message: `${/^[\w./ -]{1,60}$/.test(name) ? name : "This name"} matches no packaged component${owner}.`,
        suggestion,
      };
    });
}
