import { getIn, isMap } from "@/lib/kube/json";
import type { Distribution } from "@/lib/kube/nodes";
import type { DefinedObject, FileProblem, Server, ServerFile } from "@/lib/kube/server";
import { plainText } from "@/lib/kube/text";
import { encodingProblem } from "@/lib/manifest/encoding";
import { lintParsedManifest } from "@/lib/manifest/lint";
import { entriesOf, textAt } from "@/lib/manifest/objects";
import { fieldNameOf, type Problem } from "@/lib/manifest/problem";
import { knowingMasker } from "@/lib/redact/known";
import { maskManifestFile, maskSettingsFile } from "@/lib/redact/server-file";
import { MASK } from "@/lib/redact/text";
import { fatalLineOf, lintParsedRegistries } from "@/lib/site/registries/lint";
import { decodeText } from "@/lib/yaml/decode";
import { spanOf } from "@/lib/yaml/locate";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { createHash } from "node:crypto";
import { type ConfigFile, isConfigUnparsable, mergeConfig } from "./config";
import { isConfigKey, mayHoldSecret } from "./config-keys";
import { type ConfigContext, lintConfig } from "./config-lint";
import { parseServerLog } from "./log";
import { isPackagedFile } from "./scan";

/** Turns what a server's files really hold into evidence: first checked, and then masked. */

/** A file with its bytes, if those were read. */
export type RawFile = ServerFile & { bytes?: Uint8Array };
export type Contents = Pick<ServerFile, "text" | "unread" | "isUnparsable" | "digest" | "objects" | "problems">;

