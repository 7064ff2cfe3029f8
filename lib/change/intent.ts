import { SUBJECT_KINDS } from "@/lib/kube/subject-kinds";
import * as z from "zod/mini";

/** What the user asks for. The server turns it into a Plan, once for the preview and again for the apply. */

const name = z.object({ namespace: z.string(), name: z.string() });
const subject = z.extend(name, { kind: z.enum(SUBJECT_KINDS) });
const hostEntries = z.optional(z.array(z.object({ address: z.string(), names: z.array(z.string()) })));
const keys = z.array(z.string()).check(z.minLength(1));
const flag = z.optional(z.boolean());

const changeSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("edit"),
    text: z.string(),
    /** The text that the editor opened with. Absent for a new object. */
    base: z.optional(z.string()),
    /** Write a values-only change to the HelmChart, even if a file would revert it. */
    keepOnChart: flag,
    /** Make a new object by a manifest file on every server. */
    asFile: flag,
  }),
  z.object({
    type: z.literal("file"),
    server: z.string(),
    path: z.string(),
    text: z.string(),
    /** Of the file that the editor opened. */
    checksum: z.string(),
    /** Every server gets this very text, and not only the changed lines. */
    isForEveryServer: flag,
  }),
  z.object({ type: z.literal("place-fork"), fileName: z.string() }),
  /** One of the two: the registry of every packaged image, or the job image alone. */
  z.object({ type: z.literal("cluster-job-image"), registry: z.optional(z.string()), image: z.optional(z.string()) }),
  z.object({
    type: z.literal("fix"),
    subject,
    code: z.string(),
    fix: z.string(),
    answers: z.optional(z.record(z.string(), z.string())),
  }),
  z.object({ type: z.literal("chart"), chart: name, action: z.enum(["rerun", "unmanage", "keep-release"]) }),
  z.object({
    type: z.literal("job-image"),
    charts: z.array(name),
    /** One of the two: a registry that keeps each chart's image name and tag, or a whole image. Neither removes the override. */
    registry: z.optional(z.string()),
    image: z.optional(z.string()),
  }),
  z.object({
    type: z.literal("adopt"),
    release: name,
    /** `NAMESPACE/KIND/NAME` entries, one a line, or a rendered manifest. */
    objects: z.string(),
    detach: flag,
    rerun: flag,
    /** Remove this release's marks instead. */
    disown: flag,
  }),
  z.object({
    type: z.literal("hosts"),
    /** The whole list. It drops what others have added meanwhile, which `add` and `remove` do not. */
    entries: hostEntries,
    add: hostEntries,
    remove: hostEntries,
  }),
  z.object({
    type: z.literal("move-values"),
    chart: name,
    /** Keys of its HelmChartConfig. A key that is copied and removed has moved. */
    copies: z.array(z.object({ from: keys, to: keys })),
    removals: z.array(keys),
  }),
  z.object({ type: z.literal("protect"), charts: z.array(name) }),
  z.object({ type: z.literal("undo"), sealed: z.string() }),
]);

const intentSchema = z.discriminatedUnion("type", [
  ...changeSchema.def.options,
  z.object({
    type: z.literal("fork"),
    /** One of the two: a packaged file that is in force, or the text of one that is not. */
    name: z.optional(z.string()),
    pasted: z.optional(z.string()),
    /** The fork is to have this change. */
    change: z.optional(changeSchema),
  }),
]);

export const changeRequestSchema = z.object({
  intent: intentSchema,
  /**
   * Set the safest failure policy in the same write. Left out, that is done only for an adoption; `advised` also does
   * it where a failure would delete something vital.
   */
  saferPolicy: z.optional(z.union([z.boolean(), z.literal("advised")])),
  /** Let Helm overwrite the fields that others hold, under the safest policy. */
  forceConflicts: flag,
  /** Change objects in the cluster, and no server's file. */
  liveOnly: flag,
  /** Do not wait for a Helm that is running. */
  interrupt: flag,
  /** From an earlier preview of the same review, which is refused on any other cluster. */
  clusterId: z.optional(z.string()),
  /** False skips the rehearsal. */
  rehearsal: flag,
  /** A .tgz to rehearse with, as base64. */
  chartArchive: z.optional(z.string()),
});

export const applyRequestSchema = z.extend(changeRequestSchema, {
  /** From the preview that the user saw. */
  fingerprint: z.string(),
  overrideOwner: flag,
  /** The servers that were not given lack the file. */
  allowMissingServers: flag,
  /** Refuse if a rehearsal fails, even where nothing would be lost. */
  mustPass: flag,
  /** The names of the charts that may be uninstalled. */
  allowUninstall: z.optional(z.array(z.string())),
});

export type Intent = z.infer<typeof intentSchema>;
export type IntentOf<Type extends Intent["type"]> = Extract<Intent, { type: Type }>;
export type ChangeRequest = z.infer<typeof changeRequestSchema>;
export type ApplyRequest = z.infer<typeof applyRequestSchema>;
