import { remembering } from "@/lib/kube/collections";

/** Decides from a key's name, and the look of its value, whether that value is a secret. */

const SECRET_WORD =
  /pass(word|wd|phrase|code)|(?<!by|com|sur|tres|over|under|multi|proxy_|cgi_|grpc_|wsgi_)pass(_|$)|pwd?(_|$)|(^|_)(psk|dsn|salt|pepper|pin|creds?|jwt|pat)(_|$)|secret|token(?!iz)|credential|api_?keys?|(access|private|client|master|signing|encryption|ssh|tls)_?key|docker_?config|connection_?string|authorization|masterauth|cookie$|licen[sc]e$|webhook_?url|kubeconfig/;
/** These are secret only when they hold text. */
const TEXT_WORD = /(^|_)(auth|seed)$|(?<!mon|don|tur|turn|hoc|hot|joc|val|whis)key$|._key_./;
/** These name or describe a secret without being one. */
const REFERENCE =
  /^(use|create|enable|automount|allow)_|(^|_)existing_|(pull|from|external|sealed)_secrets?$|secret_keys$|_(names?|refs?|path|file(name)?|dir|directory|mode|type|enabled|ttl|length|namespace|class|header|field|polic(y|ies)|seconds|expiry|duration|annotations|labels|alg|algorithm|size|count|format|prefix|method|strategy|validity|lifetime|timeout|interval|host|port|location)$|token_(url|endpoint)$|^checksum_/;
const HARMLESS_KEY =
  /(^|_)(topology|label|selector|annotation|taint|partition|sort|cache|public|pub|config_map|match|primary|foreign|routing)_?key$/;
/** With a value that reads as a name, these hold the name of a Secret, or of a key in one. */
const NAMING =
  /(^|_)(tls|ssl|ca|certs?|certificate|config|file|env|peer|credentials?|passwords?|values)_secrets?$|(^|_)(password|user|user_?name|values|remote|time|level|name|message|caller|stacktrace|url|port)_(secret_)?key$/;
const HARMLESS_SETTING =
  /(^|_)(image|tag|registry|repository|version|name|(full)?name_override|namespace|class|domain|host|hostname|hosts|enabled|create|optional|type|kind|policy|mode|size|cpu|memory|replicas|count|port|dir|path|dns|cidr(v[46])?|cid_rv[46]|level|region|zone|interface|iface|backend|bucket|buckets|algorithm|encoding|provider|preset|protocol|scheme|schedule|timezone|issuer)(_\d+)?$/;
const MEASURE =
  /(^|_)(length|limit|seconds|minutes|hours|attempts|tokens|ms|days|ttl|timeout|expiry|iterations|rounds|cost|bits|uid|gid|run_as_\w+|fs_group|max|min|num)(_|$)/;
/** Under `passwords`, these say whose password it is. */
const PART = /^(registry|repository|backend|provider|issuer|dns|host|domain|bucket|image|zone|region)$/;
const FILE_NAME = /^\/\w|\.(crt|key|pem|json|ya?ml|txt|conf|jks|p12)$/;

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

/** All that a key's name alone tells. `words` lacks an annotation's domain, and the label that ends `SERVICE_KEY_web`. */
const readKey = remembering((key) => {
  const words = wordsOf(
    key.replace(/^[\w.-]+\.[a-z]+\/(?=\w)/, "").replace(/^([A-Z\d_]+(?:KEY|SECRET|TOKEN|PASSWORD))_[a-z][\w-]*$/, "$1"),
  );
  const [hasSecretWord, isReference] = [SECRET_WORD.test(words), REFERENCE.test(words)];
  return {
    words,
    isSecret: hasSecretWord && !isReference,
    isSecretScalar: (hasSecretWord || (TEXT_WORD.test(words) && !HARMLESS_KEY.test(words))) && !isReference,
    // `apiKeyName` can be a slip for `apiKey`, and `keyData` is a key.
    mayHoldKey: !/checksum|pub|(^|_)(id|hash|sha)/.test(words) && (hasSecretWord || /(^|_)keys?(\d|_|$)/.test(words)),
  };
});

