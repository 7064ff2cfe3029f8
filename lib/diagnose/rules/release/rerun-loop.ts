import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { jobImageFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { MARKS } from "@/lib/kube/marks";
import { serverVersionsOf } from "@/lib/kube/nodes";
import { pathOf, refOf } from "@/lib/kube/refs";
import { listOf, sh } from "@/lib/kube/text";
import { formatAge } from "@/lib/kube/time";

/** With the cluster's own job image and upgrades that succeed, nothing in the chart is at fault. */
function blameController({ world, ref }: ChartSubject): Pick<Detection, "steps" | "why" | "fault"> {
  const rival = world.view
    .list("Deployment")
    .find(({ spec }) =>
      spec?.template?.spec?.containers?.some(({ image }) => /rancher\/helm-controller\b/.test(image ?? "")),
    );
  const versions = serverVersionsOf(world.view.list("Node"));
  const text = rival
    ? `The Deployment ${pathOf(refOf(rival))} runs a second helm-controller, and each replaces the other's Job. Remove it, or set disable-helm-controller on the servers.`
    : versions.length > 1
      ? `The servers run ${listOf(versions)}, and their controllers want different Jobs. Finish upgrading them.`
      : `The controller of ${versions[0] ?? "this release"} replaces a Job that is sound. Upgrade the servers to the newest patch release, unless something of yours deletes or rewrites finished Jobs.`;
  const pause = {
    text: "To stop the loop meanwhile, mark the chart unmanaged at a moment when its release is deployed. Its workloads stay.",
    command: sh`kubectl annotate helmchart ${ref.name} --namespace ${ref.namespace} ${`${MARKS.unmanaged}=true`}`,
  };
  return {
    why: "Every upgrade succeeds, and the chart sets no jobImage. So it is the controller that keeps making a new Job.",
    fault: "helm-controller keeps replacing Jobs that have succeeded",
    steps: [{ text }, pause],
  };
}

export const rerunLoop: Rule = {
  code: "rerun-loop",
  stage: "release",
  severity: "error",
  concernsJobImage: true,
  title: "The release is upgraded again and again",
  meaning:
    "Newer controllers replace a finished Job until the release is deployed and carries the hash of its settings. An older job image never writes that hash, and under retry a failing upgrade never deploys.",
  remedy: "Remove an old jobImage, or fix what makes the upgrade fail.",
  followsCause: true,
  chart(chart, earlier) {
    const loop = chart.loop();
    const [newest, oldest] = [loop?.[0], loop?.at(-1)];
    if (!loop || !newest || !oldest) return;
    const image = chart.spec.jobImage;
    const isFailing = earlier.length > 0 && loop.some(({ status }) => status === "failed");
    const isOld = image && !isFailing && !chart.controller().labelsRelease;
    return {
      summary: isOld
        ? "Upgraded over and over: its job image is older than the controller expects"
        : "Upgraded over and over, with no change to the chart",
      evidence: [
        {
          source: `Release ${chart.release.name}`,
          text: `${loop.length} revisions in ${formatAge(newest.createdAt - oldest.createdAt)}, up to revision ${newest.number}.`,
        },
        ...(image ? [fieldEvidence(chart.object, ["spec", "jobImage"], `jobImage: ${image}`)] : []),
      ],
      ...(isFailing
        ? { steps: [{ text: "Fix the cause above, and the loop ends." }] }
        : image
          ? {
              steps: [{ text: "See which image the controller expects.", tool: "job-images" }],
              fixes: jobImageFixes(chart).reverse(),
            }
          : blameController(chart)),
    };
  },
};