/** While a file is checked, nothing else is answered. */
export const MAX_LINES = 20_000;
const MAX_PROBLEMS = 50;
const PUBLIC_IN_REGISTRIES = /^(?:endpoint|\w+_file|insecure_skip_verify)$|[\^$(]/;

function withoutOffsets(problems: Problem[]): FileProblem[] {
  return problems.slice(0, MAX_PROBLEMS).map(({ from, to, column, ...problem }) => problem);
}

function isTooLong(text: string): boolean {
  return text.split("\n", MAX_LINES + 1).length > MAX_LINES;
}

const TOO_LONG = `It has more than ${MAX_LINES} lines.`;

function objectsOf({ text, documents }: ParsedYaml): DefinedObject[] {
  let [line, at] = [1, 0];
  return entriesOf(documents).map(({ document, path, value }) => {
    for (const { from } = spanOf(document, path, "value"); at < from; at++) if (text[at] === "\n") line++;
    const [namespace, name] = [textAt(value, "metadata", "namespace"), textAt(value, "metadata", "name")];
    return { apiVersion: textAt(value, "apiVersion"), kind: textAt(value, "kind"), namespace, name, line };
  });
}

/** RKE2 adds its `global.` settings to charts when it starts, and writes the whole file anew to do so. */
function digestOf({ documents }: ParsedYaml, distribution: Distribution): string {
  const canonical = (key: string, value: unknown): unknown => {
    if (!isMap(value)) return value ?? undefined;
    const isAdded = (name: string): boolean => distribution === "rke2" && key === "set" && name.startsWith("global.");
    const entries = Object.entries(value).filter(([name]) => !isAdded(name));
    if (entries.length === 0 && (key === "set" || key === "status")) return undefined;
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  };
  const values = entriesOf(documents).map(({ value }) => value);
  return createHash("sha256").update(JSON.stringify(values, canonical)).digest("hex");
}

export function describeManifest(
  { path, bytes = new Uint8Array() }: RawFile,
  distribution: Distribution,
  secrets: readonly string[],
): Contents {
  const text = decodeText(bytes);
  if (isTooLong(text)) return { unread: TOO_LONG };
  const parsed = parseYaml(text);
  const isOwn = parsed.problem !== undefined || !isPackagedFile({ distribution }, path);
  const problems = isOwn ? lintParsedManifest(parsed, { bytes, place: "server" }) : [];
  const isUnparsable =
    parsed.problem !== undefined ||
    entriesOf(parsed.documents).some(({ value }) => !getIn(value, ["kind"])) ||
    encodingProblem(bytes, parsed, true) !== undefined;
  return {
    text: plainText(maskManifestFile(parsed, secrets).text),
    isUnparsable: isUnparsable || undefined,
    digest: isUnparsable ? undefined : digestOf(parsed, distribution),
    objects: objectsOf(parsed),
    problems: withoutOffsets(problems),
  };
}

export function parseConfigFiles(files: readonly RawFile[]): ConfigFile[] {
  return files.flatMap(({ path, bytes }) => (bytes ? { path, parsed: parseYaml(decodeText(bytes)) } : []));
}

function isPublicInConfig(key: string): boolean {
  return !mayHoldSecret(key.replace(/\+$/, ""));
}

export function maskConfigText(parsed: ParsedYaml, secrets: readonly string[] = []): string {
  return maskSettingsFile(parsed, isPublicInConfig, secrets).text;
}

/** Under an unknown key a value is hidden just in case. Only these are secrets wherever else they stand. */
function secretsIn({ parsed }: ConfigFile): string[] {
  const isSecret = (key: string): boolean => (isConfigKey(key) ? mayHoldSecret(key) : /tok|pass|^auth$/i.test(key));
  return maskSettingsFile(parsed, (key) => !isSecret(key)).secrets;
}

function describeRegistries(raw: RawFile, secrets: readonly string[]): ServerFile {
  const { bytes, ...file } = raw;
  if (!bytes) return file;
  const parsed = parseYaml(decodeText(bytes));
  const fatalLine = fatalLineOf(parsed);
  return {
    ...file,
    text: plainText(maskSettingsFile(parsed, (key) => PUBLIC_IN_REGISTRIES.test(key), secrets).text),
    isUnparsable: fatalLine !== undefined || undefined,
    problems: withoutOffsets(lintParsedRegistries(parsed)).map((one) =>
      one.line === fatalLine && one.severity === "error" ? { ...one, code: "config-unparsable" } : one,
    ),
  };
}

/** `files` come in the order in which they merge. `secrets` are for masking the server's other files and its log. */
export function describeConfig(
  files: readonly RawFile[],
  registries: RawFile | undefined,
  context: ConfigContext,
): Pick<Server, "configFiles" | "config" | "registries"> & { secrets: string[] } {
  const read = parseConfigFiles(files);
  const secrets = [...read, ...parseConfigFiles(registries ? [registries] : [])].flatMap(secretsIn);
  const configFiles = files.map(({ bytes, ...file }): ServerFile => {
    const at = read.findIndex(({ path }) => path === file.path);
    const own = read[at];
    if (!own) return file;
    return {
      ...file,
      text: plainText(maskConfigText(own.parsed, secrets)),
      isUnparsable: isConfigUnparsable(own.parsed) || undefined,
      problems: withoutOffsets(lintConfig(own, { ...context, earlier: read.slice(0, at) })),
    };
  });
  const masker = knowingMasker(secrets);
  const config = mergeConfig(read).map(({ key, values, origins }) => ({
    key: fieldNameOf([key]),
    values: values.map((value) => (mayHoldSecret(key) ? MASK : masker.text(plainText(value)))),
    origins,
  }));
  return {
    configFiles,
    config: configFiles.every(({ text, isUnparsable }) => text !== undefined && !isUnparsable) ? config : undefined,
    registries: registries && describeRegistries(registries, secrets),
    secrets,
  };
}

export function describeLog(text: string, secrets: readonly string[]): NonNullable<Server["log"]> {
  const masker = knowingMasker(secrets);
  return parseServerLog(text).map((line) => ({ ...line, message: masker.text(plainText(line.message)) }));
}
