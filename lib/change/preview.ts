import { parseValues } from "@/lib/helm/values";
import { unreadable } from "@/lib/inspect/chart-values";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { once } from "@/lib/kube/collections";
import { asJson, getIn } from "@/lib/kube/json";
import { ADDON_NAMESPACE, addonOf, releaseOf } from "@/lib/kube/marks";
import { createMergePatch } from "@/lib/kube/merge-patch";
import { describeRef, type ObjectRef, pathOf, type SubjectRef } from "@/lib/kube/refs";
import { plainText } from "@/lib/kube/text";
import type { HelmChart, KubeObject } from "@/lib/kube/types";
import { baseNameOf } from "@/lib/manifest/file-name";
import { HELM_API_VERSION } from "@/lib/manifest/objects";
import { type SecretHolders, subjectMasker } from "@/lib/redact/subject";
import type { Masker } from "@/lib/redact/tree";
import { toYaml } from "@/lib/yaml/write";
import { valuesProblemsOf, writeProblemsOf } from "./checks";
import { chartsAffectedBy, declarationsOf } from "./declarations";
import { type DiffLine, diffLines, displayOf, maskBoth, NEW_MASK } from "./diff";
import type { Draft } from "./draft";
import { type Durability, durabilityOf } from "./durability";
import { fileDiffOf } from "./files/preview";
import { fingerprintOf } from "./fingerprint";
import { type Outcome, outcomeOf } from "./outcome";
import { type Owner, ownerOf } from "./ownership";
import {
  chartOfWrite,
  isJobRemoval,
  type Note,
  type Operation,
  operationOf,
  patchOf,
  type Plan,
  type Write,
} from "./plan";
import { dryRun } from "./send";

export interface WritePreview {
  operation: Operation;
  object: ObjectRef;
  /** Masked. */
  diff: DiffLine[];
  owner?: Pick<Owner, "tool" | "description" | "stance" | "advice">;
  /** The Addon that applies the object. */
  addon?: string;
  durability: Durability;
  /** The server makes this write when it applies a file. `side-effect`: with more in it than was asked for. */
  byFile?: "meant" | "side-effect";
}

/** All that the user sees before a write. */
export interface Preview {
  title: string;
  cluster: string;
  /** Tells apart clusters whose contexts have the same name. */
  clusterId: string;
  subject?: SubjectRef;
  watchFirst?: SubjectRef;
  writes: WritePreview[];
  outcomes: Outcome[];
  notes: Note[];
  /** Why it cannot be applied: the checks' and the dry run's refusals. */
  problems: string[];
  /** Why the file cannot be written on every server. It is refused unless the user confirms that those lack it. */
  missingServers?: string[];
  /** The change could be made in the cluster instead of a file, with `liveOnly`. */
  canBeLiveOnly?: boolean;
  /** It takes effect only after a minute or two, so the old cause may show again first. */
  isSlow?: boolean;
  /** The failure policy that this sets by default. `saferPolicy: false` leaves it out. */
  saferPolicy?: string;
  /** Apply refuses if the plan no longer matches this. */
  fingerprint: string;
}

export function ownerOfWrite({ before, after, expectedOwner }: Write): Owner | undefined {
  const owner = before && ownerOf(before);
  if (!owner || !expectedOwner) return owner;
  if (owner.release && pathOf(owner.release) === pathOf(expectedOwner)) return undefined;
  return owner.resistsAdoption && after && releaseOf(after) ? { ...owner, stance: "refuse" } : owner;
}

/** A chart and its config can repeat each other's secrets, both as they are and as the plan leaves them. */
async function holdersOf(draft: Draft, ref: ObjectRef | undefined): Promise<SecretHolders> {
  if (ref?.kind !== "HelmChart" && ref?.kind !== "HelmChartConfig") return {};
  const versions = await declarationsOf(draft, ref);
  return secretHoldersOf(await draft.context.inspector(), { ...ref, kind: ref.kind }, { versions });
}

/** For a file, those of every chart that the plan concerns. */
function maskersOf(draft: Draft): Promise<Masker[]> {
  const refs = chartsAffectedBy(draft).map((chart) => ({ ...chart, kind: "HelmChart" }));
  return Promise.all(refs.map(async (ref) => subjectMasker(await holdersOf(draft, ref))));
}

/** A server's patches are not Refloat's, and it may first make the namespace or the kind. */
function canBeTried(draft: Draft, { file, byFile, ref, resource, before }: Write): boolean {
  if (!byFile) return !file;
  const isHomeNew = draft.writes.some(
    (one) => one.ref.kind === "Namespace" && one.ref.name === ref.namespace && !one.before,
  );
  return !isHomeNew && (!before || byFile.edits.length > 0 || resource.apiVersion === HELM_API_VERSION);
}

