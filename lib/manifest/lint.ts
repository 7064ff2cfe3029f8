import { isNode } from "yaml";
import { formatPath, isMap, startsWithPath } from "@/lib/kube/json";
import { formatBytes } from "@/lib/kube/text";
import { spanOf } from "@/lib/yaml/locate";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { isCollection, isPair, isScalar } from "yaml";
import { BUILTIN_SCHEMAS, type SpecSchemas } from "./builtin-schema";
import { declarationFaults } from "./declaration";
import { encodingProblem } from "./encoding";
import { fileNameRemark } from "./file-name";
import { asHelmEntry, entriesOf, type Entry, type HelmEntry, textAt } from "./objects";
import { pairingCheck } from "./pairing";
import { placeholdersOf, templateProblems } from "./placeholders";
import { type AtPath, type AtSpan, placeFault, placeSyntaxProblem, type Problem, problemsOf } from "./problem";
import { missingSeparator, repeatedKeys, repeatedValueKeys } from "./repeated-keys";
import { notAnObjectFault, shapeFaults } from "./shape";

/** Where a file is known to lie: in a server's manifests folder, or among a repository's other files. */
export type Place = "server" | "repository";

export interface LintOptions {
  /** A path. Absent for standard input and the editor. */
  fileName?: string;
  /** In a repository, a file may get another name on its way to a server, or never go to one. */
  place?: Place;
  /** The file as it was saved, to judge its encoding. */
  bytes?: Uint8Array;
  /** The cluster's own. A kind that is absent here is held to the newest controller's. */
  schemas?: SpecSchemas;
  /** `api` skips what concerns only files and `kubectl apply`. */
  target?: "file" | "api";
}

/** `kubectl apply` copies the object into an annotation, and an object's annotations may hold this much. */
const MAX_APPLY_BYTES = 256 * 1024;

export function lintManifest(text: string, options: LintOptions = {}): Problem[] {
  return lintParsedManifest(parseYaml(text), options);
}

export function lintParsedManifest(parsed: ParsedYaml, options: LintOptions = {}): Problem[] {
  const { text, documents, problem } = parsed;
  const entries = entriesOf(documents);
  const helmEntries = new Map(entries.map((entry) => [entry, asHelmEntry(entry)]));
  const charts = [...helmEntries.values()].filter((entry) => entry !== undefined);

  const holdsChart = charts.some(({ kind }) => kind === "HelmChart");
  const isNameJudged = options.target !== "api" && options.place !== "repository";
  const naming = isNameJudged && options.fileName && fileNameRemark(options.fileName, holdsChart);
  const remarks: Problem<AtSpan>[] = naming ? [{ ...naming, from: 0, to: 0 }] : [];
  const encoding = options.bytes && encodingProblem(options.bytes, parsed, options.place === "server");
  if (encoding) remarks.push(encoding);

  if (problem) {
    const placeholders = templateProblems(parsed);
    if (placeholders.length > 0) return problemsOf(text, [...remarks, ...placeholders]);
    remarks.push(placeSyntaxProblem(text, problem));
  }

  const checkPairing = pairingCheck(charts);
  const faultsOf = (entry: HelmEntry): Problem<AtPath>[] => {
    const schema = options.schemas?.[entry.kind] ?? BUILTIN_SCHEMAS[entry.kind];
    const shape = shapeFaults(entry, schema);
    const later = [...declarationFaults(entry, schema), ...checkPairing(entry, schema)];
    const isOversize = later.some(({ code }) => code === "chart-content-too-large");
    return [
      ...shape,
      ...withoutSymptoms(later, shape),
      ...respelledNumbers(entry),
      ...repeatedValueKeys(textAt(entry.value, "spec", "valuesContent")),
      ...(options.target === "api" || isOversize ? [] : sizeFaults(entry)),
    ];
  };
  const found = entries.flatMap((entry) => {
    const joined = missingSeparator(entry.document.getIn(entry.path, true));
    if (joined) return [joined];
    const notAnObject = notAnObjectFault(entry.value);
    if (notAnObject) return placed(text, entry, [notAnObject]);
    const helmEntry = helmEntries.get(entry);
    return helmEntry ? chartProblems(text, entry, faultsOf(helmEntry)) : placeholdersOf(text, entry);
  });
  return problemsOf(text, [...remarks, ...found]);
}

function placed(text: string, { document, path }: Entry, faults: Problem<AtPath>[]): Problem<AtSpan>[] {
  return faults.map((fault) => placeFault(text, document, { ...fault, path: [...path, ...fault.path] }));
}

function chartProblems(text: string, entry: Entry, faults: Problem<AtPath>[]): Problem<AtSpan>[] {
  const placeholders = placeholdersOf(text, entry);
  const unfilled = new Set(placeholders.map(({ valueFrom }) => valueFrom));
  const isSymptom = ({ path, code }: Problem<AtPath>): boolean =>
    code !== "field-unknown" &&
    code !== "field-repeated" &&
    unfilled.has(spanOf(entry.document, [...entry.path, ...path], "value").from);
  const node = entry.document.getIn(entry.path, true);
  const causes = faults.filter((fault) => unfilled.size === 0 || !isSymptom(fault));
  return [...placeholders, ...placed(text, entry, causes), ...(isNode(node) ? repeatedKeys(node) : [])];
}

/** A field that is dropped or refused has no meaning to judge. */
function withoutSymptoms(later: Problem<AtPath>[], shape: Problem<AtPath>[]): Problem<AtPath>[] {
  const refused = shape.filter(({ path }) => path.length > 0);
  const hasStrayNamespace = shape.some(({ path }) => /^(?:metadata\.)?name.+/i.test(formatPath(path)));
  return later.filter(
    ({ path, code }) =>
      !refused.some((cause) => startsWithPath(path, cause.path)) && !(code === "config-orphaned" && hasStrayNamespace),
  );
}

function bytesOf(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

export function applyCommandFor(object: unknown): string {
  return `kubectl apply${bytesOf(object) > MAX_APPLY_BYTES ? " --server-side" : ""}`;
}

/** `set` is where PINs and ids go, and YAML reads 0123 as octal. */
function respelledNumbers({ document, path }: HelmEntry): Problem<AtPath>[] {
  const set = document.getIn([...path, "spec", "set"], true);
  return (isCollection(set) ? set.items : []).flatMap((pair): Problem<AtPath> | [] => {
    if (!isPair(pair) || !isScalar(pair.value)) return [];
    const { value, source } = pair.value;
    if (!Number.isSafeInteger(value) || source === String(value)) return [];
    return {
      path: ["spec", "set", String(pair.key)],
      severity: "warning",
      code: "field-invalid",
      message: "YAML reads this as a number, so Helm gets other digits than these.",
      suggestion: "Put it in quotes to keep it as it is written.",
    };
  });
}

function sizeFaults({ value }: HelmEntry): Problem<AtPath>[] {
  const bytes = bytesOf(value);
  if (bytes <= MAX_APPLY_BYTES) return [];
  return [
    {
      path: isMap(value.spec) && value.spec.chartContent ? ["spec", "chartContent"] : ["spec"],
      part: "key",
      severity: "warning",
      code: "too-large-to-apply",
      message: `This object is ${formatBytes(bytes)}, over the ${formatBytes(MAX_APPLY_BYTES)} that kubectl apply can record.`,
      suggestion: "Use kubectl apply --server-side, or put the file in a server's manifests folder.",
    },
  ];
}
