import { splitDocuments } from "@/lib/helm/rendered";

/** What a value does to a chart's objects, as lines that can be looked for in what another chart renders. */

/** Each line, under its object's kind and the keys above it, with the text to show for it. */
export type Lines = ReadonlyMap<string, string>;

export interface Effect {
  added: Lines;
  removed: Lines;
}

/** Checksums, generated keys and the chart's own version differ for no reason of the user's. */
const NOISE = /[\da-f]{32}|[\w+/=]{60}|^(#|(helm\.sh\/)?chart:|app\.kubernetes\.io\/version:)/;

export function linesOf(manifest: string): Lines {
  const lines = new Map<string, string>();
  for (const document of splitDocuments(manifest)) {
    const kind = /^kind: *["']?(\w+)/m.exec(document)?.[1] ?? "";
    const parents: { depth: number; key: string }[] = [];
    // A chart can print a key twice, and then the last counts.
    const byKey = new Map<string, [id: string, text: string]>();
    let listDepth = Infinity;
    for (const [, indent = "", rest = ""] of document.matchAll(/^((?: |- )*)(\S.*)/gm)) {
      const text = rest.replace(/["']/g, "").replace(/\s+/g, " ").trim();
      if (NOISE.test(text)) continue;
      while ((parents.at(-1)?.depth ?? -1) >= indent.length) parents.pop();
      listDepth = Math.min(
        indent.length < listDepth ? Infinity : listDepth,
        indent.includes("-") ? indent.length : Infinity,
      );
      const place = [kind, ...parents.map(({ key }) => key)].join(" ");
      const key = listDepth === Infinity && /^\S+:(?= )/.exec(text)?.[0];
      if (/:( [|>][-+]?)?$/.test(text)) parents.push({ depth: indent.length, key: text.replace(/ [|>].?$/, "") });
      else if (!/: (\[\]|\{\}|null)$/.test(text))
        byKey.set(`${place} ${key || text}`, [`${place} ${text}`, rest.trim()]);
    }
    // What is shown is as it was rendered, so that a secret in it is still recognised.
    for (const [id, text] of byKey.values())
      lines.set(id.toLowerCase(), `${kind}: ${kind === "Secret" ? text.replace(/:.*|^[^:]*$/, ": …") : text}`);
  }
  return lines;
}

function without(lines: Lines, others: Lines): Lines {
  return new Map([...lines].filter(([id]) => !others.has(id)));
}

export function effectOf(withValue: Lines, withoutValue: Lines): Effect {
  return { added: without(withValue, withoutValue), removed: without(withoutValue, withValue) };
}

/** The part of an effect that these lines do not show. */
export function lostIn(lines: Lines, { added, removed }: Effect): Effect {
  return { added: without(added, lines), removed: new Map([...removed].filter(([id]) => lines.has(id))) };
}

export function sizeOf({ added, removed }: Effect): number {
  return added.size + removed.size;
}

/** As a diff from today to after the upgrade. */
export function describeLoss({ added, removed }: Effect): string[] {
  return [
    ...new Set([
      ...[...added.values()].map((text) => `- ${text}`),
      ...[...removed.values()].map((text) => `+ ${text}`),
    ]),
  ];
}
