import { MASK_PROBLEM } from "@/lib/change/checks";
import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import type { IntentOf } from "@/lib/change/intent";
import { createConfig, forceConflicts, setPolicy } from "@/lib/change/policy";
import { changeValue, keepOneValue, restoreValues, setInConfig } from "@/lib/change/values-edit";
import type { Action, Answers, FixOffer } from "@/lib/diagnose/fix";
import { valueFix } from "@/lib/diagnose/offers";
import { finishSchema } from "@/lib/diagnose/unfinished";
import { layersOf, mergeLayers, valuesContentOf } from "@/lib/helm/layers";
import { revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { Failure } from "@/lib/kube/failure";
import { jsonEqual, leavesOf } from "@/lib/kube/json";
import { describeRef, type SubjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { MASK } from "@/lib/redact/text";
import { adoptObjects } from "./adopt";
import { planKeepRelease } from "./chart";
import { planFreeRelease } from "./free-release";
import { addHost } from "./hosts";
import { planRerun } from "./rerun";

export async function planRestore(draft: Draft, chart: SubjectRef, number: number): Promise<void> {
  const { source, evidence } = await draft.context.inspector();
  const revisions = revisionsOf(source.state, await draft.require("HelmChart", chart));
  const [newest, revision] = [revisions[0], revisions.find((one) => one.number === number)];
  if (!revision) throw new Failure("not-found", `The release has no revision ${number}.`);
  const [restored, current] = await Promise.all(
    [revision, newest ?? revision].map((one) => evidence.releases.read(one)),
  );
  if (jsonEqual(restored?.chart?.metadata, current?.chart?.metadata))
    draft.restoredManifest = restored?.manifest ?? undefined;
  await restoreValues(draft, chart, restored?.config ?? {});
}

async function moveValues(draft: Draft, from: SubjectRef, to: SubjectRef): Promise<void> {
  const kind = from.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig";
  const object = await draft.require(kind, from);
  const { valuesContent, values, valuesSecrets } = object.spec ?? {};
  if (valuesContentOf(object).problem) throw new Failure("invalid", "Its values do not parse. Fix them first.");
  if (valuesSecrets?.length)
    throw new Failure("refused", "It takes values from Secrets, which Refloat does not move.", {
      cure: "Create the HelmChartConfig in the editor.",
    });
  if (!(await draft.read("HelmChartConfig", to)))
    await createConfig(draft, to, { spec: { ...(valuesContent && { valuesContent }), ...(values ? { values } : {}) } });
  else for (const change of leavesOf(mergeLayers(layersOf(object, undefined)))) await setInConfig(draft, to, change);
  await (kind === "HelmChart" ? planKeepRelease(draft, from) : draft.remove(kind, from));
  draft.subject = to;
}

async function rename(draft: Draft, chart: SubjectRef, name: string): Promise<void> {
  const { spec = {} } = editableOf(await draft.require("HelmChart", chart));
  const config = await draft.read("HelmChartConfig", chart);
  draft.subject = { ...chart, name };
  // A rename that was cut off has made one or both already.
  const copy = async (kind: "HelmChart" | "HelmChartConfig", wanted: Json = {}): Promise<void> => {
    const made = await draft.read(kind, { ...chart, name });
    if (!made || !jsonEqual(editableOf(made).spec, wanted)) draft.create(kind, { ...chart, name }, { spec: wanted });
  };
  if (config) await copy("HelmChartConfig", editableOf(config).spec);
  await copy("HelmChart", spec);
  await planKeepRelease(draft, chart);
  await draft.remove("HelmChartConfig", chart, "clean-up");
}

async function planAction(draft: Draft, subject: SubjectRef, action: Action): Promise<void> {
  switch (action.type) {
    case "patch":
      return draft.patch(action.object.kind, action.object, action.patch);
    case "ensure": {
      const { object, fields } = action;
      if (subject.kind === "HelmChart") draft.unblocked.push(subject);
      return (await draft.read(object.kind, object))
        ? draft.patch(object.kind, object, fields)
        : draft.create(object.kind, object, fields);
    }
    case "value":
      return (action.isOverride ? setInConfig : changeValue)(draft, subject, action);
    case "policy":
      return void (await setPolicy(draft, subject, action.policy));
    case "force-conflicts":
      return forceConflicts(draft, subject);
    case "restore-values":
      return planRestore(draft, subject, action.revision);
    case "adopt":
      draft.adopting.push(subject);
      return adoptObjects(
        draft,
        releaseNameOf(await draft.require("HelmChart", subject)),
        [{ ...action.object, isKindExact: true }],
        action,
      );
    case "host":
      return addHost(draft, action.name, action.address);
    case "move-values":
      return moveValues(draft, action.from, action.to);
    case "rename":
      return rename(draft, subject, action.name);
    case "free-release":
      return planFreeRelease(draft, subject);
    case "keep-release":
      draft.subject = undefined;
      return planKeepRelease(draft, subject);
    case "rerun":
      return planRerun(draft, subject);
  }
}

function checkedAnswers({ questions = [] }: FixOffer, given: Answers): Answers {
  const stray = Object.keys(given).find((id) => !questions.some((question) => question.id === id));
  if (stray) throw new Failure("invalid", `This fix does not ask for ${stray}.`);
  // In a Secret it would be encoded, where the later check cannot see it.
  if (questions.some(({ id, input }) => input !== "multiline" && given[id]?.includes(MASK)))
    throw new Failure("invalid", MASK_PROBLEM);
  const missing = questions.filter(({ id, isOptional }) => !isOptional && !given[id]?.trim());
  if (missing.length > 0) throw new Failure("invalid", `This fix needs: ${listOf(missing.map(({ label }) => label))}.`);
  return Object.fromEntries(questions.map(({ id, input }) => [id, input === "text" ? given[id]?.trim() : given[id]]));
}

export async function planFix(draft: Draft, { subject, code, fix, answers = {} }: IntentOf<"fix">): Promise<void> {
  const { state, findings = [] } = (await (await draft.context.inspector()).inspect(subject))?.verdict ?? {};
  const finding = findings.find((one) => one.code === code);
  // A key that the user names may be set under any finding, also one that has no key to suggest.
  const offered = finding && fix === "value" && answers.key ? valueFix() : finding?.fixes.find(({ id }) => id === fix);
  // Between two tries of a Job, its cause can be out of sight for a moment.
  const offer = (draft.offer = offered ?? (state === "working" || state === "stuck" ? draft.offer : undefined));
  if (!offer)
    throw new Failure("conflict", `That fix no longer applies to ${describeRef(subject)}.`, {
      cure: "Its findings have changed; look at them again.",
    });
  draft.subject = subject;
  const actions = offer.actions(checkedAnswers(offer, answers));
  const isRerun = actions.length === 1 && actions[0]?.type === "rerun";
  draft.title = isRerun ? `Run ${subject.name} again` : `${offer.label} (${subject.name})`;
  // Cut off earlier, a fix leaves its own finding standing.
  draft.finishWith = finishSchema.safeParse(actions.at(-1)).data;
  for (const action of actions) await planAction(draft, subject, action);
  // Only now: between the two halves of a move, there may be no value.
  if (actions.some(({ type }) => type === "value")) await keepOneValue(draft, subject);
}
