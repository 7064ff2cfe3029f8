import { newNullsIn } from "@/lib/change/checks";
import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import type { IntentOf } from "@/lib/change/intent";
import { createConfig } from "@/lib/change/policy";
import { changesBetween, type ValueChange, warnOfShadowed } from "@/lib/change/values-edit";
import { valuesContentOf } from "@/lib/helm/layers";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap, jsonEqual, leavesOf } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE, labelOf, MARKS } from "@/lib/kube/marks";
import { applyMergePatch, createMergePatch } from "@/lib/kube/merge-patch";
import { describeRef, keyOf, type SubjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { HelmChart, JsonMap } from "@/lib/kube/types";
import { lintManifest } from "@/lib/manifest/lint";
import { parseYaml } from "@/lib/yaml/parse";
import { saveAsFile, TEXT_FAULTS } from "./file";
import { belongInConfig, ownValuesOf, redirectValues } from "./redirect";

interface Edited {
  ref: SubjectRef & { kind: "HelmChart" | "HelmChartConfig" };
  object: JsonMap;
}

export function readEdited(text: string, defaultNamespace = ADDON_NAMESPACE): Edited {
  const { documents, problem } = parseYaml(text);
  if (problem) throw new Failure("invalid", `Line ${problem.line}: ${problem.message}.`);
  const values = documents.map(({ value }) => value).filter((value) => value !== null);
  const [value] = values;
  if (values.length > 1) {
    throw new Failure("invalid", `The text holds ${values.length} objects, and Refloat applies one at a time.`, {
      cure: "Keep only one object, or put the whole file in a server's manifests folder.",
    });
  }
  const [kind, name, namespace = defaultNamespace] = [
    getIn(value, ["kind"]),
    getIn(value, ["metadata", "name"]),
    getIn(value, ["metadata", "namespace"]),
  ];
  if (
    !isMap(value) ||
    (kind !== "HelmChart" && kind !== "HelmChartConfig") ||
    value.apiVersion !== resourceOf(kind).apiVersion
  ) {
    throw new Failure("invalid", "The editor applies only a HelmChart or HelmChartConfig of helm.cattle.io/v1.");
  }
  if (typeof name !== "string" || !name || typeof namespace !== "string")
    throw new Failure("invalid", "The object needs a metadata.name.");
  const metadata = { ...(isMap(value.metadata) && value.metadata), name, namespace };
  const spec = isMap(value.spec) ? value.spec : {};
  return {
    ref: { kind, namespace, name },
    object: editableOf({ apiVersion: resourceOf(kind).apiVersion, kind, metadata, spec }),
  };
}

async function refuseTextFaults(draft: Draft, { kind }: Edited["ref"], text: string, base = ""): Promise<void> {
  const schemas = { [kind]: await draft.schema(kind) };
  const faultsIn = (one: string): ReturnType<typeof lintManifest> =>
    lintManifest(one, { schemas, target: "api" }).filter(
      ({ severity, code }) => severity === "error" && TEXT_FAULTS.includes(code),
    );
  const known = base ? faultsIn(base).map(({ message }) => message) : [];
  const fault = faultsIn(text).find(({ message }) => !known.includes(message));
  if (fault) throw new Failure("invalid", `Line ${fault.line}: ${fault.message}`, { cure: fault.suggestion });
}

/** What the edit does to the object's own values. Nothing, where either version does not parse. */
function valueChangesOf(live: HelmChart, edited: HelmChart): ValueChange[] {
  if (valuesContentOf(live).problem || valuesContentOf(edited).problem) return [];
  return changesBetween(ownValuesOf(live), ownValuesOf(edited));
}

export async function planEdit(draft: Draft, { text, base, keepOnChart, asFile }: IntentOf<"edit">): Promise<void> {
  const { ref, object } = readEdited(text);
  await refuseTextFaults(draft, ref, text, base);
  const live = await draft.original(ref.kind, ref);
  draft.subject = ref;
  draft.title = `${base === undefined ? "Create" : "Edit"} ${describeRef(ref)}`;
  if (base === undefined) {
    if (live)
      throw new Failure("conflict", `${describeRef(ref)} exists already.`, {
        cure: "Choose another name, or compare the two and edit the one that exists.",
      });
    // A pasted copy can carry the label of the tool that made the original.
    const fields = applyMergePatch(object, labelled("refloat"));
    await (ref.kind === "HelmChart" ? draft.create(ref.kind, ref, fields) : createConfig(draft, ref, fields));
    const [write] = draft.writes;
    return asFile && write ? saveAsFile(draft, write, text, object) : undefined;
  }

  const opened = readEdited(base);
  if (keyOf(opened.ref) !== keyOf(ref)) {
    throw new Failure("invalid", `The kind, name and namespace cannot change: this is ${describeRef(opened.ref)}.`, {
      cure: "To make a copy, paste the text into a new chart.",
    });
  }
  if (!live)
    throw new Failure("not-found", `${describeRef(ref)} has been deleted since you opened it.`, {
      cure: "To bring it back, paste your text into a new chart.",
    });
  const patch = createMergePatch(opened.object, object);
  const current = editableOf(live);
  const isTouched = leavesOf(patch).some(({ path }) => !jsonEqual(getIn(current, path), getIn(opened.object, path)));
  if (!jsonEqual(current.spec, opened.object.spec) || isTouched) {
    if (jsonEqual(current, object)) return;
    throw new Failure("conflict", `Someone else changed ${describeRef(ref)} while you were editing it.`);
  }
  const nulls = newNullsIn(opened.object, object);
  if (nulls.length > 0)
    throw new Failure("invalid", `An edit cannot store null at ${listOf(nulls)}.`, {
      cure: "Put it in valuesContent instead.",
    });

  const label = labelOf(live, MARKS.managedBy);
  // Removing all labels or annotations must spare those that the editor does not show.
  const safe = createMergePatch(
    withEmptyMaps(opened.object),
    applyMergePatch(withEmptyMaps(object), label ? labelled(label) : {}),
  );
  const changes = valueChangesOf(live, { ...live, spec: isMap(object.spec) ? object.spec : {} });
  const isRedirected = ref.kind === "HelmChart" && !keepOnChart && (await belongInConfig(draft, live, safe, changes));
  await (isRedirected ? redirectValues(draft, live, safe, changes) : draft.patch(ref.kind, ref, safe));
  await warnOfShadowed(draft, ref, changes);
  if (ref.kind === "HelmChart") await warnOfBeatenPolicy(draft, ref, getIn(safe, ["spec", "failurePolicy"]));
}

async function warnOfBeatenPolicy(draft: Draft, ref: SubjectRef, wanted: unknown): Promise<void> {
  const winner = wanted ? (await draft.read("HelmChartConfig", ref))?.spec?.failurePolicy : undefined;
  if (!winner || winner === wanted) return;
  const text = `The new failurePolicy has no effect: the HelmChartConfig says ${winner}, and wins. Change it there.`;
  draft.notes.push({ text, isWarning: true });
}

function labelled(manager: string): JsonMap {
  return { metadata: { labels: { [MARKS.managedBy]: manager } } };
}

function withEmptyMaps(object: JsonMap): JsonMap {
  return { ...object, metadata: { labels: {}, annotations: {}, ...(isMap(object.metadata) && object.metadata) } };
}
