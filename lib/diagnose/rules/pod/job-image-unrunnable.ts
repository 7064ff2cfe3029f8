import { argumentEvidence, logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection, Evidence } from "@/lib/diagnose/finding";
import { configFileOf } from "@/lib/diagnose/network";
import { jobImageFixes, patchSpec, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { helmContainerOf, imageOfJob, lastExitOf } from "@/lib/diagnose/subjects/run";
import { firstOf, isPresent } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import { flagOf } from "@/lib/kube/nodes";
import { sh } from "@/lib/kube/text";

const FAULTS: [RegExp, string][] = [
  [/exec format error/, "it is built for another CPU"],
  [/non-numeric user/, "its user is a name, so the node cannot check that it is not root"],
  [/runAsNonRoot/, "it runs as root, which the install pod forbids"],
  [
    /(?<!"apparmor_parser": )executable file not found|no command specified|^exec .*: (no such file|permission denied)|unable to start container process: exec/m,
    "it lacks klipper-helm's entry script",
  ],
  [
    /^\S*entry: line \d+: .*(command not found|Read-only file system|Permission denied)/m,
    "its entry script does not work in the install pod",
  ],
  [/^Error: unknown flag: --/, "its Helm is too old for the flags that the controller passes"],
];

const HOME_UNWRITABLE =
  /^Error: .*(?:mkdir|open) (\/home\/klipper-helm|\/\.(?:config|cache|local))\S*: (?:permission denied|read-only file system)/;

/** The image is sound, and the node or the pod's settings keep it from its own home folder. */
function explainHome(chart: ChartSubject, evidence: Evidence): Detection | undefined {
  const folder = HOME_UNWRITABLE.exec(evidence.text)?.[1];
  if (!folder) return undefined;
  const node = chart.world.view.get("Node", { namespace: "", name: chart.pod?.spec?.nodeName ?? "" });
  const snapshotter = node && flagOf(node, "snapshotter");
  const context = ["podSecurityContext", "securityContext"].find(
    (field) => getIn(chart.spec, [field, "runAsUser"]) !== undefined,
  );
  const summary = "The job image does not run: it cannot write to its home folder";
  if (context) {
    const fix = simpleFix(
      "default-user",
      "Run it as its own user",
      patchSpec(chart, { [context]: { runAsUser: null } }),
    );
    return { summary: `${summary} as the user that ${context} names`, evidence: [evidence], fixes: [fix] };
  }
  if (node && snapshotter && snapshotter !== "overlayfs") {
    const text = `The ${snapshotter} snapshotter has unpacked the image with the wrong owner for that folder. Remove snapshotter from ${configFileOf(chart.distribution())} on ${node.metadata.name}, or use fuse-overlayfs where overlayfs cannot work, and restart it.`;
    return { summary, evidence: [evidence, argumentEvidence(node, "snapshotter")], steps: [{ text }] };
  }
  const text = folder.startsWith("/home")
    ? `The image's files have the wrong owner on ${node?.metadata.name ?? "the node"}, as after the data folder was copied or its owner changed. Remove the image there, so that it is unpacked anew.`
    : "The pod runs as a user that the image does not know, so it has no home. Exempt it from the policy or webhook that sets runAsUser.";
  const image = imageOfJob(chart.job);
  return {
    summary,
    evidence: [evidence],
    steps: [{ text, command: image && folder.startsWith("/home") ? sh`crictl rmi ${image}` : undefined }],
  };
}

export const jobImageUnrunnable: Rule = {
  code: "job-image-unrunnable",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The job image does not run",
  meaning: "The image was pulled, but it is not a klipper-helm that works on this node.",
  remedy: "Use the klipper-helm image that belongs to this release, for the node's CPU.",
  chart(chart) {
    const { pod } = chart;
    if (!pod || chart.isInstalled) return;
    const exit = lastExitOf(pod);
    const log = chart.log();
    const excerpt = log?.error ?? log?.tail;
    const logged = log && excerpt && logEvidence(log.location, excerpt);
    const home = logged && explainHome(chart, logged);
    if (home) return home;
    const startMessage = /StartError|ContainerCannotRun/.test(exit?.reason ?? "") ? exit?.message : undefined;
    const statuses = [helmContainerOf(pod)?.state?.waiting?.message, startMessage]
      .filter(isPresent)
      .map((text) => statusEvidence(pod, text));
    // Past its first line, an error of Helm's can be a chart author's own words.
    const isHelms = log?.error && !log.error.text.startsWith("Error: unknown flag");
    const found = firstOf([...statuses, ...(logged && !isHelms ? [logged] : [])], (evidence) => {
      const reason = FAULTS.find(([pattern]) => pattern.test(evidence.text))?.[1];
      return reason ? { reason, evidence } : undefined;
    });
    const isStranger =
      chart.spec.jobImage &&
      log &&
      !log.hasTrace &&
      !log.error &&
      exit?.reason !== "OOMKilled" &&
      (log.tail || chart.isJobComplete);
    const fault =
      found ??
      (isStranger
        ? {
            reason: "it is not klipper-helm",
            evidence: logged ?? statusEvidence(pod, "It ended without printing anything."),
          }
        : undefined);
    return (
      fault && {
        summary: `The job image does not run: ${fault.reason}`,
        evidence: [fault.evidence],
        fixes: jobImageFixes(chart).reverse(),
      }
    );
  },
};
