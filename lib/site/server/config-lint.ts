import { isMap } from "@/lib/kube/json";
import { isTypo, nearest } from "@/lib/kube/nearest";
import { type Distribution, DISTRIBUTION_NAMES } from "@/lib/kube/nodes";
import { disableNamesOf } from "@/lib/kube/packaged";
import { type Setting, valuesOf } from "@/lib/kube/server";
import { countOf, listOf } from "@/lib/kube/text";
import { baseNameOf } from "@/lib/manifest/file-name";
import { placeholdersOf, syntaxProblems } from "@/lib/manifest/placeholders";
import { type AtSpan, fieldNameOf, type Problem, problemsOf, type Unplaced } from "@/lib/manifest/problem";
import { holdsObject } from "@/lib/manifest/purpose";
import { spanOf } from "@/lib/yaml/locate";
import type { ParsedYaml } from "@/lib/yaml/parse";
import {
  type ConfigEntry,
  configEntriesOf,
  type ConfigFile,
  disabledNamesOf,
  flagValuesOf,
  isConfigUnparsable,
  mergeConfig,
} from "./config";
import { configKeysOf, isAdditive, isConfigKey, isSwitch } from "./config-keys";
import { disableProblems } from "./disable-lint";

export interface ConfigContext {
  distribution?: Distribution;
  /** The files that the server reads before this one. */
  earlier?: readonly ConfigFile[];
  /** The user's own manifests, by the names that `disable` takes for them. */
  ownNames?: readonly string[];
}

/** What Go's `ParseBool` takes. */
const BOOLEAN = /^(?:[10tfTF]|true|True|TRUE|false|False|FALSE)$/;

function distributionInPath(path: string): Distribution | undefined {
  return /(?:^|\/)(k3s|rke2)\/config\.yaml(?:$|\.d\/)/.exec(path)?.[1] as Distribution | undefined;
}

/** Many programs have a config.yaml. A file that was `isFound` in a repository needs better proof than a named one. */
export function isServerConfig(path: string, parsed: ParsedYaml, isFound: boolean): boolean {
  if (holdsObject(parsed)) return false;
  if (/(?:^|\/)rancher\/(?:k3s|rke2)\/config\.yaml(?:\.d\/[^/]+)?$/.test(path)) return true;
  const keys = parsed.problem
    ? (parsed.text.match(/^[\w-]+(?=\+?:)/gm) ?? [])
    : configEntriesOf(parsed).map(({ key }) => key);
  const isNamedSo = /(?:^|\/)config\.yaml(?:\.d\/[^/]+)?$/.test(path) && (!isFound || path.includes("config.yaml.d/"));
  const isMeant = (key: string): boolean => isConfigKey(key) || (key.length > 5 && meantKeyOf(key) !== undefined);
  const isTelling = (key: string): boolean => /^(disable|cni)$|-/.test(key) && isConfigKey(key);
  if (keys.length === 0) return isNamedSo && !isFound && parsed.documents.every(({ value }) => value === null);
  return keys.filter(isMeant).length * 2 >= keys.length && (isNamedSo || keys.some(isTelling));
}

export function lintConfig({ path, parsed }: ConfigFile, context: ConfigContext = {}): Problem[] {
  const { text, documents } = parsed;
  const [first] = documents;
  if (!first || isConfigUnparsable(parsed)) return problemsOf(text, unparsableProblems(parsed));
  const entries = configEntriesOf(parsed);
  const before = mergeConfig(context.earlier ?? []);
  const after = mergeConfig([...(context.earlier ?? []), { path, parsed }]);
  const distribution = context.distribution ?? distributionInPath(path) ?? distributionByKeys(after);
  const placeholders = placeholdersOf(text, { ...first, path: [] });
  const remarks = entries.flatMap((entry, i): Problem<AtSpan>[] => {
    const at = (remark: Problem<Unplaced> | undefined): Problem<AtSpan>[] =>
      remark ? [{ severity: "warning", ...remark, from: entry.from, to: entry.to }] : [];
    const unknown = unknownKeyProblem(entry.key, distribution);
    if (unknown) return at(unknown);
    const end = entries[i + 1]?.from ?? text.length;
    if (placeholders.some(({ from }) => from > entry.from && from < end)) return [];
    const isRepeat = !entry.isAppend && entries.slice(0, i).some(({ key }) => key === entry.key);
    return [
      ...at(isRepeat ? repeatProblem(entry) : replacementProblem(entry, before, path)),
      ...at(valueProblem(entry, text.slice(entry.to, end))),
      ...(entry.key === "disable" ? disableProblems(text, entry, after, distribution, context.ownNames) : []),
    ];
  });
  return problemsOf(text, [...placeholders, ...remarks, ...laterDocumentProblems(parsed)]);
}

function unparsableProblems(parsed: ParsedYaml): Problem<AtSpan>[] {
  const [first] = parsed.documents;
  if (!first)
    return syntaxProblems(parsed).map((one) =>
      one.code === "manifest-unparsable" ? { ...one, code: "config-unparsable" } : one,
    );
  return [
    {
      ...spanOf(first.document, []),
      code: "config-unparsable",
      message: "This is not a map of keys and values, so the server will not start.",
      suggestion: "Write each flag as key: value, with a space after the colon and no dashes before the key.",
    },
  ];
}

