import { type Hide, MASK } from "./mask";

/** A template's actions stay whole, since they tell which values a chart reads. Only their literals can be secret. */

const ACTION =
  /\{\{-? ?\/\*|\*\/ ?-?\}\}|\{\{(?=-?\s*(?:end|else|if|with|range|define|template|include|block)\b|(?:[^{}]{0,300}?[\s(])?[.$])(?:"(?:[^"\\\n]|\\.){0,1000}"|[^"{}]){1,1000}\}\}/g;
/** Stands for an action while patterns run. It holds no space or quote, so no pattern cuts it. */
const SLOT = /(\uE000\d+\uE001)/;
const LITERAL = /(default +|= *)?"((?:[^"\\\n]|\\.)+)"( *\| *(?:b64enc|quote))?/g;

export function hasAction(text: string): boolean {
  return SLOT.test(text);
}

/** Runs `mask` on a text with its actions taken out, and puts them back. `clean` is for what their literals hold. */
export function maskAroundActions(
  text: string,
  hide: Hide,
  mask: (text: string, hide: Hide) => string,
  clean: (literal: string) => string = (literal) => literal,
): string {
  if (!text.includes("{{") || text.includes("\uE000")) return mask(text, hide);
  const actions: string[] = [];
  const inSecrets = new Set<string>();
  const hideAround: Hide = (secret) => {
    const pieces = secret.split(SLOT);
    if (pieces.length === 1) return hide(secret);
    const isBare = (piece: string): boolean => !/[\p{L}\d]/u.test(piece) || piece.startsWith(MASK);
    return pieces
      .map((piece, i) => (i % 2 ? (inSecrets.add(piece), piece) : isBare(piece) ? piece : hide(piece)))
      .join("");
  };
  const masked = mask(
    text.replace(ACTION, (action) => `\uE000${actions.push(action) - 1}\uE001`),
    hideAround,
  );
  return masked.replace(new RegExp(SLOT, "g"), (slot) => {
    const action = actions[Number(slot.slice(1, -1))] ?? "";
    if (!action.includes('"')) return action;
    const isSecret = inSecrets.has(slot);
    if (!isSecret && !/pass|pw|secret|token/i.test(action))
      return action.replace(
        LITERAL,
        (_, before = "", literal: string, after = "") => `${before}"${clean(literal)}"${after}`,
      );
    return action.replace(LITERAL, (_, before = "", literal: string, after = "") => {
      // Any other plain word names a key or a template.
      const isValue = before || after || (isSecret && /\w{4}/.test(literal) && !/^[a-z][a-z._-]*$/i.test(literal));
      return `${before}"${isValue && !literal.startsWith(MASK) ? hide(literal) : clean(literal)}"${after}`;
    });
  });
}
