import { argumentEvidence, eventsAbout, fieldEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import { serverLogCommand, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isInClosingNamespace } from "@/lib/diagnose/subjects/chart-wait";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import { conditionOf, flagOf, isServer, isTrue } from "@/lib/kube/nodes";
import { eventTime, MINUTE } from "@/lib/kube/time";

/** The controller announces a Job before it creates one. Repeated Events come through once in five minutes. */
function isStillTrying({ world, object }: ChartSubject, since: number): boolean {
  const event = eventsAbout(world, object).findLast(({ reason }) => reason === "ApplyJob");
  return event !== undefined && eventTime(event) > since + MINUTE && world.isWithin(10 * MINUTE, eventTime(event));
}

export const controllerAbsent: Rule = {
  code: "controller-absent",
  stage: "declaration",
  severity: "error",
  title: "No controller is acting on the chart",
  meaning:
    "helm-controller normally creates a chart's Job within seconds. It is switched off or not running, or the chart is claimed by another controller.",
  remedy: "Check the servers for disable-helm-controller, and the chart for another controller's claim.",
  chart(chart) {
    const wait = chart.overdueOn("job");
    if (!wait || chart.loop() || isInClosingNamespace(chart)) return;
    const servers = chart.world.view.list("Node").filter(isServer);
    const disabled = servers.filter((node) => flagOf(node, "disable-helm-controller") === "true");
    const claim = annotationOf(chart.object, MARKS.claimedBy);
    const isForeign = claim !== undefined && claim !== "helm-controller";
    const isOff = disabled.length > 0 && disabled.length === servers.length;
    const failed = isTrue(chart.object, "Failed") ? conditionOf(chart.object, "Failed")?.message : undefined;
    const reason = isForeign
      ? `it is claimed by the controller ${claim}`
      : isOff
        ? "helm-controller is disabled"
        : isStillTrying(chart, wait.since)
          ? "helm-controller keeps trying to create one, and fails"
          : "helm-controller does not seem to be running";
    const distribution = chart.distribution();
    return {
      summary: `No Job for the current spec: ${reason}`,
      fault: isOff ? "helm-controller is disabled on every server" : undefined,
      evidence: [
        statusEvidence(
          chart.object,
          failed ?? `No Job for the current spec since ${new Date(wait.since).toISOString()}.`,
        ),
        ...(isForeign ? [fieldEvidence(chart.object, ["metadata", "annotations", MARKS.claimedBy], claim)] : []),
        ...disabled.map((node) => argumentEvidence(node, "disable-helm-controller")),
      ],
      steps: isOff
        ? [
            {
              text: `Remove disable-helm-controller from /etc/rancher/${distribution}/config.yaml on each server, and restart them one at a time.`,
              tool: "nodes",
            },
          ]
        : [
            {
              text: "Look for the controller's errors on each server.",
              command: serverLogCommand(distribution, "helm"),
            },
          ],
      fixes:
        isForeign && !isOff
          ? [
              simpleFix("remove-claim", "Hand it to the built-in controller", {
                type: "patch",
                object: chart.ref,
                patch: { metadata: { annotations: { [MARKS.claimedBy]: null } } },
              }),
            ]
          : [],
    };
  },
};
