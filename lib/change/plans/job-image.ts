import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { jobImagesOf } from "@/lib/change/job-images";
import { liveRevisionsOf } from "@/lib/change/live-release";
import { patchOf } from "@/lib/change/plan";
import { capabilitiesFor } from "@/lib/change/policy";
import { isImageOlder } from "@/lib/helm/controller";
import { Failure } from "@/lib/kube/failure";
import { formatImage, parseImage } from "@/lib/kube/image";
import { getIn } from "@/lib/kube/json";
import { pathOf, subjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";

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
  if (formatImage(name).startsWith(`${prefix}/`) && prefix.includes("/")) return formatImage(name);
  // What stands before the usual name is another registry's project. An image of the user's own keeps its whole name.
  return formatImage({
    ...name,
    registry: prefix,
    repository: name.repository.replace(/^.+\/(?=rancher\/klipper-helm$)/, ""),
  });
}

export async function planJobImage(draft: Draft, { charts, registry, image }: IntentOf<"job-image">): Promise<void> {
  const { rows, expected } = jobImagesOf(await draft.context.inspector());
  const chosen = rows
    .filter((row) => charts.some((chart) => pathOf(chart) === pathOf(row)))
    .sort((a, b) => Number(a.isVital) - Number(b.isVital));
  const [first] = chosen;
  if (!first) throw new Failure("invalid", "Choose at least one chart.");
  const isBulk = chosen.length > 1;
  draft.subject = isBulk ? undefined : subjectRef("HelmChart", first);

  draft.isOneAtATime = isBulk;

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
    const jobImage = registry ? onRegistry(chart.spec?.jobImage || expected || row.image, registry) : image || null;
    await draft.patch("HelmChart", row, { spec: { jobImage } });
  }
  draft.title = `Change the job image of ${isBulk ? countOf(chosen.length - skipped.length, "chart") : first.name}`;
  if (isBulk)
    draft.notes.push({
      text: "The charts run one at a time, with the CNI and DNS last. A failure that the new image causes stops the rest.",
    });
  if (skipped.length > 0)
    draft.notes.push({
      text: `Left out, since their release is not known to be deployed: ${listOf(skipped, 12)}. Change each by itself.`,
      isWarning: true,
    });
}

/** For every plan, since the editor and the fixes set jobImage too. */
export async function warnOfPinnedImages(draft: Draft): Promise<void> {
  const pinned = draft.writes.flatMap((write): HelmChart[] =>
    write.ref.kind === "HelmChart" && write.after && getIn(patchOf(write), ["spec", "jobImage"]) ? [write.after] : [],
  );
  if (pinned.length === 0) return;
  draft.notes.push({
    text: "A jobImage pins its tag, and the controller of the next k3s or RKE2 release will have outgrown it. The cluster-wide registry setting follows upgrades: prefer that, and remove the jobImage before you upgrade.",
    tool: "job-images",
  });
  const { expected } = jobImagesOf(await draft.context.inspector());
  for (const chart of pinned) {
    const { repairsRelease, labelsRelease } = await capabilitiesFor(draft, chart);
    const isEndless = repairsRelease && !labelsRelease;
    if (!isEndless && !(expected && isImageOlder(chart.spec?.jobImage ?? "", expected))) continue;
    const text = `This image is older than the controller's own${expected ? `, ${expected}` : ""}. That ${isEndless ? "makes" : "can make"} it upgrade the release without end.`;
    return void draft.notes.push({ text, isWarning: true });
  }
}
