import { remembering, unique } from "@/lib/kube/collections";
import { type Hide, hideAll, MASK, maskSentence, maskText } from "./text";
import { type Masker, patternMasker } from "./tree";

const MIN_LENGTH = 5;
/** A longer text is a file, which comes once, or a part of an object that `maskedOnce` remembers whole. */
const LONGEST_REMEMBERED = 1000;
/** Masking these wherever they stand would garble the evidence, and give the secret away by doing so. */
const EVERYDAY_WORDS = new Set(
  "password secret secrets token admin default enabled disabled always never false failed error invalid install upgrade deployed release chart server service cluster system value values latest local https".split(
    " ",
  ),
);

/** Runs a masking function only to learn which secrets it meets. */
export function collectSecrets(mask: (masker: Masker, hide: Hide) => unknown): string[] {
  const secrets: string[] = [];
  const hide: Hide = (secret) => (secrets.push(secret), MASK);
  mask(patternMasker(hide), hide);
  return secrets;
}

/** The spellings that a secret takes in logs, manifests and URLs. */
function formsOf(secret: string): string[] {
  const lines = secret.split("\n").map((line) => line.trim());
  const commasEscaped = secret.replace(/(?<!\\),/g, "\\,");
  return [
    ...lines.filter((line) => !line.startsWith("-----")),
    secret.replace(/\\(.)/g, "$1"),
    commasEscaped,
    commasEscaped.replaceAll("'", `'\\''`),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString("base64"),
    // The detour through bytes repairs a lone surrogate, on which this would throw.
    encodeURIComponent(Buffer.from(secret).toString()),
    new URLSearchParams({ s: secret }).toString().slice(2),
    secret.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))),
  ].filter((form) => form.length >= MIN_LENGTH && !form.includes("\n"));
}

/** What `knowingMasker` takes, as plain data that another thread can be given. */
export interface Knowledge {
  secrets: string[];
  publicNames: string[];
}

/** For masking in bulk, where the same texts come again and again. It holds on to them, so keep it for one job only. */
export function rememberingMasker(known: readonly Knowledge[]): Masker {
  const [first = patternMasker(hideAll), ...others] = known.map((one) => knowingMasker(one.secrets, one.publicNames));
  const text = (plain: string): string => others.reduce((result, other) => other.text(result), first.text(plain));
  return { ...first, text: remembering(text, LONGEST_REMEMBERED), memory: new Map() };
}

/**
 * A masker that also knows these secrets wherever they appear, such as in a chart's notes or a Helm error.
 * `publicNames` are shown anyway, so a secret equal to one is masked only where it stands as a value.
 */
export function knowingMasker(
  secrets: readonly string[],
  publicNames: readonly string[] = [],
  hide: Hide = hideAll,
): Masker {
  const isDistinct = (secret: string): boolean =>
    secret.length >= MIN_LENGTH && !EVERYDAY_WORDS.has(secret.toLowerCase()) && !publicNames.includes(secret);
  const hiderOf = (known: readonly string[]): ((text: string) => string) => {
    const forms = unique(known.filter(isDistinct).flatMap(formsOf)).sort((a, b) => b.length - a.length);
    return (text) =>
      forms.reduce(
        (result, form) => (result.includes(form) ? result.replaceAll(form, () => hide(form)) : result),
        text,
      );
  };
  const hideKnown = hiderOf(secrets);
  return {
    hide,
    text: (text) => maskText(text, hide, hideKnown),
    sentence(text, quoted = []) {
      const hideQuoted = hiderOf(collectSecrets((masker) => quoted.map((one) => masker.text(one))));
      return maskSentence(text, hide, (plain) => hideQuoted(hideKnown(plain)));
    },
  };
}
