import { parseSetKey } from "@/lib/helm/set";
import { Failure } from "@/lib/kube/failure";
import { parseImage } from "@/lib/kube/image";
import { type Distribution, serviceOf } from "@/lib/kube/nodes";
import type { ApiSubjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { Json, JsonMap } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { parseYaml } from "@/lib/yaml/parse";
import type { Action, FixOffer, Question } from "./fix";
import type { ChartSubject } from "./subjects/chart";
import { imageOfJob } from "./subjects/run";

/** Fixes and steps that several rules offer. */

export function patchSpec({ ref }: { ref: ApiSubjectRef }, spec: JsonMap): Action {
  return { type: "patch", object: ref, patch: { spec } };
}

/** A fix that needs no answer. */
export function simpleFix(id: string, label: string, ...actions: Action[]): FixOffer {
  return { id, label, actions: () => actions };
}

/** A fix that sets one field of the spec to the answer. The question's id is the field. */
export function fieldFix(chart: ChartSubject, label: string, question: Question): FixOffer {
  const { id } = question;
  return { id, label, questions: [question], actions: (answers) => [patchSpec(chart, { [id]: answers[id] || null })] };
}

export const FORCE_CONFLICTS_FIX = simpleFix("forceConflicts", "Let the chart's values win", {
  type: "force-conflicts",
});

/** For a release that was uninstalled with its history kept, where running again alone would fail for ever. */
export function installAnewFix(id: string): FixOffer {
  return simpleFix(id, "Delete its old history and install it anew", { type: "free-release" }, { type: "rerun" });
}

export const RERUN_FIX = simpleFix("rerun", "Run the Job again", { type: "rerun" });

/** For a cause that another run alone would meet again. It goes after any other fix. */
export const RERUN_AFTER_FIX: FixOffer = { ...RERUN_FIX, label: "After that, run the Job again", followsSteps: true };

/** A packaged or inline chart has no version to choose. */
export function versionFixes(chart: ChartSubject): FixOffer[] {
  if (chart.sourceType !== "repo" && chart.sourceType !== "oci") return [];
  const question: Question = {
    id: "version",
    label: "Chart version",
    input: "text",
    help: "Empty means the latest stable version.",
    isOptional: Boolean(chart.spec.version),
  };
  return [fieldFix(chart, "Choose another version", question)];
}

export function sourceFix(chart: ChartSubject, label = "Change the source"): FixOffer {
  const { repo, chart: name, version } = chart.spec;
  // A suggestion is shown masked, and a mask must never be written back.
  const plain = (text: string | undefined): string | undefined => (/[@?]/.test(text ?? "") ? undefined : text);
  return {
    id: "source",
    label,
    questions: [
      {
        id: "repo",
        label: "Repository",
        input: "text",
        suggestion: plain(repo),
        help: "Leave it empty for an oci:// chart or a URL.",
        isOptional: true,
      },
      {
        id: "chart",
        label: "Chart",
        input: "text",
        suggestion: plain(name),
        help: "Its name in the repository, an oci:// address, or the URL of a .tgz.",
      },
      { id: "version", label: "Version", input: "text", suggestion: version, isOptional: true },
    ],
    actions: (answers) => {
      const given = ["repo", "chart", "version"].filter((field) => answers[field] !== undefined);
      return [
        patchSpec(chart, {
          ...Object.fromEntries(given.map((field) => [field, answers[field] || null])),
          chartContent: null,
        }),
      ];
    },
  };
}

export function archiveFix(chart: ChartSubject): FixOffer {
  return fieldFix(chart, "Upload the chart", { id: "chartContent", label: "Chart archive (.tgz)", input: "archive" });
}

export function jobImageFixes(chart: ChartSubject): FixOffer[] {
  const current = imageOfJob(chart.job);
  const question: Question = {
    id: "jobImage",
    label: "Job image",
    input: "text",
    suggestion: current && parseImage(current) ? current : undefined,
    help: "A klipper-helm image that the node can pull. Change the registry, and keep the tag that the controller expects.",
  };
  const reset = simpleFix("default-image", "Use the cluster's own job image", patchSpec(chart, { jobImage: null }));
  return [fieldFix(chart, "Use another job image", question), ...(chart.spec.jobImage ? [reset] : [])];
}

function parseAnswerAsYaml(text: string): Json {
  const { documents, problem } = parseYaml(text);
  if (problem) throw new Failure("invalid", `The value is not valid YAML. ${problem.message}.`);
  // A comment alone is no value, and must not pass for null.
  if (/^\s*#/.test(text)) throw new Failure("invalid", "A value that starts with # is a comment in YAML. Quote it.");
  return (documents[0]?.value ?? null) as Json;
}

export function valueFix(key?: string): FixOffer {
  return {
    id: "value",
    label: "Set a value",
    questions: [
      {
        id: "key",
        label: "Key",
        input: "text",
        suggestion: key,
        help: "With dots between the levels, as in image.tag.",
      },
      { id: "value", label: "Value", input: "text", help: "Read as YAML: quote it to make it text." },
    ],
    actions: ({ key: typed = "", value = "" }) => {
      const path = parseSetKey(typed);
      if (path.length === 0 || path.some((step) => typeof step === "number")) {
        throw new Failure("invalid", "Name a key without list positions. A list is set whole, as in [a, b].");
      }
      return [{ type: "value", path: path.map(String), value: parseAnswerAsYaml(value) }];
    },
  };
}

/** Going back to the last values that worked, if there were any. */
export function restoreFixes(chart: ChartSubject): FixOffer[] {
  const good = chart.revisions.find(({ status }) => status === "deployed");
  if (!good || good === chart.newest) return [];
  return [
    simpleFix("restore-values", `Restore the values of revision ${good.number}`, {
      type: "restore-values",
      revision: good.number,
    }),
  ];
}

export const EDIT_VALUES_STEP: Step = { text: "Or change the values in the editor.", tool: "editor" };

/** Why a run leaves a failed release alone. */
export function abortReasonOf(policy: string): string {
  return policy === "retry"
    ? "the job image is too old to know retry, and takes it for abort"
    : `the failure policy is ${policy}`;
}

/** Under `abort`, a failed release stays failed whatever else is fixed. */
export function abortSteps(chart: ChartSubject): Step[] {
  const { action, saferPolicy } = chart.nextRun();
  if (action !== "abort") return [];
  const text = `Fixing the cause alone changes nothing, since ${abortReasonOf(chart.policy)}.`;
  return saferPolicy
    ? [{ text: `${text} The fixes here also set the policy to ${saferPolicy}, which keeps the release.` }]
    : [wayOutOfAbort(chart, text)];
}

export function wayOutOfAbort(
  { revisions, release }: Pick<ChartSubject, "revisions" | "release">,
  intro: string,
): Step {
  const good = revisions.find(({ status }) => status === "deployed" || status === "superseded");
  // Rolling back to a failed install would apply the same faulty manifest.
  if (!good) {
    const kind = revisions[0]?.record.kind.toLowerCase() ?? "secret";
    return {
      text: `${intro} Once the cause is fixed, this drops the record of the failed install and keeps its objects; the Job's next try then installs over them.`,
      command: sh`kubectl delete ${kind} --namespace ${release.namespace} --selector ${`owner=helm,name=${release.name}`}`,
    };
  }
  const { number } = good;
  return {
    text: `${intro} Once the cause is fixed, this makes revision ${number} current again and keeps its workloads; the Job's next try then upgrades it.`,
    command: sh`helm rollback ${release.name} ${number} --namespace ${release.namespace} --no-hooks`,
  };
}

export function serverLogCommand(distribution: Distribution, text: string): string {
  return sh`journalctl -u ${serviceOf(distribution)} --no-pager | grep -F -- ${text} | tail`;
}
