import { eventEvidence, eventsAbout, statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { equals, named, namingKeys, securityKeys } from "@/lib/diagnose/reasons/keys";
import type { Change, Explanation, Reason } from "@/lib/diagnose/reasons/reason";
import type { PodOwner } from "@/lib/diagnose/reasons/troubled-pod";
import { isAwaited } from "@/lib/diagnose/subjects/workloads";
import { failedWebhookOf, fixProviderStep } from "@/lib/diagnose/webhooks";
import { isPresent } from "@/lib/kube/collections";
import { isMap } from "@/lib/kube/json";
import { conditionOf, flagValues, isTrue, nodeArgsOf } from "@/lib/kube/nodes";
import { refOf } from "@/lib/kube/refs";
import { firstLineOf, listOf, sh } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";

type Cause = Pick<Explanation, "summary" | "steps">;

/** What the restricted level asks of a pod that is otherwise harmless. */
const RESTRICTED: [string, JsonMap][] = [
  ["allowPrivilegeEscalation", { allowPrivilegeEscalation: false }],
  ["unrestricted capabilities", { capabilities: { drop: ["ALL"] } }],
  ["runAsNonRoot", { runAsNonRoot: true }],
  ["seccompProfile", { seccompProfile: { type: "RuntimeDefault" } }],
];

/** Only a Deployment has a condition for this; the other kinds tell of it in Events. */
function refusedCreationOf({ subject, object, pods }: PodOwner): Evidence | undefined {
  if (isTrue(object, "ReplicaFailure"))
    return statusEvidence(object, conditionOf(object, "ReplicaFailure")?.message ?? "");
  const event = eventsAbout(subject.world, object).findLast(({ reason }) =>
    /^(Failed|Successful)Create$/.test(reason ?? ""),
  );
  const isRefused =
    event?.reason === "FailedCreate" && /forbidden|denied|is invalid|failed calling webhook/.test(event.message ?? "");
  return isRefused && !pods.some((pod) => isAwaited(pod, object)) ? eventEvidence(event) : undefined;
}

function byPodSecurity({ subject, object }: PodOwner, message: string): Cause | undefined {
  const [, level, detail = ""] = /violates PodSecurity "(\w+)[^"]*": (.*)/s.exec(message) ?? [];
  if (!level) return undefined;
  const { namespace } = refOf(object);
  const violations = detail.replace(/ \([^)]*\)/g, "").split(", ");
  const settings = violations.map((one) => RESTRICTED.find(([name]) => one.startsWith(name))?.[1]);
  const canComply = settings.every(isPresent) && !/must not include/.test(detail);
  const needed =
    /host namespaces|hostPath|privileged|hostPort|must not include|non-default capabilities|sysctls|"hostPath"/.test(
      detail,
    )
      ? "privileged"
      : "baseline";
  const isCis = subject.world.view
    .list("Node")
    .some((node) => flagValues(nodeArgsOf(node), "profile").some((one) => one.startsWith("cis")));
  const lift = `${canComply ? "Or lower" : "It needs more than that level allows. Lower"} the level for the namespace ${namespace}.`;
  return {
    summary: ` by the Pod Security level ${level}${isCis ? ", which the servers' CIS profile sets" : ""}: ${listOf(violations)}`,
    steps: [
      canComply && {
        text: `Add ${JSON.stringify(Object.assign({}, ...settings))} to each container's securityContext`,
        field: "securityContext",
        keys: securityKeys("").map(({ key }) => ({ key })),
        to: (current) => Object.assign({}, isMap(current) ? current : {}, ...settings) as JsonMap,
      },
      {
        text: lift,
        command: sh`kubectl label namespace ${namespace} ${`pod-security.kubernetes.io/enforce=${needed}`} --overwrite`,
      },
    ],
  };
}

function byQuota({ object }: PodOwner, message: string): Cause | undefined {
  const [, quota] = /(?:exceeded|failed) quota: ([\w.-]+)/.exec(message) ?? [];
  if (!quota) return undefined;
  const [, asked, bound = "requests", resource = "", used, limit] =
    /requested: ((?:(requests|limits)\.)?([\w./-]+)=[^,]+).*used: \S*?=([^, ]+).*limited: \S*?=([^, ]+)/.exec(
      message,
    ) ?? [];
  const field = asked ? `resources.${bound}.${resource}` : "resources";
  const change: Change = {
    text: asked ? "Ask for less" : "The quota wants requests and limits on every container. Give them",
    field,
    keys: [{ key: named(field) }, { key: named("resources") }],
  };
  return {
    summary: ` by the ResourceQuota ${quota}${asked ? `: a pod asks for ${asked}, and ${used} of ${limit} is in use` : ""}`,
    steps: [
      resource !== "pods" && change,
      asked !== undefined && {
        text: "Or raise the quota.",
        command: sh`kubectl edit resourcequota ${quota} -n ${refOf(object).namespace}`,
      },
    ],
  };
}

function byOthers({ object }: PodOwner, message: string): Cause {
  const [, kind, name] =
    /(serviceaccount|RuntimeClass) "([\w.-]+)" not found/i.exec(message) ??
    /no (PriorityClass) with name ([\w.-]+) was found/.exec(message) ??
    [];
  if (kind && name) {
    const isAccount = kind === "serviceaccount";
    const field = isAccount ? "serviceAccountName" : `${kind.charAt(0).toLowerCase()}${kind.slice(1)}Name`;
    const create: Change = {
      text: "Let the chart create it",
      field,
      needsKey: true,
      keys: [{ key: named("serviceAccount.create"), holds: equals(false) }],
      to: () => true,
    };
    return {
      summary: `, because the ${isAccount ? "ServiceAccount" : kind} ${name} does not exist`,
      steps: [
        isAccount && create,
        {
          text: `Create ${name}${isAccount ? ` in ${refOf(object).namespace}` : ""}, or name one that exists`,
          field,
          keys: namingKeys(name, /[^.]*(name|class|account)$/i),
        },
      ],
    };
  }
  const webhook = /webhook "([^"]+)" denied/.exec(message)?.[1];
  return {
    summary: `${webhook ? ` by the webhook ${webhook}` : ""}: ${firstLineOf(message.replace(/^.*?(is forbidden|is invalid|denied the request):\s*/s, ""))}`,
    steps: [{ text: "Change the pod as that message asks, or exempt it from the rule.", tool: "editor" }],
  };
}

export const podsRefused: Reason = {
  name: "pods-refused",
  group: "scheduling",
  title: "The API server refuses the pods",
  meaning:
    "The workload or Job exists, but Pod Security, a quota, a webhook or a missing object keeps it from creating a pod.",
  remedy: "Give the pod what the message asks for, or lift the rule for its namespace.",
  owner(owner) {
    const { subject, object } = owner;
    const evidence = refusedCreationOf(owner);
    if (!evidence) return undefined;
    const webhook = failedWebhookOf(subject, evidence.text, object.metadata.resourceVersion);
    if (webhook) {
      const { title, blocker } = webhook;
      const text = "Bring the webhook's pods back. If its software is gone, delete its configuration.";
      return {
        summary: `its pods are refused, because the ${title} cannot be called`,
        evidence: [evidence],
        blockedBy: blocker,
        steps: [blocker ? fixProviderStep(blocker) : { text }],
      };
    }
    const { summary, steps } =
      byPodSecurity(owner, evidence.text) ?? byQuota(owner, evidence.text) ?? byOthers(owner, evidence.text);
    return { summary: `its pods are refused${summary}`, evidence: [evidence], steps };
  },
};