/** Values that do not parse show only as their error, which can be the same before and after. */
function withChangeMarked(shown: HelmChart | undefined, write: Write): HelmChart | undefined {
  const text = shown?.spec?.valuesContent;
  const written = getIn(patchOf(write), ["spec", "valuesContent"]);
  if (typeof written !== "string" || !parseValues(written).problem) return shown;
  return shown && { ...shown, spec: { ...shown.spec, valuesContent: `${text} ${NEW_MASK}` } };
}

async function previewWrite(
  draft: Draft,
  write: Write,
  holders: SecretHolders,
  fileMaskers: () => Promise<Masker[]>,
): Promise<WritePreview> {
  const { before, after, ref } = write;
  const owner = ownerOfWrite(write);
  const shown = {
    operation: operationOf(write),
    object: ref,
    owner: owner && { tool: owner.tool, description: owner.description, stance: owner.stance, advice: owner.advice },
  };
  if (isJobRemoval(write)) return { ...shown, diff: [], durability: { fields: [] } };
  if (write.file) {
    const durability: Durability = { fields: [{ field: `the change to ${baseNameOf(ref.name)}`, fate: "lasts" }] };
    return { ...shown, diff: fileDiffOf(write.file, await fileMaskers()), durability };
  }

  const addonName = before && addonOf(before);
  const addon = addonName
    ? await draft.original("Addon", { namespace: ADDON_NAMESPACE, name: addonName }).catch(unreadable)
    : undefined;
  const [old, masked] = maskBoth<KubeObject | undefined, HelmChart | undefined>(
    before,
    after,
    holders,
    (object, masker) => {
      // A release record's body is in a ConfigMap's data as readily as in a Secret's.
      const isRecord = object?.metadata.name.includes("sh.helm.release.v1.");
      return (
        object && {
          ...displayOf(isRecord ? { ...object, kind: "Secret" } : object, masker),
          kind: object.kind,
          status: undefined,
        }
      );
    },
  );
  const next = withChangeMarked(masked, write);
  return {
    ...shown,
    addon: addonName,
    diff: diffLines(old ? toYaml(old) : "", next ? toYaml(next) : ""),
    byFile: write.byFile && (write.byFile.isSideEffect ? "side-effect" : "meant"),
    durability: write.byFile
      ? { fields: [] }
      : durabilityOf(write, owner, addon, {
          patch: createMergePatch(asJson(old ?? {}), asJson(next ?? {})),
          after: next,
        }),
  };
}

async function problemsOf(draft: Draft, write: Write, holders: SecretHolders): Promise<string[]> {
  const own = await writeProblemsOf(draft, write);
  const refusal = own.length > 0 || !canBeTried(draft, write) ? undefined : await dryRun(draft.context.client, write);
  const { text, sentence } = subjectMasker(holders);
  const refused =
    refusal && `The API server refuses the change to ${describeRef(write.ref)}: ${text(plainText(refusal))}`;
  // The server applies the other objects of a file all the same.
  const isAside =
    write.byFile?.edits.length === 0 && (write.byFile.isSideEffect || draft.isRestoring || !chartOfWrite(write));
  if (refused && isAside) draft.warn(refused);
  return [...own.map((problem) => sentence(plainText(problem))), ...(refused && !isAside ? [refused] : [])];
}

export async function previewOf(draft: Draft, plan: Plan): Promise<Preview> {
  const charts = chartsAffectedBy(draft);
  const [writes, outcomes, problems] = [[], [], []] as [WritePreview[], Outcome[], string[]];
  // An adopted object can hold the secrets of the chart that takes it.
  const ofSubject = once(() => holdersOf(draft, plan.subject));
  const fileMaskers = once(() => maskersOf(draft));
  // One at a time: a plan can hold hundreds of objects, and the API server may be struggling.
  for (const write of plan.writes) {
    const holders = write.ref.kind.startsWith("HelmChart") ? await holdersOf(draft, write.ref) : await ofSubject();
    writes.push(await previewWrite(draft, write, holders, fileMaskers));
    problems.push(...(await problemsOf(draft, write, holders)));
  }
  for (const chart of charts) {
    outcomes.push(await outcomeOf(draft, chart));
    if (problems.length === 0 && !draft.isRestoring) problems.push(...(await valuesProblemsOf(draft, chart)));
  }
  const { title, subject, watchFirst, notes } = plan;
  return {
    title,
    cluster: draft.context.cluster,
    clusterId: await draft.clusterId(),
    subject,
    watchFirst,
    writes,
    outcomes,
    notes,
    problems,
    missingServers: draft.missingServers.length > 0 && plan.writes.length > 0 ? draft.missingServers : undefined,
    canBeLiveOnly: plan.writes.some(({ byFile, before }) => before && byFile?.edits.length) || undefined,
    isSlow: draft.isSlow,
    saferPolicy: draft.saferPolicy,
    fingerprint: await fingerprintOf(draft, plan, outcomes),
  };
}
