import { RE2JS } from "re2js";
import { firstOf } from "@/lib/kube/collections";
import type { Rewrite } from "./model";

/** Go takes the longest name it can, so `$1x` is a group called `1x`. */
const REFERENCE = /\$(?:\$|\{(\w+)\}|(\w+))/g;

/**
 * The node pastes both parts between quotes in hosts.toml, so a backslash there starts one of TOML's escapes.
 * Undefined if that makes the file invalid.
 */
export function asContainerdReads({ pattern, replacement }: Rewrite): Rewrite | undefined {
  const isValid = (text: string): boolean => /^(?:[^"\\\0-\x1f]|\\["\\btnfr]|\\u[\da-fA-F]{4})*$/.test(text);
  const unescaped = (text: string): string => JSON.parse(`"${text}"`) as string;
  if (!isValid(pattern) || !isValid(replacement)) return undefined;
  return { pattern: unescaped(pattern), replacement: unescaped(replacement) };
}

/** Undefined if Go would refuse the pattern. */
export function compilePattern(pattern: string): RE2JS | undefined {
  try {
    return RE2JS.compile(pattern);
  } catch {
    return undefined;
  }
}

function groupIndexOf(pattern: RE2JS, name: string): number | undefined {
  if (/^(?:0|[1-9]\d*)$/.test(name)) return Number(name) <= pattern.groupCount() ? Number(name) : undefined;
  const named = pattern.namedGroups();
  return Object.hasOwn(named, name) ? named[name] : undefined;
}

/** The first `$name` that the pattern has no group for. Go puts nothing in its place. */
export function unknownGroupOf(pattern: RE2JS, replacement: string): string | undefined {
  return firstOf(replacement.matchAll(REFERENCE), ([whole, braced, bare]) => {
    const name = braced ?? bare;
    return name !== undefined && groupIndexOf(pattern, name) === undefined ? whole : undefined;
  });
}

/** As Go's ReplaceAllString. Undefined if the pattern does not match. */
export function applyRewrite({ pattern, replacement }: Rewrite, repository: string): string | undefined {
  const compiled = compilePattern(pattern);
  if (!compiled) return undefined;
  const matcher = compiled.matcher(repository);
  let result = "";
  let end: number | undefined;
  while (matcher.find()) {
    // Go passes over an empty match that touches the one before.
    if (matcher.end() === end) continue;
    result += repository.slice(end ?? 0, matcher.start());
    result += replacement.replace(REFERENCE, (whole, braced?: string, bare?: string) => {
      if (whole === "$$") return "$";
      const index = groupIndexOf(compiled, braced ?? bare ?? "");
      return index === undefined ? "" : (matcher.group(index) ?? "");
    });
    end = matcher.end();
  }
  return end === undefined ? undefined : result + repository.slice(end);
}