function laterDocumentProblems({ documents, problem }: ParsedYaml): Problem<AtSpan>[] {
  const later = documents.slice(1).find(({ value }) => value !== null);
  const from = later ? spanOf(later.document, []).from : problem?.offset;
  if (from === undefined) return [];
  return [
    {
      from,
      to: Infinity,
      severity: "warning",
      code: "field-invalid",
      message: "The server reads only the first document of this file, so this part has no effect.",
      suggestion: "Remove the line of --- above it.",
    },
  ];
}

function distributionByKeys(settings: readonly Setting[]): Distribution | undefined {
  const fits = (distribution: Distribution): boolean =>
    settings.every(({ key }) => !isConfigKey(key) || configKeysOf(distribution).includes(key));
  return fits("k3s") === fits("rke2") ? undefined : fits("k3s") ? "k3s" : "rke2";
}

function meantKeyOf(key: string, distribution?: Distribution): string | undefined {
  const dashed = key
    .replace(/^-+/, "")
    .replace(/([a-z\d])([A-Z])/g, "$1-$2")
    .replaceAll("_", "-");
  const keys = configKeysOf(distribution).filter((known) => known.length > 2);
  return nearest(
    dashed,
    keys.filter((known) => isTypo(dashed, known)),
  );
}

function unknownKeyProblem(key: string, distribution?: Distribution): Problem<Unplaced> | undefined {
  if (configKeysOf(distribution).includes(key)) return undefined;
  const component = disableNamesOf(distribution).find((name) => key === `disable-${name}`);
  const meant = meantKeyOf(key, distribution);
  const remark = {
    code: "field-unknown",
    message: `${fieldNameOf([key])} is not a key that the server knows.`,
  } as const;
  if (distribution && isConfigKey(key)) {
    const owner = DISTRIBUTION_NAMES[distribution === "k3s" ? "rke2" : "k3s"];
    return { ...remark, message: `${key} is a key of ${owner} alone.`, suggestion: "Remove it." };
  }
  if (component || key === "no-deploy")
    return { ...remark, suggestion: `Put ${component ?? "these names"} in the list under disable.` };
  if (meant) return { ...remark, suggestion: `Did you mean ${meant}?` };
  return { ...remark, suggestion: "It is skipped, unless this release has a flag of that name: see server --help." };
}

function repeatProblem({ key }: ConfigEntry): Problem<Unplaced> {
  return {
    code: "field-repeated",
    message: `${key} is given twice, and only the last one counts.`,
    suggestion: isAdditive(key) ? `Merge the two, or write ${key}+ here.` : "Remove one of the two.",
  };
}

function replacementProblem(
  { key, isAppend, value }: ConfigEntry,
  before: Setting[],
  path: string,
): Problem<Unplaced> | undefined {
  // Giving one flag or label a new value loses nothing, and `[]` is the way to clear a list.
  const namesIn = (values: string[]): string[] =>
    key === "disable" ? disabledNamesOf(values) : values.filter(Boolean).map((one) => one.replace(/^-+|=.*/gs, ""));
  const kept = namesIn(flagValuesOf(value));
  const lost = namesIn(valuesOf(before, key)).filter((name) => !kept.includes(name));
  if (isAppend || !isAdditive(key) || lost.length === 0 || (Array.isArray(value) && value.length === 0)) return;
  const origins = before.find((setting) => setting.key === key)?.origins ?? [];
  const what = key === "disable" ? listOf(lost.map((name) => fieldNameOf([name]))) : countOf(lost.length, "item");
  return {
    code: "list-replaced",
    message: `This replaces the ${key} list of ${listOf(origins.map((one) => baseNameOf(one.path)))}, and drops ${what}.`,
    suggestion:
      baseNameOf(path) === "50-rancher.yaml"
        ? `Rancher writes this file. Put your items under ${key}+ in a drop-in whose name sorts after it.`
        : `Write ${key}+ to add to that list.`,
  };
}

/** `written` is the text after the key. */
function valueProblem({ key, value }: ConfigEntry, written: string): Problem<Unplaced> | undefined {
  const code = "field-invalid";
  if ([value].flat().some(isMap))
    return {
      code,
      severity: "error",
      message: `${key} takes text or a list of texts, but this holds a map.`,
      suggestion: 'Write each item as "name=value", in quotes.',
    };
  if (isSwitch(key) && !flagValuesOf(value).every((one) => BOOLEAN.test(one)))
    return { code, severity: "error", message: `${key} must be true or false, or the server will not start.` };
  const octal = key === "write-kubeconfig-mode" && typeof value === "number" && /^\s*:\s*(0[0-7]+)/.exec(written)?.[1];
  if (!octal) return undefined;
  return {
    code,
    message: `YAML reads ${octal} as the number ${value}, and the server takes those digits for the mode.`,
    suggestion: `Put it in quotes: "${octal}".`,
  };
}
