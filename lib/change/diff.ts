import { readChartContent } from "@/lib/helm/archive";
import { describeWithheld } from "@/lib/helm/values";
import { isFailure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { MARKS } from "@/lib/kube/marks";
import { formatBytes } from "@/lib/kube/text";
import type { HelmChart, KubeObject } from "@/lib/kube/types";
import { collectSecrets } from "@/lib/redact/known";
import { maskObject } from "@/lib/redact/object";
import { type SecretHolders, subjectMasker } from "@/lib/redact/subject";
import { type Hide, MASK } from "@/lib/redact/text";
import type { Masker } from "@/lib/redact/tree";
import { structuredPatch } from "diff";
import { createHash } from "node:crypto";

export interface DiffLine {
  /** `gap` stands for unchanged lines that are left out. */
  type: "same" | "added" | "removed" | "gap";
  text: string;
}

const DIFF_TIMEOUT_MS = 2000;
export const NEW_MASK = `${MASK}(new)`;

function shownLinesOf(
  { oldStart, newStart, lines }: { oldStart: number; newStart: number; lines: string[] },
  [before, after]: [string[], string[]],
): string[] {
  const removed = new Set<string>();
  return lines.map(([sign]) => {
    const old = sign === "-" || sign === " " ? (before[oldStart++ - 1] ?? MASK) : "";
    const now = sign === "+" || sign === " " ? (after[newStart++ - 1] ?? MASK) : "";
    if (sign === "-") removed.add(old);
    return sign + (sign === "-" ? old : sign === "+" && removed.has(now) ? now.replace(MASK, NEW_MASK) : now);
  });
}

/** `shown` has what to show for each line of the two texts, where that is not the line itself. */
export function diffLines(before: string, after: string, shown?: [string[], string[]]): DiffLine[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS });
  const whole = (text: string, sign: string): string[] => text.split("\n").map((line) => sign + line);
  const all = patch?.hunks ?? [{ oldStart: 1, newStart: 1, lines: [...whole(before, "-"), ...whole(after, "+")] }];
  const hunks = all.map((hunk) => (shown ? shownLinesOf(hunk, shown) : hunk.lines));
  return hunks.flatMap((lines, i): DiffLine[] => [
    ...(i > 0 ? [{ type: "gap" as const, text: "" }] : []),
    ...lines
      .filter((line) => !line.startsWith("\\"))
      .map((line): DiffLine => ({
        type: line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "same",
        text: line.slice(1),
      })),
  ]);
}

/** Masks two versions so that a secret that changed shows as changed, and one that did not makes no difference. */
export function maskBoth<Value, Masked>(
  before: Value,
  after: Value,
  holders: SecretHolders,
  mask: (value: Value, masker: Masker) => Masked,
): [Masked, Masked] {
  const old = new Set(collectSecrets((_, hide) => mask(before, subjectMasker(holders, hide))));
  const hideAfter: Hide = (secret) => (old.size === 0 || old.has(secret) ? MASK : NEW_MASK);
  return [mask(before, subjectMasker(holders)), mask(after, subjectMasker(holders, hideAfter))];
}

function describeChartContent(content: string): string {
  const size = `${formatBytes(content.length)}, sha256 ${createHash("sha256").update(content).digest("hex").slice(0, 8)}`;
  try {
    const { name, version } = readChartContent(content);
    return `(${name} ${version}, ${size})`;
  } catch (error) {
    if (isFailure(error, "invalid")) return `(not a chart archive, ${size})`;
    throw error;
  }
}

/** An object as people read it: masked, without the server's bookkeeping, and with its archive folded. */
export function displayOf(object: KubeObject, masker: Masker): HelmChart {
  const { managedFields, resourceVersion, generation, uid, creationTimestamp, ...metadata } = object.metadata;
  const { [MARKS.applied]: applied, [MARKS.snapshotFacts]: facts, ...annotations } = metadata.annotations ?? {};
  const { apiVersion, kind, spec, metadata: _, ...rest } = object as HelmChart;
  const content = kind === "HelmChart" ? getIn(spec, ["chartContent"]) : undefined;
  const shown = {
    apiVersion,
    kind,
    metadata: { ...metadata, annotations },
    spec: content ? { ...spec, chartContent: "" } : spec,
  };
  const masked = JSON.parse(JSON.stringify(maskObject({ ...shown, ...rest }, masker)), (_key, value: unknown) =>
    typeof value === "string" ? describeWithheld(value) : value,
  ) as HelmChart;
  if (Object.keys(masked.metadata.annotations ?? {}).length === 0) delete masked.metadata.annotations;
  return content
    ? { ...masked, spec: { ...masked.spec, chartContent: describeChartContent(String(content)) } }
    : masked;
}
