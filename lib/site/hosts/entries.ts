import ipaddr from "ipaddr.js";
import { groupBy, unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { normalizeText } from "@/lib/yaml/decode";

export interface HostEntry {
  address: string;
  names: string[];
}

export interface ParsedHosts {
  /** One for each address. */
  entries: HostEntry[];
  errors: { line: number; message: string }[];
}

/** Every machine's own names, which come along when a whole /etc/hosts is pasted. */
const LOCAL_NAME = /^(?:localhost[46]?(?:\.localdomain[46]?)?|broadcasthost|ip6-[a-z]+)$/;

/** Strict, as Go is: no octal, no short forms, no zone. */
function canonicalAddress(text: string): string | undefined {
  if (ipaddr.IPv4.isValidFourPartDecimal(text)) return text;
  return /^[\da-f:.]+$/i.test(text) && ipaddr.IPv6.isValid(text)
    ? ipaddr.IPv6.parse(text).toRFC5952String()
    : undefined;
}

function canonicalName(name: string): string {
  return name.toLowerCase().replace(/\.$/, "");
}

function isHostName(name: string): boolean {
  const isLabel = (label: string): boolean => /^(?!-)[\w-]{1,63}(?<!-)$/.test(label);
  return name.length <= 253 && name.split(".").every(isLabel) && !/^[\d.]+$/.test(name);
}

function faultOf({ address, names }: HostEntry): string | undefined {
  if (!canonicalAddress(address)) {
    return names.some(canonicalAddress)
      ? "The address must come first, then the names."
      : "A line must start with an IPv4 or IPv6 address, with no port.";
  }
  if (names.length === 0) return "A name must follow the address.";
  if (names.some((name) => name.includes("*"))) return "A host entry takes no wildcard. List each name.";
  if (names.map(canonicalName).every(isHostName)) return undefined;
  return "A name may hold only letters, digits, dashes and dots. Leave out any scheme, port or path.";
}

function entryOfWords([address = "", ...names]: readonly string[]): HostEntry {
  return { address, names };
}

export function wordsOfLine(line: string): string[] {
  return line.replace(/#.*/s, "").split(/\s+/).filter(Boolean);
}

/** The entries among lines that may also be options, as in the block of CoreDNS's hosts plugin. */
export function entriesAmong(lines: readonly (readonly string[])[]): HostEntry[] {
  return merged(lines.map(entryOfWords).filter((entry) => !faultOf(entry)));
}

function merged(entries: readonly HostEntry[]): HostEntry[] {
  return [...groupBy(entries, ({ address }) => canonicalAddress(address) ?? address)].map(([address, group]) => ({
    address,
    names: unique(group.flatMap(({ names }) => names.map(canonicalName))),
  }));
}

/** Reads lines in the form of /etc/hosts. Leaves out localhost and its like. */
export function parseHosts(text: string): ParsedHosts {
  const entries: HostEntry[] = [];
  const errors: ParsedHosts["errors"] = [];
  for (const [index, line] of normalizeText(text).split("\n").entries()) {
    const words = wordsOfLine(line);
    const { address, names: all } = entryOfWords(words);
    const names = all.filter((name) => !LOCAL_NAME.test(canonicalName(name)));
    if (words.length === 0 || (all.length > 0 && names.length === 0)) continue;
    const message = faultOf({ address, names });
    if (message) errors.push({ line: index + 1, message });
    else entries.push({ address, names });
  }
  return { entries: merged(entries), errors };
}

/** One entry for each address, in one spelling. Throws a Failure for anything unfit to write into a Corefile. */
export function checkedEntries(entries: readonly HostEntry[]): HostEntry[] {
  for (const [index, entry] of entries.entries()) {
    const fault = faultOf(entry);
    if (fault) throw new Failure("invalid", `Host entry ${index + 1} is not valid. ${fault}`);
  }
  return merged(entries);
}

/** Those of `entries` that `known` does not hold. */
export function entriesWithout(entries: readonly HostEntry[], known: readonly HostEntry[]): HostEntry[] {
  const pairs = new Set(merged(known).flatMap(({ address, names }) => names.map((name) => `${address} ${name}`)));
  return merged(entries)
    .map(({ address, names }) => ({ address, names: names.filter((name) => !pairs.has(`${address} ${name}`)) }))
    .filter(({ names }) => names.length > 0);
}

/** An added name leaves its old address of the same family, so IPv6 can join IPv4 and a new address replaces the old. */
export function entriesWith(entries: readonly HostEntry[], added: readonly HostEntry[]): HostEntry[] {
  const kept = entries.map(({ address, names }) => {
    const moved = namesOf(added.filter((one) => one.address.includes(":") === address.includes(":")));
    return { address, names: names.filter((name) => !moved.includes(name)) };
  });
  return entriesWithout([...kept, ...added], []);
}

export function namesOf(entries: readonly HostEntry[]): string[] {
  return unique(entries.flatMap(({ names }) => names));
}

export function formatEntry({ address, names }: HostEntry): string {
  return [address, ...names].join(" ");
}

export function formatHosts(entries: readonly HostEntry[]): string {
  return entries.map((entry) => `${formatEntry(entry)}\n`).join("");
}
