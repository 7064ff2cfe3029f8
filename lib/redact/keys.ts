/** Decides from a key's name whether its value is a secret. */

const SECRET_WORD =
  /pass(word|wd|phrase|code)|(^|_)(pass|pw|pwd|psk|dsn|salt|pepper|pin|seed|creds?|jwt|pat)(_|$)|secret|token|credential|htpasswd|api_?keys?|(access|private|client|master|signing|encryption|ssh|tls)_?key|docker_?config|connection_?string|authorization|cookie$|licen[sc]e$|webhook_?url|kubeconfig/;
/** These name or describe a secret without being one. */
const REFERENCE =
  /^(existing|use|create|enable|automount)_|pull_secrets?$|secret_keys$|_(names?|refs?|path|file|dir|mode|type|enabled|ttl|length|namespace|class|header|field|policy|seconds|expiry|duration|annotations|labels)$|token_(url|endpoint)$|^checksum_/;
const HARMLESS_KEY =
  /(^|_)(topology|label|selector|annotation|taint|partition|sort|cache|public|config_map|match)_key$/;
/** Inside a secret's subtree, these still only point at something. */
const POINTER =
  /^(name|namespace|secret_name|enabled|create|optional|type|path|mount_path|default_mode|labels|annotations)$/;
const HARMLESS_SETTING =
  /(^|_)(image|tag|registry|repository|version|name|(full)?name_override|namespace|class|domain|host|hostname|hosts|enabled|type|policy|mode|size|cpu|memory|replicas|count|port|dir|path|dns|cidr(v[46])?|cid_rv[46]|level|region|interface|iface|backend)(_\d+)?$/;

function wordsOf(key: string): string {
  return key
    .replace(
      /([a-z\d])([A-Z])|([A-Z])(?=[A-Z][a-z])/g,
      (_, lower = "", upper = "", last = "") => `${lower}${last}_${upper}`,
    )
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_")
    .replace(/^_|_$/g, "");
}

/** True for a key whose whole subtree is secret: `password`, `apiKeys`, `credentials`. */
export function isSecretKey(key: string): boolean {
  const words = wordsOf(key);
  return SECRET_WORD.test(words) && !REFERENCE.test(words);
}

/** Also true for keys that are secret only when they hold text: `auth`, `licenseKey`. */
export function isSecretScalarKey(key: string): boolean {
  const words = wordsOf(key);
  return isSecretKey(key) || (/(^|_)(auth|key)$/.test(words) && !HARMLESS_KEY.test(words) && !REFERENCE.test(words));
}

/** Whether a text is made of words, as `tls.crt` and `adminPassword2` are, and a generated key is not. */
export function readsAsName(text: string): boolean {
  const words = wordsOf(text).split("_");
  return (
    /^[\w./-]+$/.test(text) &&
    words.every((word) => /^([a-z]{1,20}(\d{1,3}[a-z]*)?|\d{0,2})$/.test(word)) &&
    words.filter((word) => word.length < 3).length < 4
  );
}

export function isPointerKey(key: string): boolean {
  return POINTER.test(wordsOf(key));
}

/** People put passwords in `spec.set` under any name, so only what is plainly harmless stays readable. */
export function isSecretSetting(key: string, value: string | number): boolean {
  if (/^(true|false|null|)$/i.test(String(value))) return false;
  const steps = key.split(".");
  const last = steps.at(-1) ?? "";
  if (isSecretScalarKey(last) || (steps.some(isSecretKey) && !isPointerKey(last))) return true;
  return !/^[\d./:,]+$/.test(String(value)) && !HARMLESS_SETTING.test(wordsOf(last));
}
