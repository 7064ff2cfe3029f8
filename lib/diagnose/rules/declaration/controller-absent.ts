import { argumentEvidence, eventsAbout, fieldEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { serverLogCommand, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { controllerErrorOf, serverLogEvidence } from "@/lib/diagnose/servers/log";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isInClosingNamespace } from "@/lib/diagnose/subjects/chart-wait";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import { conditionOf, flagOf, isServer, isTrue } from "@/lib/kube/nodes";
import { firstLineOf } from "@/lib/kube/text";
import { createdAt, eventTime, MINUTE, timeOf } from "@/lib/kube/time";

/** The controller announces a Job before it creates one. Repeated Events come through once in five minutes. */
function isStillTrying({ world, object }: ChartSubject, since: number): boolean {
  const event = eventsAbout(world, object).findLast(({ reason }) => reason === "ApplyJob");
  return event !== undefined && eventTime(event) > since + MINUTE && world.isWithin(10 * MINUTE, eventTime(event));
}

/** Why the API server refuses the Job, or what goes with it, is told only in the log of the server that leads. */
function detectRefusal(chart: ChartSubject): Detection | undefined {
  const { world, object, ref, editedAt } = chart;
  const since = Math.max(
    createdAt(object),
    editedAt,
    timeOf(object.metadata.deletionTimestamp),
    chart.newest?.changedAt ?? 0,
  );
  const logged = controllerErrorOf(world, ref, since);
  if (!logged) return undefined;
  const [, kind, refusal] = /^failed to \w+ .*?Kind=(\w+) for \S* \S+: (.*)/s.exec(logged.error) ?? [];
  const isDenied = /denied|forbidden|is invalid|too large|too long/i.test(refusal ?? "");
  if (!isDenied && !chart.overdueOn("job")) return undefined;
  return {
    summary: `No Job for the current spec: ${kind ? `its ${kind} is refused` : "helm-controller fails"}: ${firstLineOf(refusal ?? logged.error)}`,
    why: "Before Helm runs, helm-controller creates a Job, a ServiceAccount, a ClusterRoleBinding, and a Secret and a ConfigMap for the values and the chart. If one is refused, it says so only in the server's log.",
    evidence: [serverLogEvidence(logged)],
    steps: [
      {
        text: `Lift what the message names, such as a policy, a webhook or a quota for the namespace ${ref.namespace}. The controller tries again by itself.`,
      },
    ],
  };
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
    if (!chart.waitingOn("job") || chart.loop() || isInClosingNamespace(chart)) return;
    const [wait, refusal] = [chart.overdueOn("job"), detectRefusal(chart)];
    if (refusal || !wait) return refusal;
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
