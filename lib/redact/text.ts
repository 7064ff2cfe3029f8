import { plainText } from "@/lib/kube/text";
import { isSecretKey, isSecretScalarKey, isSecretSetting } from "./keys";

export const MASK = "********";

/** Gives what stands in for a secret. Callers pass their own to learn which secrets were met. */
export type Hide = (secret: string) => string;
export const hideAll: Hide = () => MASK;

const QUOTED = String.raw`\\"[^"\n]*?\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;
const URL_LOGIN = /(:\/\/)([^\s"<>/]{1,1024}|[^\s"<>/:]{1,256}:(?!\d+\/)[^\s"<>]{1,1024})@(?!sha\d+:)/g;
const URL_QUERY = /([?&][\w-]{0,40}(?:token|key|sig|signature|secret|password|credential|auth)=)([^\s&"'<>]+)/gi;
const SET_FLAG = /(--set(?:-[a-z]+)?[ =])(?:(\$?')([^=\s']+)=((?:[^'\n]|'\\'')*)|([^=\s']+)=(\S*))/g;
const FLAG = new RegExp(String.raw`(?<![\w-])(--?([\w-]{2,60})[ ]+)(?!-)(${QUOTED}|[^\s"']+)`, "g");
const WHOLE_LINE = /^([ \t]*(?:- |export )?([\w.-]{2,80})(?::[ \t]+|[ \t]*=[ \t]*))([^\s"'].*)$/gm;
const BLOCK_KEY = /^( *(?:- )?)([\w.-]{2,80}): [|>][-+]?\r?$/;
const KEY = /(?<![\w.-])([\w.-]{2,80})(?:\\?["'])?(?:[ \t]*=[ \t]*|:[ \t]*| is:?[ \t]+)/g;
const VALUE = new RegExp(String.raw`(?:(?:Bearer|Basic) )?(${QUOTED}|[^\s"',;&]+)`, "y");
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,30}-----)([\s\S]*?)(?=-----END|$)/g;
const KNOWN_TOKEN =
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk_live_|hvs\.)[\w-]{16,}|K10[\da-f]{64}::\S+)|(?<=\bBearer )[\w.~+/=-]{12,}|(?<=hooks\.slack\.com\/services\/)[\w/]+/g;
/** After `token:` in an error message comes more of the message, not a token. */
const PROSE =
  /^(?:get|post|head|failed|unexpected|invalid|required|not|no|must|cannot|missing|empty|expired|unauthorized|forbidden|denied|error|got|too|incorrect|wrong|authentication|authorization|response|context|dial|true|false|null|the|an?|set|stored|(?:min|max)Length|secrets?|[|>][-+]?|[{[].*|\$[({].*)[:.]?$/i;
/** In `Kind=Secret: …` and `for  kube-system/sealed-secrets: …`, the server's own error follows. */
const NAMES_OBJECT = /(?:\bKind=|\bwith kind |\bfor {2}[\w-]+\/)$/;

const LINE_START = /(?:^|\n)[ \t]*(?:- )?["']?$/;

/** In a sentence, `auth` and `licenseKey` are only words. A bare `key` is most often a name. */
function isSecretWhenAssigned(key: string): boolean {
  return !/(^|\.)key$/.test(key) && isSecretScalarKey(key);
}

function hideValue(value: string, hide: Hide): string {
  const [, quote = "", inner = value] = /^(\\?["'])(.*)\1$/s.exec(value) ?? [];
  if (inner === "" || inner.startsWith(MASK) || (!quote && PROSE.test(inner))) return value;
  return quote + hide(inner) + quote;
}

function maskAssignments(text: string, hide: Hide): string {
  let result = "";
  let copied = 0;
  for (const { 0: prefix, 1: key = "", index } of text.matchAll(KEY)) {
    const last = key.slice(key.lastIndexOf(".") + 1);
    if (index < copied || !(isSecretKey(last) || isSecretWhenAssigned(last))) continue;
    const before = text.slice(Math.max(0, index - 80), index);
    const isAssigned = prefix.includes("=") || (prefix.includes(":") && LINE_START.test(before));
    if (!isAssigned && !isSecretKey(last)) continue;
    // `templates/secret.yaml:5` and `token://` are not assignments.
    if (prefix.endsWith(`${key}:`) || NAMES_OBJECT.test(before)) continue;
    VALUE.lastIndex = index + prefix.length;
    const value = VALUE.exec(text)?.[1];
    if (!value) continue;
    result += text.slice(copied, VALUE.lastIndex - value.length) + hideValue(value, hide);
    copied = VALUE.lastIndex;
  }
  return result + text.slice(copied);
}

/** YAML inside a string or a log: the lines under `password: |`. */
function maskBlocks(text: string, hide: Hide): string {
  if (!/: [|>]/.test(text)) return text;
  let keyColumn = Infinity;
  const lines = text.split("\n").map((line) => {
    const column = line.search(/\S/);
    if (column === -1) return line;
    if (column > keyColumn) return line.slice(0, column) + (line.startsWith(MASK, column) ? MASK : hide(line.trim()));
    const [, indent = "", key] = BLOCK_KEY.exec(line) ?? [];
    keyColumn = key && isSecretScalarKey(key) ? indent.length : Infinity;
    return line;
  });
  return lines.join("\n");
}

/** Masks what looks like a secret in free text. Line numbers stay as they were. */
export function maskText(text: string, hide: Hide = hideAll): string {
  if (!/[:=]|--| is |\w{16}|eyJ|Bearer/.test(text)) return text;
  const masked = maskBlocks(text, hide)
    .replace(
      PRIVATE_KEY,
      (_, begin: string, body: string) => begin + body.replace(/\S[^\n]*/g, (line) => hideValue(line, hide)),
    )
    .replace(URL_LOGIN, (_, scheme: string, login: string) => {
      if (login.startsWith(MASK)) return `${scheme}${login}@`;
      return `${scheme}${hide(login.slice(login.indexOf(":") + 1))}@`;
    })
    .replace(URL_QUERY, (_, name: string, value: string) => name + hideValue(value, hide))
    .replace(
      SET_FLAG,
      (whole, flag: string, quote = "", quotedKey?: string, quoted?: string, bareKey = "", bare = "") => {
        const [key, value] = [quotedKey ?? bareKey, quoted ?? bare];
        return isSecretSetting(key, value) && !value.startsWith(MASK) ? `${flag}${quote}${key}=${hide(value)}` : whole;
      },
    )
    .replace(FLAG, (whole, flag: string, name: string, value: string) =>
      isSecretFlag(name) ? flag + hideValue(value, hide) : whole,
    )
    .replace(WHOLE_LINE, (whole, prefix: string, key: string, value: string) =>
      (isSecretKey(key) || isSecretWhenAssigned(key)) && !PROSE.test(value.split(" ")[0] ?? "")
        ? prefix + hideValue(value, hide)
        : whole,
    );
  return maskAssignments(masked, hide).replace(KNOWN_TOKEN, (token) => hide(token));
}

/** Whether the word after this command-line flag is a secret. */
export function isSecretFlag(name: string): boolean {
  return (
    name === "username" ||
    name === "datastore-endpoint" ||
    (isSecretKey(name) && !/stdin$|pass-credentials$/.test(name))
  );
}

/** Escapes go first, since one could hide a secret from the patterns. */
export function safeText(text: string): string {
  return maskText(plainText(text));
}
