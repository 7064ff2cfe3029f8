import { Failure } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { textAt } from "@/lib/manifest/objects";
import { listAt } from "@/lib/site/list-at";
import { isWithin, parseCorefile, parseZone, type ServerBlock, serverFor } from "./corefile";
import {
  checkedEntries,
  entriesAmong,
  entriesWithout,
  formatEntry,
  type HostEntry,
  namesOf,
  wordsOfLine,
} from "./entries";

/** Host entries on RKE2: the hosts plugin of the `.` server, in the values of the chart `rke2-coredns`. */

export const COREDNS_CHART = { namespace: "kube-system", name: "rke2-coredns" } as const;

const isHostsPlugin = (plugin: Json): boolean => textAt(plugin, "name") === "hosts";
const linesOf = (plugin: Json | undefined): string[] =>
  textAt(plugin, "configBlock")
    .split("\n")
    .filter((line) => line.trim());

function zoneKeysOf(server: Json): string[] {
  const port = getIn(server, ["port"]);
  const keys = listAt(server, "zones").map((zone) => `${textAt(zone, "scheme")}${textAt(zone, "zone") || "."}`);
  return (keys.length > 0 ? keys : ["."]).map((key) => (port ? `${key}:${String(port)}` : key));
}

function isMainServer(server: Json): boolean {
  return (
    isMap(server) &&
    zoneKeysOf(server)
      .map(parseZone)
      .some((zone) => zone?.name === "." && zone.port === 53)
  );
}

/** `values` are the effective ones: the chart's defaults with every override. */
export function readRke2Hosts(values: JsonMap): HostEntry[] {
  const plugin = listAt(listAt(values, "servers").find(isMainServer), "plugins").find(isHostsPlugin);
  return entriesAmong(linesOf(plugin).map(wordsOfLine));
}

/** The server blocks that the chart renders from a `servers` list. */
function corefileOfServers(servers: readonly Json[]): string {
  const pluginText = (plugin: Json): string => {
    const head = `    ${textAt(plugin, "name")} ${String(getIn(plugin, ["parameters"]) ?? "")}`.trimEnd();
    const lines = linesOf(plugin).map((line) => `        ${line}\n`);
    return lines.length > 0 ? `${head} {\n${lines.join("")}    }\n` : `${head}\n`;
  };
  return servers
    .map((server) => `${zoneKeysOf(server).join(" ")} {\n${listAt(server, "plugins").map(pluginText).join("")}}\n`)
    .join("");
}

/**
 * The whole `servers` list that serves exactly `wanted`, with every other server, plugin and hosts option as it was. Start
 * `wanted` from `readRke2Hosts`. Throws a Failure where the result would not load, or would not serve a name.
 */
export function planRke2Hosts(wanted: readonly HostEntry[], values: JsonMap): Json[] {
  const entries = checkedEntries(wanted);
  const current = listAt(values, "servers");
  const main = current.find(isMainServer);
  if (!isMap(main) || listAt(main, "plugins").length === 0) {
    throw new Failure("unavailable", "The values of rke2-coredns show no server for the zone . on port 53.", {
      cure: "A new servers list replaces the chart's own, so Refloat needs to read the release or the chart first.",
    });
  }
  const plugins = withHosts(listAt(main, "plugins"), entries);
  const servers = current.map((server) => (server === main ? { ...main, plugins } : server));
  const parsed = parseCorefile(corefileOfServers(servers));
  if (parsed.problems[0]) {
    throw new Failure("refused", `CoreDNS would not load these servers. ${parsed.problems[0].message}`, {
      cure: "Fix the servers list in the values of rke2-coredns first.",
    });
  }
  const zones = wordsOfLine(textAt(plugins.find(isHostsPlugin), "parameters")).slice(1);
  for (const name of namesOf(entriesWithout(entries, readRke2Hosts(values))))
    refuseUnserved(name, parsed.servers, zones);
  return servers;
}

function withHosts(plugins: Json[], entries: HostEntry[]): Json[] {
  const index = plugins.findIndex(isHostsPlugin);
  const present = plugins[index];
  const plugin = isMap(present) ? present : { name: "hosts" };
  const lines = withEntries(linesOf(plugin), entries);
  const parameters = wordsOfLine(textAt(plugin, "parameters"));
  const isFallthrough = (line: string): boolean => wordsOfLine(line)[0] === "fallthrough";
  if (parameters.length === 0 && lines.every(isFallthrough)) return plugins.filter((one) => one !== present);
  // Without it, a hosts plugin for all zones answers every query, and nothing else resolves.
  if (parameters.length < 2 && !lines.some(isFallthrough)) lines.push("fallthrough");
  const changed = { ...plugin, configBlock: lines.join("\n") };
  if (index !== -1) return plugins.with(index, changed);
  const forward = plugins.findIndex((one) => textAt(one, "name") === "forward");
  return plugins.toSpliced(forward === -1 ? plugins.length : forward, 0, changed);
}

/** A line that is still wanted stays as it is, with its comment. */
function withEntries(lines: string[], entries: HostEntry[]): string[] {
  const entriesOn = (some: string[]): HostEntry[] => entriesAmong(some.map(wordsOfLine));
  const kept = lines.filter((line) => entriesWithout(entriesOn([line]), entries).length === 0);
  const added = entriesWithout(entries, entriesOn(kept)).map(formatEntry);
  return kept.toSpliced(kept.findLastIndex((line) => entriesOn([line]).length > 0) + 1, 0, ...added);
}

function refuseUnserved(name: string, servers: ServerBlock[], hostsZones: string[]): void {
  const { server, zone } = serverFor(servers, name) ?? {};
  if (!server?.zones.some((one) => one.name === ".")) {
    throw new Failure("refused", `Another server answers for ${zone}, so an entry for ${name} would never be used.`, {
      cure: "Add a hosts plugin to that server in the values of rke2-coredns.",
    });
  }
  if (hostsZones.length > 0 && !hostsZones.some((one) => isWithin(name, parseZone(one)?.name ?? one))) {
    throw new Failure("refused", `The hosts plugin is limited to zones that do not hold ${name}.`, {
      cure: "Add its zone to the plugin's parameters in the values of rke2-coredns.",
    });
  }
}
