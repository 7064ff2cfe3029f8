import { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import { type ManifestFile, manifestFileOf } from "@/lib/change/manifest-file";
import { type Owner, ownerOf } from "@/lib/change/ownership";
import { planRestore } from "@/lib/change/plans/fix";
import { ownValuesOf } from "@/lib/change/plans/redirect";
import { readSpecSchema } from "@/lib/cluster/discovery";
import { mayI } from "@/lib/cluster/identity";
import { readChartContent } from "@/lib/helm/archive";
import { chartDefaultsOf } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { valuesProblemsIn } from "@/lib/inspect/lint-values";
import { Failure, isFailure } from "@/lib/kube/failure";
import { formatPath, leavesOf } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE, addonOf } from "@/lib/kube/marks";
import { describeRef, type NamespacedName, type SubjectRef } from "@/lib/kube/refs";
import type { HelmChartConfig, JsonMap } from "@/lib/kube/types";
import { BUILTIN_SCHEMAS, type SpecSchemas } from "@/lib/manifest/builtin-schema";
import type { Problem } from "@/lib/manifest/problem";
import { hideAll } from "@/lib/redact/text";
import { maskMap, patternMasker } from "@/lib/redact/tree";
import { readOnlyReason } from "@/lib/server/environment";
import type { Call } from "@/lib/server/guard";
import { settings } from "@/lib/server/settings";
import { lintOnThread } from "@/lib/site/lint-file";
import { toYaml } from "@/lib/yaml/write";
import * as z from "zod/mini";
import { changeContextOf } from "./changes";
import { inspectorOf } from "./find";

type EditableKind = "HelmChart" | "HelmChartConfig";

/** The one view that holds real, unmasked text. */
export interface EditorView {
  /** Absent if the object does not exist yet. */
  text?: string;
  /** This cluster's, or the newest controller's where those cannot be read. */
  schemas: SpecSchemas;
  /** The chart's default values, masked, for completion. */
  defaults?: JsonMap;
  /** `--fetch-charts` lets the editor ask a chart's repository. */
  canFetch?: boolean;
  /** Why this user cannot apply. */
  cannotWrite?: string;
  owner?: Pick<Owner, "description" | "stance" | "advice">;
  /** The Addon whose file defines it. */
  addon?: string;
  /** Set if a HelmChartConfig lies over this HelmChart: the keys of its values, and its failure policy. */
  overridden?: string[];
}

export interface RestoredDraft {
  subject: SubjectRef;
  text: string;
  /** The object as it is now; absent if it would be new. */
  base?: string;
}

const textBody = z.object({ text: z.string() });
const SCHEMA_LIFETIME = 60_000;
const knownSchemas = new WeakMap<Inspector, { schemas: Promise<SpecSchemas>; readAt: number }>();

/** Asked for at each pause in typing, so it is kept for a while. */
function schemasOf(inspector: Inspector): Promise<SpecSchemas> {
  const known = knownSchemas.get(inspector);
  if (known && Date.now() - known.readAt < SCHEMA_LIFETIME) return known.schemas;
  const read = async (kind: EditableKind): Promise<SpecSchemas> => ({
    [kind]: (await readSpecSchema(inspector.source, kind)) ?? BUILTIN_SCHEMAS[kind],
  });
  const schemas = Promise.all([read("HelmChart"), read("HelmChartConfig")]).then(([chart, config]) => ({
    ...chart,
    ...config,
  }));
  knownSchemas.set(inspector, { schemas, readAt: Date.now() });
  schemas.catch(() => knownSchemas.delete(inspector));
  return schemas;
}

async function cannotWriteReason(
  { source }: Inspector,
  kind: EditableKind,
  { namespace, name }: NamespacedName,
  exists: boolean,
): Promise<string | undefined> {
  const [reason, verb] = [readOnlyReason(), exists ? "patch" : "create"];
  if (reason || !source.client) return reason;
  const isAllowed = await mayI(source.client, verb, resourceOf(kind), namespace, exists ? name : undefined);
  return isAllowed ? undefined : `You may not ${verb} ${kind}s in ${namespace}, so you cannot apply.`;
}

