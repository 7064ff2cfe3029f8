import { groupBy } from "@/lib/kube/collections";
import type { JsonMap } from "@/lib/kube/types";
import { parseFlagValue } from "./flag-value";
import { KUBELET_FLAGS, type Setting, settingsOf } from "./settings";

/** A setting that someone asked for. For a flag that no setting matches, the name is the flag with its dashes. */
export interface Declaration extends Setting {
  source: "kubelet-arg" | "kubeadm" | "pasted" | "kind";
  /** Without dashes, where it is given as a flag. */
  flag?: string;
  /** Why it cannot take effect, where its place alone shows that. */
  ignoredBecause?: string;
  /** The value is items to add to a list, not the whole list. */
  appends?: boolean;
}

export function declareSettings(configuration: JsonMap, source: Declaration["source"]): Declaration[] {
  return settingsOf(configuration).map((setting) => ({ ...setting, source }));
}

/** From `[name, text]` pairs, in the order in which the kubelet gets them. */
export function declareFlags(
  flags: readonly (readonly [string, string])[],
  source: Declaration["source"],
): Declaration[] {
  const byFlag = groupBy(flags, ([name]) => name.replace(/^-+/, "").replaceAll("_", "-"));
  return [...byFlag].flatMap(([flag, given]) => {
    const { setting = `--${flag}`, syntax = "text" } = KUBELET_FLAGS.find((known) => known.flag === flag) ?? {};
    const texts = given.map(([, text]) => text);
    // Repeats of a list or a map add up. Of any other flag, the last one wins.
    const values = ["text", "number", "boolean"].includes(syntax) ? texts : [texts.join(syntax === "numa" ? ";" : ",")];
    return values.map((text) => ({ name: setting, value: parseFlagValue(text, syntax), source, flag }));
  });
}
