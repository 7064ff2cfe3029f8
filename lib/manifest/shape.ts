import { formatPath, getIn, isMap, jsonEqual } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import { isObjectName } from "@/lib/kube/refs";
import type { Schema } from "@/lib/kube/types";
import { BUILTIN_SCHEMAS, type HelmKind } from "./builtin-schema";
import { HELM_API_VERSION, type HelmEntry, textAt } from "./objects";
import { type AtPath, fieldNameOf, type Problem, type Unplaced } from "./problem";
import { schemaAt } from "./schema-at";
import { checkSchema } from "./schema-check";

/** Whether the API server would take an object, and keep all of it. */

const TEXT: Schema = { type: "string" };
const TEXT_MAP: Schema = { type: "object", additionalProperties: TEXT };
const SERVER_SET = [
  "generateName",
  "uid",
  "resourceVersion",
  "generation",
  "selfLink",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "ownerReferences",
  "managedFields",
];

const METADATA: Schema = {
  type: "object",
  required: ["name"],
  properties: {
    name: TEXT,
    namespace: TEXT,
    labels: TEXT_MAP,
    annotations: TEXT_MAP,
    finalizers: { type: "array", items: TEXT },
    ...Object.fromEntries(SERVER_SET.map((key) => [key, {}])),
  },
};

/** The schema of a whole object, around that of its spec. */
function objectSchemaOf(spec: Schema): Schema {
  return {
    type: "object",
    required: ["metadata"],
    properties: { apiVersion: {}, kind: {}, metadata: METADATA, spec, status: {} },
  };
}

/** Why a server cannot read this as an object of any kind. */
export function notAnObjectFault(value: unknown): Problem<AtPath> | undefined {
  const code = "manifest-unparsable";
  if (!isMap(value)) {
    const found = Array.isArray(value) ? "a list" : "plain text";
    const suggestion = "Give each object an apiVersion and a kind, and put a line of --- between objects.";
    return { path: [], code, message: `This is ${found}, not a Kubernetes object.`, suggestion };
  }
  const missing = ["kind", "apiVersion"].find((key) => !textAt(value, key));
  if (!missing) return undefined;
  const typed = nearest(missing, Object.keys(value));
  return {
    path: typed ? [typed] : [],
    part: "key",
    code,
    message: `This object has no ${missing}, so the server refuses the file.`,
    suggestion: typed && typed !== missing ? `Did you mean ${missing}?` : `Add ${missing} at the top level.`,
  };
}

export function shapeFaults({ value, kind }: HelmEntry, spec: Schema): Problem<AtPath>[] {
  const identity = Object.entries({ apiVersion: HELM_API_VERSION, kind })
    .filter(([key, wanted]) => value[key] !== wanted)
    .map(([key, wanted]): Problem<AtPath> => ({
      path: [key],
      code: "field-invalid",
      message: `The API server does not know this ${key}.`,
      suggestion: `Write ${key}: ${wanted}`,
    }));
  const fields = checkSchema(value, objectSchemaOf(spec), (fault, found) =>
    fault.code === "field-unknown" ? explainUnknown(fault, kind) : explainInvalid(fault, found, kind),
  );
  return [...identity, ...fields, ...nameFaults(value)];
}

function nameFaults(object: unknown): Problem<AtPath>[] {
  return [
    ["metadata", "name"],
    ["metadata", "namespace"],
    ["spec", "targetNamespace"],
  ].flatMap((path) => {
    const name = getIn(object, path);
    if (typeof name !== "string") return [];
    const isNamespace = path[1] !== "name";
    if (isNamespace ? name === "" || (isObjectName(name) && /^[^.]{1,63}$/.test(name)) : isObjectName(name)) return [];
    return {
      path,
      code: "field-invalid",
      message: `This is not a valid ${isNamespace ? "namespace" : "name"}.`,
      suggestion: `Use lower-case letters, digits and dashes${isNamespace ? ", 63 at most" : ""}. Start and end with a letter or digit.`,
    };
  });
}

function explainUnknown({ path }: Problem<AtPath>, kind: HelmKind): Partial<Problem<Unplaced>> {
  const name = fieldNameOf(path);
  const isIn = (other: HelmKind): boolean => path[0] === "spec" && !!schemaAt(BUILTIN_SCHEMAS[other], path.slice(1));
  if (isIn(kind)) {
    return {
      message: `This cluster's controller is too old for ${name}, so the API server drops it.`,
      suggestion: name === "values" ? "Use valuesContent." : "Remove it, or upgrade k3s or RKE2.",
    };
  }
  if (isIn("HelmChart")) {
    return {
      message: `A HelmChartConfig has no ${name}, so the API server drops it.`,
      suggestion: name === "set" ? "Put these values in valuesContent." : "Set it on the HelmChart itself.",
    };
  }
  return { message: `${name} is not a field of a ${kind} here, so the API server drops it.` };
}

function explainInvalid(
  { path }: Problem<AtPath>,
  found: unknown,
  kind: HelmKind,
): Partial<Problem<Unplaced>> | undefined {
  if (path[0] !== "spec") return undefined;
  const newest = schemaAt(BUILTIN_SCHEMAS[kind], path.slice(1));
  if (newest?.enum?.some((allowed) => jsonEqual(allowed, found))) {
    return { suggestion: "This cluster's controller is too old for this value. Choose another, or upgrade." };
  }
  if (path[1] === "set" && path.length === 3 && typeof found === "object") {
    return { suggestion: "Write each key as a path, such as a.b: text, or move this to valuesContent." };
  }
  if (formatPath(path) === "spec.valuesContent") {
    return { suggestion: "Write valuesContent: |- so that the lines below it are text." };
  }
  if (formatPath(path) === "spec.timeout") return { suggestion: "Give it a unit, as in 300s or 10m." };
  if (typeof found === "string" && schemaAt(newest, ["name"])) {
    return { suggestion: "Put it on the next line, indented, after name:" };
  }
  return undefined;
}
