import { lookUp } from "@/lib/diagnose/look-up";
import { equals } from "@/lib/diagnose/reasons/keys";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { unique } from "@/lib/kube/collections";
import { nearest } from "@/lib/kube/nearest";
import { podReferencesOf } from "@/lib/kube/pod-references";
import { listOf, sh } from "@/lib/kube/text";
import { configErrorOf } from "./config";

export const configKeyMissing: Reason = {
  name: "config-key-missing",
  group: "start-up",
  title: "A Secret or ConfigMap lacks a key that the pod reads",
  meaning: "The object exists, but the chart expects other key names in it. Charts rename these between versions.",
  remedy: "Add the key, or tell the chart the name that it has.",
  pod(pod) {
    const error = configErrorOf(pod);
    if (!error?.key) return undefined;
    const { kind, name, key, evidence } = error;
    const object = lookUp(pod.world, kind, { namespace: pod.namespace, name });
    const has = Object.keys(object?.data ?? {});
    const asked = podReferencesOf(pod.object).flatMap((one) =>
      one.kind === kind && one.name === name && !one.isOptional ? one.keys : [],
    );
    const lacking = unique([key, ...(object ? asked.filter((one) => !has.includes(one)) : [])]);
    const spare = has.filter((one) => !asked.includes(one));
    const meant = nearest(key, spare) ?? (spare.length === 1 && lacking.length === 1 ? spare[0] : undefined);
    const patch = JSON.stringify({
      [kind === "Secret" ? "stringData" : "data"]: Object.fromEntries(lacking.map((one) => [one, "VALUE"])),
    });
    return {
      summary: `the ${kind} ${name} has no key ${listOf(lacking)}${object ? `; it has ${listOf(has, 8) || "none"}` : ""}`,
      evidence: [evidence],
      steps: [
        {
          text: "Tell the chart which key to read",
          field: key,
          keys: [{ key: /[^.]*key$/i, holds: equals(key) }],
          to: () => meant,
          needsKey: true,
        },
        {
          text: `Add ${listOf(lacking)} to the ${kind}${meant ? `, probably with the value of ${meant}` : ""}. The pod then starts by itself.`,
          command: sh`kubectl patch ${kind.toLowerCase()} ${name} -n ${pod.namespace} -p ${patch}`,
        },
      ],
    };
  },
};
