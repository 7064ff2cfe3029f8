import { fieldEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import { serverLogCommand, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import { conditionOf, flagValues, isServer, isTrue, nodeArgsOf } from "@/lib/kube/nodes";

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
    if (!wait || chart.loop()) return;
    const servers = chart.world.view.list("Node").filter(isServer);
    const disabled = servers.filter(
      (node) => flagValues(nodeArgsOf(node), "disable-helm-controller").at(-1) === "true",
    );
    const claim = annotationOf(chart.object, MARKS.claimedBy);
    const isForeign = claim !== undefined && claim !== "helm-controller";
    const isOff = disabled.length > 0 && disabled.length === servers.length;
    const failed = isTrue(chart.object, "Failed") ? conditionOf(chart.object, "Failed")?.message : undefined;
    const reason = isForeign
      ? `it is claimed by the controller ${claim}`
      : isOff
        ? "helm-controller is disabled"
        : "helm-controller does not seem to be running";
    const distribution = chart.distribution();
    return {
      summary: `No Job for the current spec: ${reason}`,
      evidence: [
        statusEvidence(
          chart.object,
          failed ?? `No Job for the current spec since ${new Date(wait.since).toISOString()}.`,
        ),
        ...(isForeign ? [fieldEvidence(chart.object, ["metadata", "annotations", MARKS.claimedBy], claim)] : []),
        ...disabled.map((node) => ({
          source: `Start-up arguments of ${node.metadata.name}`,
          text: "--disable-helm-controller",
        })),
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
