import { type FailureInfo, failureInfoOf, isFailure } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { maskAroundActions } from "./actions";
import { type Hide, hideAll } from "./mask";
import { maskOutline } from "./outline";
import { hideValue, maskSettings } from "./settings";
import { maskShapes } from "./shapes";

export { type Hide, hideAll, MASK } from "./mask";

/** Hides the secrets that are known to the caller. */
type HideKnown = (text: string) => string;

/** Most values of a chart are one short word, which no pattern matches. */
const ONE_WORD = /^[\w./-]{0,15}$/;

function mask(text: string, hide: Hide, hideKnown: HideKnown, isSentence: boolean): string {
  if (ONE_WORD.test(text)) return hideKnown(text);
  const maskPlain = (plain: string, hideIn: Hide): string => {
    const shaped = maskShapes(hideKnown(plain), hideIn);
    const outlined = isSentence
      ? shaped
      : maskOutline(shaped, (value, isCertain) => hideValue(value, hideIn, isCertain));
    return maskSettings(outlined, hideIn, isSentence);
  };
  return maskAroundActions(text, hide, maskPlain, (literal) => maskShapes(hideKnown(literal), hide));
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
