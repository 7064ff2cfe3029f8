import { normalizeText } from "@/lib/yaml/decode";
import { entriesAmong, type HostEntry } from "./entries";

/** A line of words, and the lines of the block that it opens. */
export interface Directive {
  line: number;
  words: string[];
  block?: Directive[];
}

export interface Zone {
  /** Lower case, with no final dot. The root is `.`. */
  name: string;
  scheme: string;
  port: number;
}

export interface ServerBlock {
  line: number;
  zones: Zone[];
  plugins: Directive[];
}

export interface CorefileProblem {
  line: number;
  message: string;
}

export interface Corefile {
  servers: ServerBlock[];
  /** The files or patterns that are imported at the top level. */
  imports: string[];
  /** Why CoreDNS would not start with it. Empty does not prove that each plugin takes its arguments. */
  problems: CorefileProblem[];
}

const WORD = /"(?:\\.|[^"\\])*"|#[^\n]*|\n|[^\s#]+/g;
const ZONE = /^(?:([a-z0-9]+):\/\/)?([\w.*/-]*|[\da-f:]+\/\d+)(?::(\d{1,5}))?$/i;
const PORTS: Record<string, number> = { dns: 53, tls: 853, quic: 853, grpc: 443, https: 443, https3: 443 };
const ONCE_PER_BLOCK = ["hosts", "kubernetes", "errors", "loop", "ready", "prometheus"];
const HOSTS_LINE_START = /^(?:fallthrough|no_reverse|ttl|reload|[\d.]+|[\da-f]*:[\da-f:.]*(?:%\w+)?|\{\$.*)$/i;
const MAX_DEPTH = 20;

function parseDirectives(text: string): { directives: Directive[]; problems: CorefileProblem[] } {
  const directives: Directive[] = [];
  const problems: CorefileProblem[] = [];
  const open: Directive[] = [];
  let current: Directive | undefined;
  let line = 1;
  for (const [word] of normalizeText(text).matchAll(WORD)) {
    const siblings = open.at(-1)?.block ?? directives;
    if (word === "\n") {
      // A list of zones goes on after a comma.
      if (open.length > 0 || !current?.words.at(-1)?.endsWith(",")) current = undefined;
    } else if (word === "{") {
      const owner = current ?? (open.length === 0 ? siblings.at(-1) : undefined);
      if (!owner || owner.block || open.length >= MAX_DEPTH) {
        return { directives, problems: [{ line, message: "This { follows no zone or plugin." }] };
      }
      owner.block = [];
      open.push(owner);
      current = undefined;
    } else if (word === "}") {
      if (!open.pop()) problems.push({ line, message: "This } closes no block." });
      current = undefined;
    } else if (!word.startsWith("#")) {
      if (!current) siblings.push((current = { line, words: [] }));
      current.words.push(word);
    }
    line += word.split("\n").length - 1;
  }
  const unclosed = open.at(-1);
  if (unclosed) problems.push({ line: unclosed.line, message: "This block is never closed." });
  return { directives, problems };
}

export function parseZone(key: string): Zone | undefined {
  const match = ZONE.exec(key);
  const scheme = match?.[1]?.toLowerCase() ?? "dns";
  if (!match || !Object.hasOwn(PORTS, scheme)) return undefined;
  const name = (match[2] ?? "").toLowerCase().replace(/\.$/, "") || ".";
  return { name, scheme, port: Number(match[3] ?? PORTS[scheme]) };
}

export function parseCorefile(text: string): Corefile {
  const { directives, problems } = parseDirectives(text);
  const corefile: Corefile = { servers: [], imports: [], problems };
  const served = new Set<string>();
  for (const { line, words, block } of directives) {
    const fail = (message: string): void => void problems.push({ line, message });
    if (words[0] === "import") corefile.imports.push(...words.slice(1));
    else if (!block) fail("This line stands outside any server block.");
    else if (!/^\(.*\)$/.test(words[0] ?? "")) {
      const keys = words.map((word) => word.replace(/,$/, "")).filter((key) => key && !key.includes("{$"));
      const zones = keys.flatMap((key) => parseZone(key) ?? []);
      if (zones.length < keys.length) fail("This is not a zone.");
      // Blocks that bind to different addresses may share a zone.
      const bind = block.find((plugin) => plugin.words[0] === "bind")?.words.join(" ");
      for (const { name, scheme, port } of zones) {
        const key = [scheme, name, port, bind].join(" ");
        if (served.has(key)) fail(`The zone ${name} is served twice on port ${port}.`);
        served.add(key);
      }
      problems.push(...pluginProblems(block));
      corefile.servers.push({ line, zones, plugins: block });
    }
  }
  return corefile;
}

function pluginProblems(plugins: Directive[]): CorefileProblem[] {
  const repeated = ONCE_PER_BLOCK.flatMap((name) =>
    plugins
      .filter(({ words }) => words[0] === name)
      .slice(1)
      .map(({ line }) => ({ line, message: `The ${name} plugin may be used only once in a server block.` })),
  );
  const faulty = plugins.flatMap(({ line, words: [name = "", ...args], block = [] }): CorefileProblem[] => {
    if (!/^(?:[a-z]\w*|\{\$.*\})$/.test(name))
      return [{ line, message: "This line does not start with a plugin's name." }];
    if (name === "forward" && args.length < 2) return [{ line, message: "forward needs a zone and a server." }];
    return (name === "hosts" ? block : [])
      .filter(({ words: [first = ""] }) => !HOSTS_LINE_START.test(first))
      .map((option) => ({
        line: option.line,
        message: "A line under hosts must be an option, or start with an address.",
      }));
  });
  return [...repeated, ...faulty];
}

export function pluginOf(server: ServerBlock | undefined, name: string): Directive | undefined {
  return server?.plugins.find(({ words }) => words[0] === name);
}

/** The entries that are written into the hosts plugins themselves. */
export function inlineHostsOf(servers: readonly ServerBlock[]): HostEntry[] {
  return entriesAmong(servers.flatMap((server) => pluginOf(server, "hosts")?.block ?? []).map(({ words }) => words));
}

export function isWithin(name: string, zone: string): boolean {
  return zone === "." || name === zone || name.endsWith(`.${zone}`);
}

/** The block that answers pods for a name: the one with the longest zone that holds it. */
export function serverFor(
  servers: readonly ServerBlock[],
  name: string,
): { server: ServerBlock; zone: string } | undefined {
  const depthOf = (zone: string): number => (zone === "." ? 0 : zone.length);
  return servers
    .flatMap((server) => server.zones.filter(({ port }) => port === 53).map((zone) => ({ server, zone: zone.name })))
    .filter(({ zone }) => isWithin(name, zone))
    .sort((a, b) => depthOf(b.zone) - depthOf(a.zone))[0];
}

export function formatDirective({ words, block }: Pick<Directive, "words" | "block">, indent = ""): string {
  const body = block?.map((child) => formatDirective(child, `${indent}    `)).join("");
  return `${indent}${words.join(" ")}${body === undefined ? "" : ` {\n${body}${indent}}`}\n`;
}