/** True for a key whose whole subtree is secret: `password`, `apiKeys`, `credentials`. */
export function isSecretKey(key: string): boolean {
  return readKey(key).isSecret;
}

/** Also true for keys that are secret only when they hold text: `auth`, `licenseKey`. */
export function isSecretScalarKey(key: string): boolean {
  return readKey(key).isSecretScalar;
}

/** False for a key that makes no value a secret. */
export function maySaySecret(key: string): boolean {
  const { isSecretScalar, mayHoldKey } = readKey(key);
  return isSecretScalar || mayHoldKey;
}

/** Whether a text is made of words, as `tls.crt` and `adminPassword2` are, and a generated key is not. */
export function readsAsName(text: string): boolean {
  if (!/^[\w./-]{1,253}$/.test(text)) return false;
  const words = wordsOf(text).split("_");
  return (
    words.every((word) => /^([a-z]{1,20}(\d{1,3}[a-z]*)?|\d{0,2})$/.test(word)) &&
    words.filter((word) => word.length < 3).length < 4
  );
}

/** A switch, or a variable that is filled in later. */
export function holdsNothing(value: string): boolean {
  return /^(true|false|yes|no|null|~|)$/i.test(value) || /^\$(\$?\{\w+\}|\(\w+\)|[A-Z]+_[A-Z\d_]+)$/.test(value);
}

/** Whether the key itself says that this value is a secret. */
export function isSecretValue(key: string, value: string): boolean {
  const { words, isSecretScalar, mayHoldKey } = readKey(key);
  if (!isSecretScalar) return mayHoldKey && /^(?=.*\d)(?=.*[a-z])[a-z\d+/=]{20,}$/i.test(value) && !readsAsName(value);
  if (holdsNothing(value)) return false;
  // `password: 1234` is a secret, and `passwordAttempts: 3` is not.
  if (/^[\d.]+$/.test(value))
    return (
      !MEASURE.test(words) &&
      (value.length > 3 || /(pass(word|wd|phrase|code)?|pwd?|pin|secret|token|key|psk)(_?\d+)?$/.test(words))
    );
  if (!readsAsName(value)) return true;
  const isFile = FILE_NAME.test(value) && /(key|config|secret|credentials)$/.test(words);
  const namesSecret = /secrets?$/.test(words) && /-(tls|certs?|credentials|creds)$/.test(value);
  return !isFile && !namesSecret && !NAMING.test(words);
}

/** Whether a value can be shown even among secrets: a host, a size, a bucket, the name of a Secret. */
export function isPlainlyHarmless(key: string, value: string, holderKey = ""): boolean {
  const { words } = readKey(key);
  if (isSecretValue(key, value)) return false;
  if (PART.test(words) && /(passwords?|tokens|keys|secrets)$/i.test(holderKey)) return holdsNothing(value);
  if (holdsNothing(value) || isSecretScalarKey(key) || HARMLESS_SETTING.test(words)) return true;
  if (/^[\d.]+$/.test(value)) return value.length < 4 || MEASURE.test(words) || REFERENCE.test(words);
  const isQuantity = /^\d{1,5}([smhd]|ms|[KMGT]i?)$/.test(value);
  const isOrigin = /^[a-z]+:\/\/[\w.-]+(:\d+)?\/?$/.test(value);
  return isQuantity || isOrigin || (REFERENCE.test(words) && readsAsName(value));
}

/** People put passwords in `spec.set` under any name, so only what is plainly harmless stays readable. */
export function isSecretSetting(key: string, value: string | number): boolean {
  const steps = key
    .replace(/\[\d+\]/g, "")
    .split(/(?<!\\)\./)
    .map((step) => step.replaceAll("\\", ""));
  const [last, text] = [steps.at(-1) ?? "", String(value)];
  if (isPlainlyHarmless(last, text, steps.at(-2))) return false;
  return !/^[\d./:,]+$/.test(text) || isSecretValue(last, text) || steps.slice(0, -1).some(isSecretKey);
}

/** Whether the word after this command-line flag is a secret. */
export function isSecretFlag(name: string): boolean {
  return (
    name === "username" ||
    name === "datastore-endpoint" ||
    (isSecretKey(name) && !/stdin$|pass-credentials$/.test(name))
  );
}
