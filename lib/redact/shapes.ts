import { hasAction } from "./actions";
import { type Hide, MASK } from "./mask";

/** Secrets that their own form gives away. No sentence looks like one, so these patterns are safe on any text. */

const PRIVATE_KEY = /(-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,30}-----)([\s\S]*?)(?=-----END|$)/g;
/** `-----BEGIN` in base64. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[\w+/]{20,}=*/g;
const URL_LOGIN = /(:\/\/)([^\s"<>/]{1,1024}|[^\s"<>/:]{1,256}:(?!\d+\/)[^\s"<>]{1,1024})@(?!sha\d+:)/g;
/** Go's MySQL driver, Oracle's, and an address with a port. */
const BARE_LOGIN =
  /(?<=(?:^|[\s"'=,])[\w.-]{1,64}:)(?!\/\/)[^\s"']{1,256}(?=@(?:(?:tcp|unix)?\(|[\w.-]{1,253}(?<!sha\d{3}):\d{2,5}\b))|(?<=jdbc:oracle:\w{1,8}:\w{1,64}\/)[^\s"'@]{1,256}(?=@)/g;
const PASSWORD_HASH =
  /\$\$?(?:2[abxy]?|apr1|[1567y]|argon2(?:id?|d)|scrypt|pbkdf2[\w-]{0,10})\$\$?(?=[\w=,+./$-]{0,60}[\w+./]{16})[\w=,+./$-]+|\{(?:S?SHA\d{0,3}|S?MD5|CRYPT|PBKDF2[\w-]{0,10})\}[\w+./=$]{8,}|\b(?:SCRAM-SHA-256|pbkdf2_sha\d+)\$[\w+./=$:]{16,}|\bmd5[\da-f]{32}\b|(?<!\*)\*[\dA-F]{40}\b/g;
/** The prefixes of vendors' tokens, as gitleaks lists them. */
const TOKEN_PREFIX =
  "gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|oas|agent)- GR1348941 xox[abeoprs]- xapp-\\d- [sr]k_(?:live|test|prod)_ sk-(?:ant|proj|svcacct|admin)- hv[sb]\\. do[opr]_v1_ gl(?:c|sa)_ eyJrIjoi ops_eyJ AGE-SECRET-KEY- AIza AKCp dp\\.pt\\. dt0c01\\. hf_ npm_ pypi-AgE sntry[su]_ SG\\. shp(?:at|ca|pa|ss)_ sha256~ xkeysib-";
const WEBHOOK = String.raw`hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/|office\.com/webhookb2/|api\.telegram\.org/bot|hc-ping\.com/`;
const TOKEN = new RegExp(
  [
    String.raw`(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
    String.raw`\b(?:${TOKEN_PREFIX.replaceAll(" ", "|")})(?=[\w.-]{0,60}[A-Za-z\d]{12})[\w.+=-]{15,}[\w=]`,
    String.raw`\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|K10[\da-f]{64}::[^\s"']+)`,
    String.raw`(?<=\bBearer )(?![a-z]+\b(?![.~+/=-]\w))[\w.~+/=-]{12,}|(?<=\bBasic )(?=[a-zA-Z]{0,40}[\d+/=]|\w{1,40}[A-Z])[A-Za-z\d+/]{12,}=*`,
    String.raw`(?<=${WEBHOOK})[\w/@:-]+`,
  ].join("|"),
  "g",
);
/** Every token follows or starts with one of these. They are found far faster than by looking back from each letter. */
const TOKEN_CUE = new RegExp(`eyJ|${TOKEN_PREFIX.replaceAll(" ", "|")}|A[KS]IA|K10|Bearer |Basic |${WEBHOOK}`);

function hideLogin(login: string, hide: Hide): string {
  if (login.startsWith(MASK) || login === "git") return login;
  const user = login.slice(0, login.indexOf(":") + 1);
  const password = login.slice(user.length);
  return (hasAction(user) ? user : "") + (password.startsWith(MASK) ? password : hide(password));
}

export function maskShapes(text: string, hide: Hide): string {
  const once: Hide = (secret) => (secret.startsWith(MASK) ? secret : hide(secret));
  const isPrivate = (encoded: string): boolean => Buffer.from(encoded.slice(0, 80), "base64").includes("PRIVATE KEY");
  const withoutLogins = text.includes("@")
    ? text
        .replace(URL_LOGIN, (_, scheme: string, login: string) => `${scheme}${hideLogin(login, hide)}@`)
        .replace(BARE_LOGIN, once)
    : text;
  const masked = withoutLogins
    .replace(PRIVATE_KEY, (_, begin: string, body: string) => begin + body.replace(/\S[^\n]*/g, once))
    .replace(ENCODED_PEM, (encoded) => (isPrivate(encoded) ? hide(encoded) : encoded))
    .replace(PASSWORD_HASH, once);
  return TOKEN_CUE.test(masked) ? masked.replace(TOKEN, once) : masked;
}
