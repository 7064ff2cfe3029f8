import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { jobImagesOf } from "@/lib/change/job-images";
import { liveRevisionsOf } from "@/lib/change/outcome";
import { patchOf } from "@/lib/change/plan";
import { safestPolicyOf } from "@/lib/change/policy";
import { isImageTooOld } from "@/lib/diagnose/job-image";
import { Failure } from "@/lib/kube/failure";
import { formatImage, parseImage } from "@/lib/kube/image";
import { getIn } from "@/lib/kube/json";
import { pathOf, subjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";

/** `registry` may end in a path, as a Harbor project does. */
export function onRegistry(image: string | undefined, registry: string): string {
  const name = image ? parseImage(image) : undefined;
  const prefix = registry.replace(/^https?:\/\/|\/+$/g, "");
  if (parseImage(`${prefix}/image`)?.registry !== prefix.split("/")[0]) {
    throw new Failure(
      "invalid",
      `"${registry}" is not a registry. Write a host with a dot or a port, such as registry.example.com:5000.`,
    );
  }
  if (!name)
    throw new Failure("invalid", "No Job shows which image and tag the controller uses.", {
      cure: "Give the whole image instead.",
    });
  return formatImage({ ...name, registry: prefix, repository: name.repository.split("/").slice(-2).join("/") });
}

export async function planJobImage(draft: Draft, { charts, registry, image }: IntentOf<"job-image">): Promise<void> {
  const { rows, expected } = jobImagesOf(await draft.context.inspector());
  const chosen = rows
    .filter((row) => charts.some((chart) => pathOf(chart) === pathOf(row)))
    .sort((a, b) => Number(a.isVital) - Number(b.isVital));
  const [first] = chosen;
  if (!first) throw new Failure("invalid", "Choose at least one chart.");
  const isBulk = chosen.length > 1;
  draft.title = `Change the job image of ${isBulk ? countOf(chosen.length, "chart") : first.name}`;
  draft.subject = isBulk ? undefined : subjectRef("HelmChart", first);

  const skipped: string[] = [];
  for (const row of chosen) {
    const chart = await draft.require("HelmChart", row);
    const revisions = isBulk ? await liveRevisionsOf(draft, chart) : [];
    if (
      !revisions ||
      (revisions[0] && revisions[0].status !== "deployed") ||
      (isBulk && chart.metadata.deletionTimestamp)
    ) {
      skipped.push(row.name);
      continue;
    }
    const jobImage = registry ? onRegistry(expected ?? row.image, registry) : image || null;
    await draft.patch("HelmChart", row, { spec: { jobImage } }, isBulk ? { isGated: true } : undefined);
  }
  if (isBulk)
    draft.notes.push({
      text: "The charts run one at a time, with the CNI and DNS last. The first failure stops the rest.",
    });
  if (skipped.length > 0)
    draft.notes.push({
      text: `Left out, since their release is not known to be deployed: ${listOf(skipped, 12)}. Change each by itself.`,
      isWarning: true,
    });
}

/** For every plan, since the editor and the fixes set jobImage too. */
export async function warnOfOldImages(draft: Draft): Promise<void> {
  const images = draft.writes
    .map((write) => write.ref.kind === "HelmChart" && write.after && getIn(patchOf(write), ["spec", "jobImage"]))
    .filter((image) => typeof image === "string");
  if (images.length === 0) return;
  const { expected } = jobImagesOf(await draft.context.inspector());
  // With no Job to compare, a controller that knows `retry` is known to need a recent image.
  if (!expected && (await safestPolicyOf(draft)) !== "retry") return;
  if (!images.some((image) => isImageTooOld(image, expected))) return;
  draft.notes.push({
    text: `This image is older than the controller's own${expected ? `, ${expected}` : ""}. That can make it upgrade the release without end.`,
    isWarning: true,
  });
}
