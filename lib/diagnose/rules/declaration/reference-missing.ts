import { eventEvidence, eventsAbout, fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import type { FixOffer } from "@/lib/diagnose/fix";
import { isBeingCreated } from "@/lib/diagnose/pulls";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { toBase64 } from "@/lib/helm/record";
import { type Reference, referencesOf } from "@/lib/helm/references";
import { firstOf, isPresent } from "@/lib/kube/collections";
import { describeRef } from "@/lib/kube/refs";
import { listOf, sh } from "@/lib/kube/text";
import { MINUTE } from "@/lib/kube/time";
import type { DataObject, KubeEvent } from "@/lib/kube/types";

const KEYS: Partial<Record<Reference["field"], string[]>> = {
  authSecret: ["username", "password"],
  repoCAConfigMap: ["ca.crt"],
};

function createCommand({ kind, field, name, namespace }: Reference, keys: string[]): string {
  if (field === "authSecret")
    return sh`kubectl create secret generic ${name} -n ${namespace} --type=kubernetes.io/basic-auth --from-literal=username=USER --from-literal=password=PASSWORD`;
  if (field === "dockerRegistrySecret")
    return sh`kubectl create secret docker-registry ${name} -n ${namespace} --docker-server=HOST --docker-username=USER --docker-password=PASSWORD`;
  const files = keys.map((key) => sh`--from-file=${`${key}=FILE`}`).join(" ");
  return `${kind === "Secret" ? sh`kubectl create secret generic ${name}` : sh`kubectl create configmap ${name}`} ${sh`-n ${namespace}`} ${files}`;
}

function createFix(reference: Reference, keys: string[]): FixOffer {
  const input = (key: string): "text" | "secret" | "multiline" =>
    key === "username" ? "text" : key === "password" ? "secret" : "multiline";
  const encode = reference.kind === "Secret" ? toBase64 : String;
  return {
    id: "create-reference",
    label: `Fill in ${reference.kind} ${reference.name}`,
    questions: keys.map((key) => ({ id: key, label: key, input: input(key) })),
    actions: (answers) => [
      {
        type: "ensure",
        object: reference,
        fields: { data: Object.fromEntries(keys.map((key) => [key, encode(answers[key] ?? "")])) },
      },
    ],
  };
}

/** Undefined if all is there, or if that cannot be told. */
function faultOf(
  chart: ChartSubject,
  reference: Reference,
  mount: KubeEvent | undefined,
): { lacks?: string[] } | undefined {
  const version = `${chart.pod?.metadata.resourceVersion}:${mount?.metadata.resourceVersion}:${chart.world.period(MINUTE / 4)}`;
  const object: DataObject | null | undefined = chart.world.fetch({
    type: "object",
    kind: reference.kind,
    name: reference,
    version,
  });
  if (object === null) return {};
  const message = mount?.message ?? "";
  if (!object && message.includes(`${reference.kind.toLowerCase()} "${reference.name}" not found`)) return {};
  const lacks = reference.keys.filter((key) =>
    object ? !(key in (object.data ?? {})) : message.includes(`non-existent secret key: ${key}`),
  );
  return lacks.length > 0 ? { lacks } : undefined;
}

export const referenceMissing: Rule = {
  code: "reference-missing",
  stage: "declaration",
  severity: "error",
  title: "A Secret or ConfigMap that it names is missing",
  meaning:
    "The install pod mounts each Secret and ConfigMap that the chart names, from the HelmChart's own namespace. It cannot start until they are there.",
  remedy: "Create it, or add the key that it lacks.",
  chart(chart) {
    const { pod } = chart;
    if (!chart.waitingOn("job", "pod", "node") && !(pod && isBeingCreated(pod))) return;
    const mount = pod && eventsAbout(chart.world, pod).findLast(({ reason }) => reason === "FailedMount");
    const references = [chart.object, chart.config]
      .filter(isPresent)
      .flatMap((owner) => referencesOf(owner).map((reference) => ({ owner, reference })));
    return firstOf(references, ({ owner, reference }): Detection | undefined => {
      const fault = reference.isOptional ? undefined : faultOf(chart, reference, mount);
      if (!fault) return undefined;
      const keys = fault.lacks ?? KEYS[reference.field] ?? reference.keys;
      return {
        summary: `${describeRef(reference)} ${fault.lacks ? `lacks the key ${listOf(fault.lacks)}` : "does not exist"}`,
        evidence: [
          fieldEvidence(owner, ["spec", reference.field], `${reference.field} names ${reference.name}`),
          ...(mount ? [eventEvidence(mount)] : []),
        ],
        steps: fault.lacks
          ? []
          : [
              {
                text: "Or create it yourself. The pod starts once it is there.",
                command: createCommand(reference, keys),
              },
            ],
        fixes: [createFix(reference, keys)],
      };
    });
  },
};
