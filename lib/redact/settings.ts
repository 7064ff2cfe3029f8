import { holdsNothing, isSecretFlag, isSecretKey, isSecretScalarKey, isSecretSetting, isSecretValue } from "./keys";
import { type Hide, MASK } from "./mask";

/** Secrets that the name before them gives away, in the syntax of configuration files, commands and messages. */

const QUOTED = String.raw`\\"[^"\n]*?\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;
const NAME = String.raw`[\w.-]{2,80}`;
const QUOTE = String.raw`(?:\\?["'])?`;
/** After `token:` in an error message comes more of the message, not a token. */
const PROSE =
  /^(?:get|post|head|failed|unexpected|invalid|required|not|no|must|cannot|unable|could|missing|empty|expired|unauthorized|forbidden|denied|error|got|too|incorrect|wrong|illegal|bad|authentication|authorization|response|context|dial|open|read|rpc|x509|eof|it|its|is|was|has|this|the|an?|set|stored|(?:min|max)Length|secrets?|[|>][-+]?|[{[].*|\$[({].*)[:.]?$/i;

function unquoted(value: string): string {
  return /^(\\?["'])(.*)\1$/s.exec(value)?.[2] ?? value;
}

/** Hides a value as it is written, and keeps its quotes. */
export function hideValue(value: string, hide: Hide, isCertain = false): string {
  const inner = unquoted(value);
  const quote = value.slice(0, (value.length - inner.length) / 2);
  const isProse = !quote && !isCertain && PROSE.test(inner.split(" ")[0] ?? "");
  return holdsNothing(inner) || inner.startsWith(MASK) || isProse ? value : quote + hide(inner) + quote;
}

interface Syntax {
  /** Its groups are `name`, and `value`, which ends the match. */
  pattern: RegExp;
  isSecret(name: string, value: string): boolean;
  /** Words of a sentence can look like it. */
  isProseLike: boolean;
  /** Every secret match holds this, and looking for it takes a fraction of the pattern's time. */
  cue: RegExp;
}

function syntax(
  cue: RegExp,
  source: string,
  isSecret: Syntax["isSecret"] = isNamedSecret,
  isProseLike = false,
): Syntax {
  return { cue, pattern: new RegExp(source, "gm"), isSecret, isProseLike };
}

/** A bare `key` is most often a name. */
function isNamedSecret(name: string, value: string): boolean {
  const last = name.slice(name.lastIndexOf(".") + 1);
  if (last === "key")
    return /\.(?:secret|access|api|private|account)\.key$/.test(`.${name}`) && isSecretValue(name, value);
  return isSecretValue(last, value) || (/^(?:value|\d+)$/.test(last) && isSecretValue(name, value));
}

const always = (): boolean => true;

const SYNTAXES: Syntax[] = [
  syntax(
    /[?&][\w-]+=/,
    String.raw`[?&](?<name>[\w-]{0,40}(?:[tT]oken|[kK]ey|sig|[sS]ignature|[sS]ecret|[pP]assword|[cC]redential|auth))=(?<value>[^\s&"'<>]+)`,
    always,
  ),
  syntax(/--set/, String.raw`--set(?:-[a-z]+)?[ =]\$?'(?<name>[^=\s']+)=(?<value>(?:[^'\n]|'\\'')*)`, isSecretSetting),
  syntax(/--set/, String.raw`--set(?:-[a-z]+)?[ =](?!\$?')(?<name>[^=\s']+)=(?<value>\S*)`, isSecretSetting),
  syntax(
    /-[\w-]{2,60} /,
    String.raw`(?<![\w-])--?(?<name>[\w-]{2,60}) +(?!-)(?<value>${QUOTED}|[^\s"']+)`,
    isSecretFlag,
    true,
  ),
  syntax(
    /mysql|mariadb|curl |redis-cli /,
    String.raw`\b(?:(?:mysql|mariadb)\w{0,8} [^\n]{0,200}?(?<= )-p|curl [^\n]{0,200}?(?<= )(?:-u|--user) +["']?[^\s:]{1,64}:|redis-cli [^\n]{0,200}?(?<= )-a +)(?<value>${QUOTED}|[^\s"']+)`,
    always,
  ),
  // An entry of `env` in JSON, a flow mapping, Go's own printing or XML.
  syntax(
    /alue\\?["']?[:=]/,
    String.raw`\b(?:[nN]ame|[kK]ey)${QUOTE}[:=] ?${QUOTE}(?<name>${NAME})${QUOTE},? ?${QUOTE}[vV]alue${QUOTE}[:=] ?(?<value>${QUOTED}|[^\s"',}\]]+)`,
    isSecretValue,
  ),
  syntax(
    /value\\?["']?:/,
    String.raw`\bvalue${QUOTE}: ?(?<value>${QUOTED}|[^\s"',}]+)(?=, ?${QUOTE}name${QUOTE}: ?${QUOTE}(?<name>${NAME}))`,
    isSecretValue,
  ),
  // XML: `<password>`, `<entry key="password">`, `<name>password</name><value>`.
  syntax(
    /<\/|\]\]>/,
    String.raw`<(?:\w{1,20}:)?(?<name>${NAME})(?: [^<>]{0,200})?(?<!/)>\s{0,200}(?:<!\[CDATA\[)?(?<value>(?<=\[)[^\n]{1,1024}?(?=\]\]>)|[^<\s][^<\n]{0,1024}(?=\s{0,200}</))`,
  ),
  syntax(
    /<\//,
    String.raw`(?:<\w{1,40} (?:name|key)="|<(?:name|key)>)(?<name>${NAME})(?:"[^<>]{0,200}>|</\w+>)\s{0,200}(?:<(?:value|string)>)?(?<value>[^<\s][^<\n]{0,1024})(?=</)`,
  ),
  // PHP, Ruby and Erlang; then SQL.
  syntax(
    /=>|, *(?:<<)?\\?["']/,
    String.raw`(?:(?<![\w.-])(?<name>${NAME})["'\]]{0,2} *=> *|(?:define\( *["']|\{)(?<alias>${NAME})["']?, *(?:<<)?)(?<value>${QUOTED})`,
  ),
  syntax(
    /IDENTIFIED|identified|PASSWORD|password/,
    String.raw`\b(?:(?:IDENTIFIED|identified)(?: (?:WITH|with) \w+)? (?:BY|by)|(?:WITH|LOGIN|ENCRYPTED|with|login|encrypted) (?:PASSWORD|password)|PASSWORD) +(?<value>'[^'\n]*')`,
    always,
  ),
  // One part of a connection string, which may hold spaces.
  syntax(
    /; ?[\w.-]{2,80}=/,
    String.raw`(?<=[^\s;];) ?(?<name>${NAME})=(?<value>\{[^}\n]*\}|[^;\n"'\s][^;\n"]{0,256}(?=;))`,
  ),
  // A whole line: `password = a b`, and `requirepass a`.
  syntax(
    /[:=]/,
    String.raw`^[ \t]*(?:- |export |[#;] ?)?(?<name>${NAME})(?::[ \t]+|[ \t]*=(?![=>])[ \t]*)(?<value>[^\s"'].*)$`,
    isNamedSecret,
    true,
  ),
  syntax(
    /(?:pass(?:word|wd|phrase)?|pwd?|secret|token|auth|key)[ \t]/i,
    String.raw`^[ \t]*(?:[#;] ?)?(?<name>${NAME})[ \t]+(?<value>${QUOTED}|[^\s"'=:{][^\s;]*)(?=;?[ \t]*(?:#.*)?\r?$)`,
    (name, value) =>
      /(?:pass(?:word|wd|phrase)?|pwd?|secret|token|auth|[_a-z]key)$/i.test(name) && isNamedSecret(name, value),
    true,
  ),
  // HAProxy, netrc and Redis's users.
  syntax(
    /stats auth |password |>/,
    String.raw`^[ \t]*(?:stats auth [^\s:]+:|(?:user \S+|(?:machine \S+ )?login \S+) (?:insecure-)?password +|user \S+ on [^\n>]{0,200}>)(?<value>\S+)`,
    always,
  ),
];

const KEY = new RegExp(
  String.raw`(?<![\w.-])(${NAME})(?:\\?["']\]?)?(?:[ \t]*=(?![=>])[ \t]*|:[ \t]*| is:?[ \t]+)`,
  "g",
);
const VALUE = new RegExp(String.raw`(?:(?:Bearer|Basic|Token) )?(${QUOTED}|[^\s"',;&]+)`, "y");
/** In `Kind=Secret: …` and `for  kube-system/sealed-secrets: …`, the server's own error follows. */
const NAMES_OBJECT = /(?:\bKind=|\bwith kind |\bfor {2}[\w-]+\/)$/;
const LINE_START = /(?:^|\n)[ \t]*(?:- )?["']?$/;
/** The body of a Secret, as Helm and the API server quote a patch. */
const JSON_DATA = /(\\*"(?:data|stringData)\\*":\{)([^{}]*)/g;

/** No sentence has a word like `hunter2`, or one in quotes, after `password:`. */
function isNoWord(value: string): boolean {
  return /^\\?["']/.test(value) || (/[a-z]/i.test(value) && /\d/.test(value) && !value.includes("/"));
}

/** `name: value` and `name=value` anywhere in a line. */
function maskAssignments(text: string, hide: Hide, isSentence: boolean): string {
  let result = "";
  let copied = 0;
  for (const { 0: prefix, 1: key = "", index } of text.matchAll(KEY)) {
    if (index < copied || !isSecretScalarKey(key)) continue;
    const before = text.slice(Math.max(0, index - 80), index);
    const isAssigned = /[="']/.test(prefix) || (!isSentence && prefix.includes(":") && LINE_START.test(before));
    // In a sentence, `auth` and `licenseKey` are only words.
    if (!isAssigned && !isSecretKey(key.slice(key.lastIndexOf(".") + 1))) continue;
    // `templates/secret.yaml:5` and `token://` are not assignments.
    if (prefix.endsWith(`${key}:`) || NAMES_OBJECT.test(before)) continue;
    VALUE.lastIndex = index + prefix.length;
    const value = VALUE.exec(text)?.[1];
    if (!value || !isNamedSecret(key, unquoted(value))) continue;
    if (!isAssigned && (isSentence ? !isNoWord(value) : / is\s+$/.test(prefix) && /^[a-z]+\.?$/.test(value))) continue;
    result += text.slice(copied, VALUE.lastIndex - value.length) + hideValue(value, hide);
    copied = VALUE.lastIndex;
  }
  return result + text.slice(copied);
}

function maskSyntax(text: string, { pattern, isSecret, isProseLike }: Syntax, hide: Hide): string {
  return text.replace(pattern, (whole: string, ...rest: unknown[]) => {
    const { name, alias = "", value = "" } = rest.at(-1) as Record<string, string | undefined>;
    if (!isSecret(name ?? alias, unquoted(value))) return whole;
    return whole.slice(0, whole.length - value.length) + hideValue(value, hide, !isProseLike);
  });
}

/** `isSentence` leaves out the patterns that Refloat's own words could match. */
export function maskSettings(text: string, hide: Hide, isSentence: boolean): string {
  const withoutData = /\bSecret\b/.test(text)
    ? text.replace(
        JSON_DATA,
        (_, head: string, body: string) =>
          head + body.replace(/(?<=:\\*")[^"\\]+/g, (value) => hideValue(value, hide, true)),
      )
    : text;
  const masked = SYNTAXES.reduce(
    (result, one) =>
      (isSentence && one.isProseLike) || !one.cue.test(result) ? result : maskSyntax(result, one, hide),
    withoutData,
  );
  return maskAssignments(masked, hide, isSentence);
}
