import { MASK_PROBLEM } from "@/lib/change/checks";
import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import type { IntentOf } from "@/lib/change/intent";
import { outcomeOf } from "@/lib/change/outcome";
import { createConfig, setPolicy } from "@/lib/change/policy";
import { changeValue, restoreValues, setInConfig } from "@/lib/change/values-edit";
import type { Action, Answers, FixOffer } from "@/lib/diagnose/fix";
import { layersOf, mergeLayers, valuesContentOf } from "@/lib/helm/layers";
import { revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { Failure } from "@/lib/kube/failure";
import { leavesOf } from "@/lib/kube/json";
import { describeRef, type SubjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { MASK } from "@/lib/redact/text";
import { adoptObjects } from "./adopt";
import { planKeepRelease } from "./chart";
import { planFreeRelease } from "./free-release";
import { addHost } from "./hosts";
import { planRerun } from "./rerun";

export async function planRestore(draft: Draft, chart: SubjectRef, number: number): Promise<void> {
  const { source, evidence } = await draft.context.inspector();
  const revision = revisionsOf(source.state, await draft.require("HelmChart", chart)).find(
    (one) => one.number === number,
  );
  if (!revision) throw new Failure("not-found", `The release has no revision ${number}.`);
  await restoreValues(draft, chart, (await evidence.releases.read(revision)).config ?? {});
}

async function moveValues(draft: Draft, from: SubjectRef, to: SubjectRef): Promise<void> {
  const kind = from.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig";
  const object = await draft.require(kind, from);
  const { valuesContent, values, valuesSecrets } = object.spec ?? {};
  if (valuesContentOf(object).problem) throw new Failure("invalid", "Its values do not parse. Mend them first.");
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
  if (config) draft.create("HelmChartConfig", draft.subject, { spec: editableOf(config).spec ?? {} });
  draft.create("HelmChart", draft.subject, { spec });
  await planKeepRelease(draft, chart);
  await draft.remove("HelmChartConfig", chart);
}

async function planAction(draft: Draft, subject: SubjectRef, action: Action): Promise<void> {
  switch (action.type) {
    case "patch":
      return draft.patch(action.object.kind, action.object, action.patch);
    case "ensure": {
      const { object, fields } = action;
      if (subject.kind === "HelmChart") draft.released.push(subject);
      return (await draft.read(object.kind, object))
        ? draft.patch(object.kind, object, fields)
        : draft.create(object.kind, object, fields);
    }
    case "value":
      return (action.isOverride ? setInConfig : changeValue)(draft, subject, action);
    case "policy":
      return setPolicy(draft, subject, action.policy);
    case "force-conflicts":
      await draft.patch("HelmChart", subject, { spec: { forceConflicts: true } });
      return setPolicy(draft, subject);
    case "restore-values":
      return planRestore(draft, subject, action.revision);
    case "adopt":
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
  const judgement = await (await draft.context.inspector()).inspect(subject);
  const offer = judgement?.verdict.findings
    .find((finding) => finding.code === code)
    ?.fixes.find(({ id }) => id === fix);
  if (!offer)
    throw new Failure("conflict", `That fix no longer applies to ${describeRef(subject)}.`, {
      cure: "Its findings have changed; look at them again.",
    });
  draft.title = offer.label;
  draft.subject = subject;
  for (const action of offer.actions(checkedAnswers(offer, answers))) await planAction(draft, subject, action);

  const outcome = subject.kind === "HelmChart" ? await outcomeOf(draft, subject) : undefined;
  if (outcome?.action !== "blocked" || !outcome.saferPolicy) return;
  await setPolicy(draft, subject, outcome.saferPolicy);
  draft.notes.push({
    text: "Under abort a failed release is never touched again, so this also sets the failure policy to retry, which keeps it.",
  });
}
