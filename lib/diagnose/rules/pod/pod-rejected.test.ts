import {
  type Scene,
  chart,
  created,
  event,
  failing,
  GUARD_SERVICE,
  GUARD_SILENT,
  installed,
  JOB,
  jobOf,
  named,
  testRule,
} from "@/fixtures";
import { podRejected } from "./pod-rejected";

const refused = (reason: string, minutes = 25): Scene => [
  chart(),
  jobOf(chart(), created(minutes)),
  event(JOB, "FailedCreate", `Error creating: ${reason}`, 0.2),
];

testRule(podRejected, {
  fires: {
    "a full quota, at once": [
      refused('pods "x" is forbidden: exceeded quota: team, requested: pods=1', 0.3),
      "the ResourceQuota team",
    ],
    "a quota of no pods": [
      refused("exceeded quota: team, requested: pods=1, used: pods=0, limited: pods=0"),
      "team",
      { mentions: "The quota allows no pods at all. Raise the quota." },
    ],
    "a quota below the controller's limits": [
      refused("exceeded quota: team, requested: limits.cpu=32, used: limits.cpu=1, limited: limits.cpu=8"),
      "team",
      { mentions: "allows 8 of limits.cpu, with 1 in use, and the install pod needs 32" },
    ],
    "a quota that wants requests": [
      refused('pods "x" is forbidden: failed quota: team: must specify limits.cpu'),
      "team",
      { mentions: "LimitRange" },
    ],
    "a priority class without quota": [
      refused("insufficient quota to match these scopes: [{PriorityClass In [system-cluster-critical]}]"),
      "a ResourceQuota",
    ],
    "Pod Security": [
      refused('pods "x" is forbidden: violates PodSecurity "restricted:latest": host namespaces'),
      "Pod Security",
      { mentions: "uninstalls its release" },
    ],
    "a webhook's no": [
      refused('admission webhook "check.guard.test" denied the request: no'),
      "the webhook check.guard.test",
    ],
    "a webhook whose provider is stuck": [
      [refused(GUARD_SILENT), GUARD_SERVICE, failing("boom", named("guard"))],
      "cannot be called",
      { blockedBy: "guard" },
    ],
  },
  silent: {
    "a service account that is on its way": [refused('serviceaccount "helm-web" not found', 0.3), "working"],
    "a refusal before the pod was made": [[refused("exceeded quota: team"), installed()], "healthy"],
  },
});
