import { unique } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import type { Json, JsonMap } from "@/lib/kube/types";
import type { Declaration } from "./declaration";
import { sameValue, satisfies } from "./same-value";
import { isSensitive, KNOWN_SETTINGS, settingsOf } from "./settings";

export interface Comparison extends Declaration {
  status: "in-effect" | "ignored" | "overridden" | "not-visible";
  /** Absent where configz shows nothing, which for a known setting means empty, zero or off. */
  effective?: Json;
  /** A sentence, for all but a plain file setting that is in effect. */
  reason?: string;
}

export interface NodeDifference {
  name: string;
  groups: { value?: Json; nodes: string[] }[];
}

type Verdict = Pick<Comparison, "status" | "reason">;

/** These differ from node to node by design. */
const PER_NODE = ["providerID", "podCIDR"];
const HIDDEN = "(hidden)";

const UNEXPLAINED: Record<Declaration["source"], string> = {
  "kubelet-arg": "The kubelet runs with another value. It may not have restarted with this argument.",
  kubeadm:
    "A node copies kubelet-config only when it joins or upgrades. A flag or a patch on the node may also differ.",
  pasted: "The kubelet has not read this file since it changed, or a later file or a flag wins.",
  kind: "The cluster may be older than this file. kind also skips a patch whose apiVersion it does not generate.",
};

/** Each declaration beside what the node's kubelet runs with. Values that can be credentials are hidden. */
export function compareKubelet(declarations: readonly Declaration[], config: JsonMap): Comparison[] {
  return declarations.map((declaration) => {
    const { name } = declaration;
    if (isSensitive(name)) {
      return {
        ...declaration,
        value: HIDDEN,
        status: "not-visible",
        reason: "This can hold a credential, so it is not compared.",
      };
    }
    const effective = getIn(config, name.split("."));
    return { ...declaration, effective, ...verdictOf(declaration, effective, declarations) };
  });
}

function holds({ name, value, appends }: Declaration, effective: Json | undefined): boolean {
  if (!appends || !Array.isArray(value)) return satisfies(name, effective, value);
  return Array.isArray(effective) && value.every((item) => effective.some((one) => satisfies(name, one, item)));
}

function verdictOf(declaration: Declaration, effective: Json | undefined, all: readonly Declaration[]): Verdict {
  const { name, flag, source, ignoredBecause } = declaration;
  if (effective === undefined && !KNOWN_SETTINGS.includes(name)) return unlistedVerdict(declaration);
  if (holds(declaration, effective)) {
    if (ignoredBecause) return { status: "in-effect", reason: `The value comes from elsewhere. ${ignoredBecause}` };
    return { status: "in-effect", reason: flag && `Set by the flag --${flag}.` };
  }
  if (ignoredBecause) return { status: "ignored", reason: ignoredBecause };
  if (name === "featureGates") {
    return {
      status: "ignored",
      reason: flag ? "For feature gates, a config file wins over the flag." : UNEXPLAINED[source],
    };
  }
  const winner = all.findLast((other) => other.name === name && other.flag && !other.ignoredBecause);
  if (!winner || winner === declaration || !holds(winner, effective))
    return { status: "ignored", reason: UNEXPLAINED[source] };
  return {
    status: "overridden",
    reason: flag ? `A later --${flag} wins.` : `The flag --${winner.flag} wins over every file.`,
  };
}

function unlistedVerdict({ name, flag, ignoredBecause }: Declaration): Verdict {
  if (ignoredBecause) return { status: "ignored", reason: ignoredBecause };
  if (flag) return { status: "not-visible", reason: "configz does not show settings that exist only as flags." };
  const meant = nearest(name, KNOWN_SETTINGS);
  if (meant) return { status: "ignored", reason: `The kubelet shows no such setting. Did you mean ${meant}?` };
  return { status: "not-visible", reason: "configz does not show it. It may be empty, or unknown to this kubelet." };
}

/** The settings on which the nodes' effective configurations differ. */
export function nodeDifferences(configs: Record<string, JsonMap>): NodeDifference[] {
  const names = unique(Object.values(configs).flatMap((config) => settingsOf(config).map(({ name }) => name)));
  return names
    .filter((name) => !PER_NODE.includes(name) && !isSensitive(name))
    .sort()
    .map((name) => {
      const groups: NodeDifference["groups"] = [];
      for (const [node, config] of Object.entries(configs)) {
        const value = getIn(config, name.split("."));
        const group = groups.find((one) => sameValue(name, one.value, value));
        if (group) group.nodes.push(node);
        else groups.push({ value, nodes: [node] });
      }
      return { name, groups };
    })
    .filter(({ groups }) => groups.length > 1);
}
