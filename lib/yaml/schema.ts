import type { DocumentOptions, ParseOptions, ScalarTag, SchemaOptions } from "yaml";

/**
 * Scalars as Go's YAML reader resolves them, which is what k3s, Helm and the API server use: YAML 1.1 booleans and
 * octals, but no timestamps and no base-60 numbers.
 */

function scalar(name: string, test: RegExp, type: string, resolve: (text: string) => unknown): ScalarTag {
  return {
    tag: `tag:yaml.org,2002:${name}`,
    default: true,
    test,
    resolve,
    identify: (value) => (value === null ? "null" : typeof value) === type,
    // Keep the user's spelling (`yes`, `0755`, `1.10`) for as long as it still means this value.
    stringify: ({ source, value }) =>
      source !== undefined && Object.is(resolveScalar(source), value) ? source : formatScalar(value),
  };
}

function formatScalar(value: unknown): string {
  if (typeof value !== "number" || Number.isFinite(value)) return String(value);
  return Number.isNaN(value) ? ".nan" : `${value < 0 ? "-" : ""}.inf`;
}

function parseInteger(text: string): number {
  const digits = text.replace(/^[-+]|_/g, "");
  const magnitude = Number(/^0\d/.test(digits) ? `0o${digits}` : digits);
  return text.startsWith("-") && magnitude !== 0 ? -magnitude : magnitude;
}

function parseSpecialFloat(text: string): number {
  if (/nan/i.test(text)) return NaN;
  return text.startsWith("-") ? -Infinity : Infinity;
}

const SCALARS: ScalarTag[] = [
  scalar("null", /^(?:~|null|Null|NULL)?$/, "null", () => null),
  scalar("bool", /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/, "boolean", () => true),
  scalar("bool", /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/, "boolean", () => false),
  scalar(
    "int",
    /^[-+]?(?:0[bB][01][01_]*|0[xX][\da-fA-F][\da-fA-F_]*|0[oO][0-7][0-7_]*|0[0-7_]*|[1-9][\d_]*)$/,
    "number",
    parseInteger,
  ),
  scalar("float", /^[-+]?(?:\.\d[\d_]*|\d[\d_]*(?:\.[\d_]*)?)(?:[eE][-+]?\d+)?$/, "number", (text) =>
    Number(text.replaceAll("_", "")),
  ),
  scalar("float", /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/, "number", parseSpecialFloat),
];

export function resolveScalar(text: string): unknown {
  const tag = SCALARS.find((candidate) => candidate.test?.test(text));
  return tag ? tag.resolve(text, () => undefined, {}) : text;
}

export const SERVER_YAML: DocumentOptions & ParseOptions & SchemaOptions = {
  schema: "failsafe",
  customTags: SCALARS,
  merge: true,
  // On writing, also quote what only a full YAML 1.1 reader would take for a date or a number.
  compat: "yaml-1.1",
  // The server lets the last of two equal keys win.
  uniqueKeys: false,
  logLevel: "silent",
};
