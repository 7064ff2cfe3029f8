import { type FailureInfo, failureInfoOf, isFailure } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { maskAroundActions } from "./actions";
import { type Hide, hideAll, MASK } from "./mask";
import { maskOutline } from "./outline";
import { hideValue, maskSettings } from "./settings";
import { maskShapes } from "./shapes";

export { type Hide, hideAll, MASK } from "./mask";

/** Hides the secrets that are known to the caller. */
type HideKnown = (text: string) => string;

/** Most values of a chart are one short word, which no pattern matches. */
const ONE_WORD = /^[\w./-]{0,15}$/;

/** The API server stores nothing longer. A pattern could run out of stack on such a line, so it is hidden whole. */
export const MAX_LINE_LENGTH = 1.5 * 2 ** 20;

function withoutEndlessLines(text: string): string {
  if (text.length <= MAX_LINE_LENGTH) return text;
  const lines = text.split("\n");
  // The lines of a private key are known only by its first.
  const hidden = (line: string): string =>
    `${MASK}${line.includes("PRIVATE KEY") && line.lastIndexOf("-----BEGIN") > line.lastIndexOf("-----END") ? " -----BEGIN PRIVATE KEY-----" : ""}`;
  return lines.map((line) => (line.length > MAX_LINE_LENGTH ? hidden(line) : line)).join("\n");
}

function mask(text: string, hide: Hide, hideKnown: HideKnown, isSentence: boolean): string {
  if (ONE_WORD.test(text)) return hideKnown(text);
  const maskPlain = (plain: string, hideIn: Hide): string => {
    const shaped = maskShapes(hideKnown(plain), hideIn);
    const outlined = isSentence
      ? shaped
      : maskOutline(shaped, (value, isCertain) => hideValue(value, hideIn, isCertain));
    return maskSettings(outlined, hideIn, isSentence);
  };
  return maskAroundActions(withoutEndlessLines(text), hide, maskPlain, (literal) =>
    ONE_WORD.test(literal) ? hideKnown(literal) : maskShapes(hideKnown(literal), hide),
  );
}

/** Masks what looks like a secret in text from the cluster or the user. Line numbers stay as they were. */
export function maskText(text: string, hide: Hide = hideAll, hideKnown: HideKnown = String): string {
  return mask(text, hide, hideKnown, false);
}

/** For a sentence of Refloat's own, which may quote an address or an error. Its words stay as they are. */
export function maskSentence(text: string, hide: Hide = hideAll, hideKnown: HideKnown = String): string {
  return mask(text, hide, hideKnown, true);
}

/** Escapes go first, since one could hide a secret from the patterns. */
export function safeText(text: string): string {
  return maskText(plainText(text));
}

/** An error as it may be shown. */
export function safeFailureOf(error: unknown): FailureInfo {
  const info = failureInfoOf(error);
  const isOwn = isFailure(error) && !error.isQuoted;
  return { ...info, message: (isOwn ? maskSentence : maskText)(plainText(info.message)) };
}
