import type { Evidence } from "@/lib/diagnose/finding";
import type { FixOffer } from "@/lib/diagnose/fix";
import { valueFix } from "@/lib/diagnose/offers";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { findValue, type FoundValue, type KeyQuery } from "@/lib/helm/find-value";
import { DEFAULTS_LAYER, type Layer, usesSecrets } from "@/lib/helm/layers";
import { jsonEqual } from "@/lib/kube/json";
import { isPackagedName } from "@/lib/kube/packaged";
import { truncateWords } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { parseYaml } from "@/lib/yaml/parse";
import type { Change } from "./reason";
import type { PodOwner } from "./troubled-pod";

/** Turns a change of a pod into what its user can do. */

export interface Advice {
  steps: Step[];
  evidence?: Evidence;
  fix?: FixOffer;
}

export function chartOf(subject: Subject): ChartSubject | undefined {
  return subject.ref.kind === "HelmChart" ? (subject as ChartSubject) : undefined;
}

/** What the release holds and no visible layer sets came from a values Secret. */
function layersOfRelease(chart: ChartSubject): Layer[] {
  const name = usesSecrets(chart.object, chart.config) ? "values Secret" : "release's stored values";
  return [
    { name, values: chart.releaseFacts()?.config ?? {}, isSecret: usesSecrets(chart.object, chart.config) },
    ...chart.layers(),
  ];
}

export function valueOf(
  { subject, object, role }: PodOwner,
  keys: readonly KeyQuery[],
  container = "",
): FoundValue | undefined {
  const chart = chartOf(subject);
  if (!chart?.newest || role === "install" || keys.length === 0) return undefined;
  const { record, resourceVersion } = chart.newest;
  const defaults = chart.world.fetch({ type: "defaults", record, version: resourceVersion });
  const { name } = object.metadata;
  const siblings = chart.workloads().flatMap(({ metadata }) => (metadata.name === name ? [] : metadata.name));
  return findValue(defaults ?? {}, layersOfRelease(chart), [name, container], keys, siblings);
}

/** On one line, and quoted only where YAML would read it as something else. */
function asAnswer(value: Json): string {
  const isPlain =
    typeof value === "string" && /^[\w./@:-]+$/.test(value) && parseYaml(value).documents[0]?.value === value;
  return isPlain ? value : JSON.stringify(value);
}

function byValue(change: Change, { key, value, beneath, byDefault, layer }: FoundValue): Advice {
  // A suggestion is shown as it is, so it must not be built from a secret.
  const wanted = layer.isSecret ? undefined : change.to?.(value, beneath, byDefault);
  const suggestion = wanted === undefined || jsonEqual(wanted, value) ? undefined : asAnswer(wanted);
  const origin =
    value === undefined
      ? "It is not set now."
      : layer.name === DEFAULTS_LAYER
        ? "It has the chart's default now."
        : `It is set in the ${layer.name}.`;
  const fix = valueFix(key);
  const shown = layer.isSecret ? "(secret)" : truncateWords(asAnswer(value ?? ""), 600);
  return {
    steps: [
      {
        text: `${change.text}: set ${key}${suggestion && suggestion.length < 80 ? ` to ${suggestion}` : ""}. ${origin}`,
        tool: "editor",
      },
    ],
    evidence: value === undefined ? undefined : { source: `Values: ${layer.name}`, text: `${key}: ${shown}` },
    fix: {
      ...fix,
      label: `Set ${key}`,
      questions: fix.questions?.map((one) => (one.id === "value" ? { ...one, suggestion } : { ...one, help: origin })),
    },
  };
}

function inFile({ subject, object }: PodOwner, { text, field }: Change): Step {
  const { path, ref } = subject as AddonSubject;
  const what = `${text}: change ${field} of ${object.kind} ${object.metadata.name}`;
  return isPackagedName(ref.name, subject.distribution())
    ? { text: `${what}. The server overwrites ${path} at each start, so do that in a copy of your own.`, tool: "fork" }
    : { text: `${what} in ${path}, on every server.` };
}

export function adviceFor(owner: PodOwner, change: Change): Advice {
  const { subject, object, role } = owner;
  const found = valueOf(owner, change.keys, change.container);
  // A HelmChart has no field for its install pod's spec.
  if (role === "install" || (!found && change.needsKey)) return { steps: [] };
  const text = `${change.text}. Refloat found no value that sets ${change.field}: look for one, or change the chart.`;
  const advice: Advice = found
    ? byValue(change, found)
    : { steps: [chartOf(subject) ? { text, tool: "values" } : inFile(owner, change)] };
  if (object.kind === "StatefulSet")
    advice.steps.push({
      text: "After such a change, delete the pod: a StatefulSet does not replace one that is not ready.",
    });
  return advice;
}

/** Whether the chart's release holds this object, so that another run would make it again. */
export function isOfRelease({ subject }: PodOwner, kind: string, name: string): boolean {
  return (
    chartOf(subject)
      ?.releaseFacts()
      ?.objects.some((one) => one.kind === kind && one.name === name) ?? false
  );
}