function keysSetBy(config: HelmChartConfig): string[] {
  const values = leavesOf(maskMap(ownValuesOf(config), patternMasker(hideAll))).map(({ path }) => formatPath(path));
  return [...values, ...(config.spec?.failurePolicy ? ["failurePolicy"] : [])];
}

export async function editorView(call: Call): Promise<EditorView> {
  const inspector = await inspectorOf(call);
  const { source } = inspector;
  const kind = call.query.get("kind") === "HelmChartConfig" ? "HelmChartConfig" : "HelmChart";
  const name = { namespace: call.query.get("namespace") || ADDON_NAMESPACE, name: call.query.get("name") ?? "" };
  const object = name.name ? await source.get(kind, name) : undefined;
  const chart = kind === "HelmChart" || !name.name ? object : await source.get("HelmChart", name);
  const [schemas, defaults, cannotWrite] = await Promise.all([
    schemasOf(inspector),
    chart && chartDefaultsOf(inspector, chart),
    cannotWriteReason(inspector, kind, name, Boolean(object)),
  ]);
  const config = kind === "HelmChart" && object ? source.state.get("HelmChartConfig", name) : undefined;
  const owner = object && ownerOf(object);
  return {
    text: object && toYaml(editableOf(object)),
    schemas,
    defaults: defaults && maskMap(defaults.values, patternMasker(hideAll)),
    canFetch: settings().fetchCharts,
    cannotWrite,
    owner: owner && { description: owner.description, stance: owner.stance, advice: owner.advice },
    addon: object && addonOf(object),
    overridden: config && keysSetBy(config),
  };
}

export async function lintView(call: Call): Promise<{ problems: Problem[] }> {
  const { text } = await call.body(textBody);
  const inspector = await inspectorOf(call);
  // In turn, since each may take most of a thread's memory.
  const ofFile = await lintOnThread(text, { schemas: await schemasOf(inspector), target: "api" });
  const problems = [...ofFile, ...(await valuesProblemsIn([text], inspector)).flat()];
  return { problems: problems.sort((a, b) => a.from - b.from) };
}

/** What a `chartContent` holds. Being no chart is an answer here, not an error. */
export async function archiveView(call: Call): Promise<{ label: string; problem?: string }> {
  const { text } = await call.body(textBody);
  try {
    const { name, version } = readChartContent(text);
    return { label: `${name} ${version}` };
  } catch (error) {
    if (isFailure(error, "invalid")) return { label: "not a chart archive", problem: error.message };
    throw error;
  }
}

export async function downloadView(call: Call): Promise<ManifestFile> {
  const input = await call.body(z.extend(textBody, { base: z.optional(z.string()), original: z.optional(z.string()) }));
  const inspector = await inspectorOf(call);
  return manifestFileOf(inspector.source.state, { ...input, schemas: await schemasOf(inspector) });
}

/** The objects' text with a revision's values put back, for the editor to open. Nothing is written. */
export async function restoreView(call: Call): Promise<{ drafts: RestoredDraft[] }> {
  const { chart, revision } = await call.body(
    z.object({ chart: z.object({ namespace: z.string(), name: z.string() }), revision: z.number() }),
  );
  const draft = new Draft(changeContextOf(call));
  await planRestore(draft, { kind: "HelmChart", ...chart }, revision);
  const drafts = draft.finish().writes.flatMap(({ ref, before, after }) => {
    const kind: EditableKind = ref.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig";
    return after
      ? [{ subject: { ...ref, kind }, text: toYaml(editableOf(after)), base: before && toYaml(editableOf(before)) }]
      : [];
  });
  if (drafts.length === 0)
    throw new Failure(
      "invalid",
      `${describeRef({ kind: "HelmChart", ...chart })} already has the values of revision ${revision}.`,
    );
  return { drafts };
}
