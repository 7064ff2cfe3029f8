import Ajv, { type ErrorObject, type Options, type ValidateFunction } from "ajv";
import Ajv2019 from "ajv/dist/2019.js";
import Ajv2020 from "ajv/dist/2020.js";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { bounded } from "@/lib/kube/bounded";
import { uniqueBy } from "@/lib/kube/collections";
import { getIn, isMap, type Path } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import { SECOND } from "@/lib/kube/time";
import type { JsonMap } from "@/lib/kube/types";
import { normalizeText } from "@/lib/yaml/decode";

export interface ValuesViolation {
  path: Path;
  /** Says what the schema wants, and never quotes the value. */
  message: string;
}

/** Go's own matching, as Helm does it, in linear time. Ajv tells patterns apart by `toString`. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: "re2js" },
);

const OPTIONS: Options = {
  allErrors: true,
  strict: false,
  logger: false,
  verbose: true,
  ownProperties: true,
  validateSchema: false,
  validateFormats: false,
  code: { regExp },
};

/** The editor checks at each pause in typing, and a large schema takes a moment to compile. */
const compiled = new LRUCache<string, ValidateFunction | false>({ max: 16 });
/** References can nest so that a check never ends. */
const TIME_LIMIT = 5 * SECOND;

/** Holds a chart's effective values to its values.schema.json. Undefined if the schema cannot be used. */
export function violationsOfSchema(schemaJson: string, values: JsonMap): ValuesViolation[] | undefined {
  const check = (): ValuesViolation[] | undefined => {
    const validate = compiled.get(schemaJson) ?? compile(schemaJson) ?? false;
    compiled.set(schemaJson, validate);
    if (!validate) return undefined;
    const violations = validate(values)
      ? []
      : withoutBranches(validate.errors ?? []).map((error) => violationOf(error, values));
    return uniqueBy(violations, (violation) => JSON.stringify(violation));
  };
  try {
    return bounded("Checking the schema", check, TIME_LIMIT);
  } catch {
    // Also not JSON, a $ref to elsewhere (which is never fetched), a pattern that Go refuses, or a $ref loop.
    compiled.set(schemaJson, false);
    return undefined;
  }
}

/** A schema that cannot be used finds nothing. */
export function checkValuesSchema(schemaJson: string, values: JsonMap): ValuesViolation[] {
  return violationsOfSchema(schemaJson, values) ?? [];
}

function compile(schemaJson: string): ValidateFunction | undefined {
  const parsed: unknown = JSON.parse(normalizeText(schemaJson));
  if (!isMap(parsed)) return undefined;
  const { $schema, $async, id, ...schema } = parsed;
  const draft = String($schema);
  if (draft.includes("2020-12")) return new Ajv2020(OPTIONS).compile(schema);
  return (draft.includes("2019-09") ? new Ajv2019(OPTIONS) : new Ajv(OPTIONS)).compile(schema);
}

/** Of a failed choice, keeps the choice itself: the complaints of its branches contradict each other. */
function withoutBranches(errors: ErrorObject[]): ErrorObject[] {
  const choices = errors.filter(({ keyword }) => ["anyOf", "oneOf", "contains", "propertyNames"].includes(keyword));
  const isBranch = (error: ErrorObject, index: number): boolean =>
    choices.some(
      (choice) =>
        errors.indexOf(choice) > index &&
        `${error.instancePath}/`.startsWith(`${choice.instancePath}/`) &&
        (error.schemaPath.startsWith(`${choice.schemaPath}/`) || /^#\/(?:\$defs|definitions)\//.test(error.schemaPath)),
    );
  return errors.filter((error, index) => error.keyword !== "if" && !isBranch(error, index));
}

function pathOf(pointer: string, values: JsonMap): Path {
  const path: Path = [];
  for (const step of pointer.split("/").slice(1)) {
    path.push(Array.isArray(getIn(values, path)) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return path;
}

function violationOf(error: ErrorObject, values: JsonMap): ValuesViolation {
  const path = pathOf(error.instancePath, values);
  const params: Record<string, unknown> = error.params;
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (typeof extra === "string") {
    const meant = nearest(extra, Object.keys(getIn(error.parentSchema, ["properties"]) ?? {}));
    const hint = meant ? ` Did you mean ${meant}?` : "";
    return { path: [...path, extra], message: `The chart does not allow this key.${hint}` };
  }
  if (error.keyword === "required") {
    return { path: [...path, String(params.missingProperty)], message: "The chart requires this key." };
  }
  if (Array.isArray(params.allowedValues)) {
    const allowed = params.allowedValues.map((value) => JSON.stringify(value)).join(", ");
    return { path, message: `It must be one of: ${allowed}.` };
  }
  if (["anyOf", "oneOf"].includes(error.keyword)) {
    return { path, message: "It must fit one of the forms that the chart allows." };
  }
  return { path, message: `It ${(error.message ?? "does not fit the chart's schema").replace("NOT", "not")}.` };
}
