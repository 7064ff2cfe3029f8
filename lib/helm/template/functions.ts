import { allOf, ANY, Built, COMPUTED, fieldOf, keysOf, mark, markTested, textsOf, union, type Value } from "./value";

/** What Go's, Sprig's and Helm's functions do with the values that they are given. */

type Function = (args: Value[]) => Value;

const MAX_TEXTS = 64;
const MAX_TEXT_LENGTH = 1000;

function lookUp(value: Value, keys: Value[]): Value {
  return keys.reduce((holder, key) => {
    mark(key, "isWhole");
    return union(...keysOf(key).map((name) => fieldOf(holder, name)));
  }, value);
}

function listOf(items: Value[]): Value {
  return [items.reduce((list, item, i) => list.add(String(i), item), new Built())];
}

function put(map: Built, key: Value, value: Value): Built {
  mark(key, "isWhole");
  return keysOf(key).reduce((result, name) => result.add(name, value), map);
}

/** Adds the entries of `added` to the map, in place. */
function mergeInto(map: Value, added: Value): Value {
  for (const one of map) {
    // Any file can read it from `$`, and a parsed text cannot be followed.
    if (typeof one === "string" || (one instanceof Built && one.isShared)) mark(added, "isWhole", true);
    else if (!(one instanceof Built)) one.given = union(one.given ?? [], added);
    else one.merged = union(one.merged, added);
  }
  return map.every((one) => one instanceof Built && !one.isShared) && map.length > 0 ? map : union(map, added);
}

/** Joins known strings, so that a computed name or key is known too. */
function joined(parts: Value[]): Value {
  mark(allOf(parts), "isWhole");
  return parts.map(textsOf).reduce(
    (heads, tails) => {
      const texts = heads.flatMap((head) => tails.map((tail) => head + tail));
      return texts.length > MAX_TEXTS || texts.some(({ length }) => length > MAX_TEXT_LENGTH) ? [ANY] : texts;
    },
    [""],
  );
}

const FUNCTIONS: Record<string, Function> = {
  "index get": ([value = [], ...keys]) => lookUp(value, keys),
  hasKey: ([value = [], ...keys]) => (lookUp(value, keys), COMPUTED),
  dig: (args) => union(lookUp(args.at(-1) ?? [], args.slice(0, -2)), args.at(-2) ?? []),
  pluck: ([key = [], ...maps]) => [new Built().add(ANY, lookUp(allOf(maps), [key]))],
  pick: ([map = [], ...keys]) => [keys.reduce((picked, key) => put(picked, key, lookUp(map, [key])), new Built())],
  "first last": ([list = []]) => fieldOf(list, ANY),
  "keys len": (args) => (fieldOf(allOf(args), ANY), COMPUTED),
  "list tuple": listOf,
  dict: (args) => [args.reduce((map, arg, i) => (i % 2 ? put(map, args[i - 1] ?? [], arg) : map), new Built())],
  set: ([map = [], key = [], value = []]) => mergeInto(map, [put(new Built(), key, value)]),
  "merge mergeOverwrite": ([map = [], ...others]) => mergeInto(map, allOf(others)),
  "deepCopy omit": ([value = []]) => [new Built(value)],
  // Items move, so their positions are forgotten.
  "append push prepend": ([list = [], item = []]) => [new Built().add(ANY, union(fieldOf(list, ANY), item))],
  "concat values rest initial reverse compact uniq sortAlpha slice without": (args) => [
    new Built().add(ANY, fieldOf(allOf(args), ANY)),
  ],
  // Text made from a value counts once it is printed, since it may only be parsed again.
  "unset toYaml toYamlPretty toJson toRawJson toPrettyJson toString": ([value = []]) => value,
  "fromYaml fromJson fromYamlArray fromJsonArray": ([value = []]) => [new Built(value)],
  "default coalesce and or": (args) => markTested(union(...args)),
  required: ([, value = []]) => markTested(value),
  ternary: ([yes = [], no = [], test = []]) => (markTested(test), union(yes, no)),
  "not empty all any": (args) => (markTested(allOf(args)), COMPUTED),
  // A checksum of the values restarts pods, but gives no key a meaning.
  "kindIs kindOf typeIs typeIsLike typeOf sha1sum sha256sum sha512sum adler32sum": () => COMPUTED,
  print: joined,
  printf: ([format = [], ...args]) => {
    const [text = ANY, ...others] = textsOf(format);
    const pieces = (others.length > 0 ? ANY : text).split(/%[sv]/);
    if (pieces.length !== args.length + 1 || pieces.some((piece) => piece.includes("%")))
      return mark(allOf([format, ...args]), "isWhole");
    mark(format, "isWhole");
    return joined(pieces.flatMap((piece, i) => [[piece], args[i] ?? [""]]));
  },
};

const BY_NAME = new Map(
  Object.entries(FUNCTIONS).flatMap(([names, run]) => names.split(" ").map((name) => [name, run] as const)),
);

/** A function that is not listed may use all that it is given. */
export function callFunction(name: string, args: Value[]): Value {
  if (/^\d+$/.test(name)) return [name];
  const run = BY_NAME.get(name.startsWith("must") ? name.charAt(4).toLowerCase() + name.slice(5) : name);
  return run ? run(args) : mark(allOf(args), "isWhole");
}
