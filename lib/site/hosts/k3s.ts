import { Failure } from "@/lib/kube/failure";
import { listOf } from "@/lib/kube/text";
import {
  type Corefile,
  formatDirective,
  inlineHostsOf,
  isWithin,
  parseCorefile,
  pluginOf,
  type ServerBlock,
  serverFor,
} from "./corefile";
import { checkedEntries, type HostEntry, namesOf, parseHosts } from "./entries";

/** Host entries on k3s: server blocks of their own, in the ConfigMap `coredns-custom`, which no Addon owns. */

export const CUSTOM_CONFIG_MAP = { namespace: "kube-system", name: "coredns-custom" } as const;
export const HOSTS_KEY = "refloat-hosts.server";

type Data = Record<string, string>;

export interface K3sHosts {
  /** Those that `planK3sHosts` replaces. */
  entries: HostEntry[];
  /** Those in other keys, which it leaves alone. */
  others: { key: string; entries: HostEntry[] }[];
}

export interface K3sHostsPlan {
  /** All of the ConfigMap's new `data`. A key that is gone from it must be removed. */
  data: Data;
  notes: string[];
}

const HEADER = "# Written by Refloat, which replaces this key whole. Put other settings in a key of their own.\n";
const OWN_PLUGINS = ["errors", "hosts", "forward", "cache"];
const CUSTOM_IMPORT = /^[ \t]*import[ \t]+\S*custom\/\*(\.server|\.override)[ \t]*(?:#.*)?$/gm;

export function readK3sHosts(custom: Data = {}): K3sHosts {
  const entriesIn = (key: string): HostEntry[] => inlineHostsOf(parseCorefile(custom[key] ?? "").servers);
  const others = Object.keys(custom)
    .filter((key) => key.endsWith(".server") && key !== HOSTS_KEY)
    .map((key) => ({ key, entries: entriesIn(key) }));
  return { entries: entriesIn(HOSTS_KEY), others: others.filter(({ entries }) => entries.length > 0) };
}

/**
 * The `coredns-custom` that serves exactly `wanted` from Refloat's key, and keeps every other key. `packaged` is the
 * data of the live `coredns` ConfigMap. Throws a Failure where the result would not load or would break cluster DNS.
 */
export function planK3sHosts(
  wanted: readonly HostEntry[],
  packaged: Data | undefined,
  custom: Data = {},
): K3sHostsPlan {
  const entries = checkedEntries(wanted);
  const { [HOSTS_KEY]: previous = "", ...kept } = custom;
  refuseForeignSettings(previous);
  if (entries.length === 0) return { data: kept, notes: [] };

  const corefile = importingCorefile(packaged);
  const { servers } = loadable(corefile, kept);
  const names = namesOf(entries);
  for (const name of names) refuseCapture(name, servers, kept);
  const data = { ...kept, [HOSTS_KEY]: HEADER + names.map((name) => blockOf(name, entries, servers)).join("") };
  loadable(corefile, data);
  return { data, notes: captureNotes(names, servers, packaged, kept) };
}

function refuseForeignSettings(previous: string): void {
  const { servers, imports } = parseCorefile(previous);
  const isOwn = (server: ServerBlock): boolean =>
    pluginOf(server, "hosts") !== undefined &&
    server.plugins.every(({ words }) => OWN_PLUGINS.includes(words[0] ?? ""));
  if (imports.length === 0 && servers.every(isOwn)) return;
  throw new Failure(
    "refused",
    `The key ${HOSTS_KEY} holds settings that Refloat did not write, and they would be lost.`,
    {
      cure: "Move them to another key of coredns-custom that ends in .server.",
    },
  );
}

function importingCorefile(packaged: Data | undefined): string {
  const corefile = packaged?.Corefile;
  if (corefile === undefined) {
    throw new Failure(
      "unavailable",
      "Refloat cannot read the Corefile, so it cannot tell whether the change would load.",
      {
        cure: "Check that the ConfigMap kube-system/coredns exists, and that you may read it.",
      },
    );
  }
  if (parseCorefile(corefile).imports.some((pattern) => pattern.endsWith("custom/*.server"))) return corefile;
  throw new Failure(
    "refused",
    "This Corefile does not import *.server from coredns-custom, so entries there would do nothing.",
    {
      cure: "Upgrade k3s. If the Corefile is your own, add this line at its end: import /etc/coredns/custom/*.server",
    },
  );
}

/** The Corefile with its imports in place, as CoreDNS would read it. */
function loadable(corefile: string, custom: Data): Corefile {
  const keys = Object.keys(custom).sort();
  const textOf = (suffix: string): string =>
    keys.flatMap((key) => (key.endsWith(suffix) ? `${custom[key]}\n` : [])).join("");
  const parsed = parseCorefile(corefile.replace(CUSTOM_IMPORT, (_, suffix: string) => textOf(suffix)));
  const [problem] = parsed.problems;
  if (!problem) return parsed;
  throw new Failure("refused", `CoreDNS would not load its Corefile together with coredns-custom. ${problem.message}`, {
    cure: "Fix that first. It stops CoreDNS at its next start, with or without this change.",
  });
}

/** A block takes every query for its name and for all names below it. */
function refuseCapture(name: string, servers: ServerBlock[], kept: Data): void {
  const clusterZones = servers.flatMap((server) => pluginOf(server, "kubernetes")?.words.slice(1) ?? []);
  const captured = [...clusterZones, "cluster.local", "in-addr.arpa", "ip6.arpa"]
    .map((zone) => zone.toLowerCase().replace(/\.$/, ""))
    .find((zone) => zone && (isWithin(zone, name) || isWithin(name, zone)));
  if (captured) {
    throw new Failure(
      "refused",
      `An entry for ${name} would take over names in ${captured}, which the cluster needs.`,
      {
        cure: `Use a name outside ${captured}.`,
      },
    );
  }
  if (serverFor(servers, name)?.zone !== name) return;
  const [key] =
    Object.entries(kept).find(
      ([one, text]) => one.endsWith(".server") && serverFor(parseCorefile(text).servers, name)?.zone === name,
    ) ?? [];
  throw new Failure(
    "refused",
    `${key ? `The key ${key}` : "The Corefile"} already serves ${name}. CoreDNS would not load a second block for it.`,
    {
      cure: key
        ? "Change the entry in that key, or remove its block first."
        : "Remove that block from the Corefile first.",
    },
  );
}

function blockOf(name: string, entries: HostEntry[], servers: ServerBlock[]): string {
  const lines = entries
    .filter(({ names }) => names.includes(name))
    .map(({ address }) => `        ${address} ${name}\n`);
  // Names below this one go on to the resolver that had them before.
  const upstream = (serverFor(servers, name)?.server.plugins ?? [])
    .filter(({ words: [plugin, zone = ""] }) => plugin === "forward" && isWithin(name, zone.replace(/(.)\.$/, "$1")))
    .map((forward) => formatDirective(forward, "    "));
  const hosts = `    hosts {\n${lines.join("")}        fallthrough\n    }\n`;
  return `${name}:53 {\n    errors\n${hosts}${upstream[0] ?? "    forward . /etc/resolv.conf\n"}    cache 30\n}\n`;
}

function captureNotes(names: string[], servers: ServerBlock[], packaged: Data | undefined, kept: Data): string[] {
  const known = namesOf([...parseHosts(packaged?.NodeHosts ?? "").entries, ...inlineHostsOf(servers)]);
  const notes = names.flatMap((name) => {
    const isHidden = (other: string): boolean =>
      !names.includes(other) && isWithin(other, name) && !isWithin(serverFor(servers, other)?.zone ?? ".", name);
    const hidden = known.filter(isHidden);
    return hidden.length > 0
      ? `The entry for ${name} hides the present ones for ${listOf(hidden)}. Add those here too.`
      : [];
  });
  const hasOverrides = Object.keys(kept).some((key) => key.endsWith(".override"));
  return hasOverrides ? [...notes, "The .override keys do not apply to these names, or to names below them."] : notes;
}
