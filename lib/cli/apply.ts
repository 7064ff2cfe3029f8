import { editableOf } from "@/lib/change/editable";
import type { IntentOf } from "@/lib/change/intent";
import { readEdited } from "@/lib/change/plans/edit";
import { TEXT_FAULTS } from "@/lib/change/plans/file";
import type { Preview } from "@/lib/change/preview";
import { readSpecSchema } from "@/lib/cluster/discovery";
import type { Source } from "@/lib/cluster/source";
import { FOLLOW_TIMEOUT } from "@/lib/inspect/follow";
import { valuesProblemsIn } from "@/lib/inspect/lint-values";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap, jsonEqual } from "@/lib/kube/json";
import { describeRef } from "@/lib/kube/refs";
import type { JsonMap } from "@/lib/kube/types";
import { BUILTIN_SCHEMAS } from "@/lib/manifest/builtin-schema";
import { lintManifest } from "@/lib/manifest/lint";
import type { Problem } from "@/lib/manifest/problem";
import { withFailures } from "@/lib/manifest/rehearsed";
import { decodeText, normalizeText } from "@/lib/yaml/decode";
import { parseYaml, YAML_LIMITS } from "@/lib/yaml/parse";
import { spliceYaml } from "@/lib/yaml/splice";
import { toYaml } from "@/lib/yaml/write";
import { labelOf, requireInput } from "./input";
import { formatProblems } from "./lint-text";
import { printJson, tell } from "./output";
import { parseSubject } from "./subject";
import { changeContextOf, exitingOnRefusal, previewThenApply, type WriteOptions } from "./write";

export interface ApplyOptions extends WriteOptions {
  keepOnChart?: boolean;
  asFile?: boolean;
}

function mapAt(object: JsonMap, ...path: string[]): JsonMap {
  const value = getIn(object, path);
  return isMap(value) ? value : {};
}

/** The file replaces the spec. Labels and annotations that others added stay, and so does what the API server filled in. */
async function editOf(source: Source, text: string, defaultNamespace?: string): Promise<IntentOf<"edit">> {
  const { ref, object } = readEdited(text, defaultNamespace);
  const live = await source.get(ref.kind, ref);
  if (!live) return { type: "edit", text: toYaml(object) };
  const base = editableOf(live);
  const fields = (await readSpecSchema(source, ref.kind))?.properties;
  const defaults = Object.entries(mapAt(base, "spec")).filter(([key, value]) =>
    jsonEqual(value, fields?.[key]?.default),
  );
  const merged = (part: string): JsonMap => ({ ...mapAt(base, "metadata", part), ...mapAt(object, "metadata", part) });
  const edited = {
    ...object,
    metadata: { ...mapAt(object, "metadata"), labels: merged("labels"), annotations: merged("annotations") },
    spec: { ...Object.fromEntries(defaults), ...mapAt(object, "spec") },
  };
  return { type: "edit", base: toYaml(base), text: toYaml(edited) };
}

/** The file on the servers is the user's own, with its comments. */
function newFileOf(edit: IntentOf<"edit">, text: string): Partial<IntentOf<"edit">> {
  const { ref } = readEdited(edit.text);
  if (edit.base !== undefined)
    throw new Failure("conflict", `${describeRef(ref)} exists already, and --as-file is for a new object.`);
  const parsed = parseYaml(text);
  const index = parsed.documents.findIndex(({ value }) => value !== null);
  return { asFile: true, text: spliceYaml(parsed, index, ["metadata", "namespace"], ref.namespace)?.text ?? edit.text };
}

export async function runApply(path: string, options: ApplyOptions): Promise<number> {
  const bytes = await requireInput(path, YAML_LIMITS.length);
  const context = changeContextOf(options);
  return exitingOnRefusal(async () => {
    const text = normalizeText(decodeText(bytes));
    const inspector = await context.inspector();
    const schemas = {
      HelmChart: (await readSpecSchema(inspector.source, "HelmChart")) ?? BUILTIN_SCHEMAS.HelmChart,
      HelmChartConfig: (await readSpecSchema(inspector.source, "HelmChartConfig")) ?? BUILTIN_SCHEMAS.HelmChartConfig,
    };
    const problems = [
      ...lintManifest(text, { schemas, target: "api" }),
      ...(await valuesProblemsIn([text], inspector)).flat(),
    ];
    const file = labelOf(path);
    if (problems.length > 0) tell(formatProblems(file, text, problems));
    const jsonOf = (some: Problem[]): object => ({
      problems: some.map(({ from, to, ...problem }) => ({ file, ...problem })),
    });
    // Any other error stops the write only if it is new, which the preview tells.
    if (problems.some(({ severity, code }) => severity === "error" && TEXT_FAULTS.includes(code))) {
      if (options.json) printJson(jsonOf(problems));
      throw new Failure("invalid", `${file} has errors, so nothing was changed.`);
    }
    const { keepOnChart, asFile, namespace } = options;
    const edit = await editOf(inspector.source, text, namespace);
    const intent = { ...edit, keepOnChart, ...(asFile && newFileOf(edit, text)) };
    const onPreview = ({ outcomes }: Preview): object => {
      const failures = outcomes.flatMap(({ rehearsal }) => rehearsal?.failures ?? []);
      const all = withFailures(
        problems,
        parseYaml(text),
        failures.filter(({ value }) => value),
      );
      const added = all.filter((problem) => !problems.includes(problem));
      if (added.length > 0) tell(formatProblems(file, text, added).trimEnd());
      return jsonOf(all);
    };
    const settings = { wait: FOLLOW_TIMEOUT, ...options, mustPass: !options.force, onPreview };
    return (await previewThenApply(context, intent, settings)).exitCode;
  });
}

export async function runRerun(text: string, options: ApplyOptions): Promise<number> {
  const context = changeContextOf(options);
  return exitingOnRefusal(async () => {
    const { kind, ...chart } = parseSubject(text, options.namespace);
    if (kind !== "HelmChart")
      throw new Failure("invalid", `Only a HelmChart can be run again, and this names a ${kind}.`);
    const settings = { wait: FOLLOW_TIMEOUT, ...options, mustPass: !options.force };
    return (await previewThenApply(context, { type: "chart", chart, action: "rerun" }, settings)).exitCode;
  });
}
