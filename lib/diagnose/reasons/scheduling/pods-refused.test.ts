import { condition, event, POD, testReason, troubled, workload } from "@/fixtures";
import { podsRefused } from "./pods-refused";

const values = { securityContext: { runAsUser: 1 }, resources: {}, priorityClassName: "high" };
const refused = (message: string) =>
  troubled(POD.done(), {
    values,
    owner: condition("ReplicaFailure", "True", { message: `pods "web-x" is forbidden: ${message}` }),
  });

testReason(podsRefused, {
  fires: {
    "a missing seccomp profile": [
      refused(
        'violates PodSecurity "restricted:latest": seccompProfile (pod or container "web" must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")',
      ),
      "level restricted: seccompProfile",
      {
        sets: ["securityContext", '{"runAsUser":1,"seccompProfile":{"type":"RuntimeDefault"}}'],
        mentions: "enforce=baseline",
      },
    ],
    "a pod that needs the host": [
      refused(
        'violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true), hostPath volumes (volume "proc")',
      ),
      "host namespaces and hostPath volumes",
      { mentions: "enforce=privileged" },
    ],
    "a quota": [
      refused("exceeded quota: compute, requested: limits.cpu=2, used: limits.cpu=7, limited: limits.cpu=8"),
      "asks for limits.cpu=2, and 7 of 8 is in use",
      { sets: ["resources"] },
    ],
    "a missing class": [
      refused("no PriorityClass with name high was found"),
      "the PriorityClass high does not exist",
      { sets: ["priorityClassName"] },
    ],
  },
  silent: {
    "a refusal that is over": [
      [
        troubled(POD.running(1)),
        event(workload("Deployment", "web", false), "FailedCreate", "is forbidden: exceeded quota: a"),
      ],
      "working",
    ],
  },
});
