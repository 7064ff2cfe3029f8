import { lookUp } from "@/lib/diagnose/look-up";
import { pullFaultOf, pullSteps } from "@/lib/diagnose/pull-advice";
import { describePull, pullFailureOf } from "@/lib/diagnose/pulls";
import { valueOf } from "@/lib/diagnose/reasons/change";
import { equals, imageKeys } from "@/lib/diagnose/reasons/keys";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { DEFAULTS_LAYER } from "@/lib/helm/layers";
import { containersOf } from "@/lib/kube/fit";
import { parseImage } from "@/lib/kube/image";
import { isPackagedName } from "@/lib/kube/packaged";
import { podReferencesOf } from "@/lib/kube/pod-references";
import { listOf, sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";

function loginSteps(pod: TroubledPod): (Step | Change)[] {
  const secrets = podReferencesOf(pod.object).filter(({ use }) => use === "pull");
  const missing = secrets.find((secret) => lookUp(pod.world, "Secret", secret) === null);
  if (missing) {
    const text = `Its pull secret ${missing.name} does not exist in ${pod.namespace}, so the node pulls with no login. Create it there.`;
    return [
      {
        text,
        command: sh`kubectl create secret docker-registry ${missing.name} -n ${pod.namespace} --from-file=.dockerconfigjson=FILE`,
      },
    ];
  }
  if (secrets.length > 0)
    return [
      {
        text: `The pull secret ${listOf(secrets.map(({ name }) => name))} was not accepted. It must hold a valid login under exactly this registry's host and port.`,
      },
    ];
  return [
    {
      text: "The pod has no pull secret. Give it one",
      field: "imagePullSecrets",
      keys: [{ key: /((global|image)\.)?(image)?pullSecrets$/i }],
      needsKey: true,
    },
  ];
}

export const imageNotPulled: Reason = {
  name: "image-not-pulled",
  group: "start-up",
  title: "The node cannot pull an image",
  meaning:
    "The node pulls images itself, with its own DNS, routes, trust store and registries.yaml. Only one endpoint's error is shown.",
  remedy: "Correct the image, or fix the node's way to the host that the error names.",
  pod(pod) {
    const pull = pullFailureOf(pod.world, pod.object);
    if (!pull) return undefined;
    const { image, cause, detail, isSandbox, evidence, container } = pull;
    const onNode = pullSteps(pod.subject, pull, pod.node());
    const isOfNode = cause !== "not-found" && cause !== "invalid-name" && cause !== "unauthorized";
    const found = {
      summary: `${isSandbox ? "the pause image cannot be pulled: " : ""}${describePull(pull)}`,
      fault: isOfNode || isSandbox ? pullFaultOf(pull) : undefined,
      evidence: [evidence],
    };
    if (isSandbox) return { ...found, steps: onNode };
    if (cause === "unauthorized") return { ...found, steps: [...loginSteps(pod), ...onNode] };
    const policy: Change = {
      text: "If the image is on the node already, stop asking the registry",
      field: "imagePullPolicy",
      container,
      keys: [{ key: /[^.]*pullPolicy$/i, holds: equals("Always") }],
      to: () => "IfNotPresent",
    };
    const asksAlways = containersOf(pod.object).some(
      (one) => one.name === container && one.imagePullPolicy === "Always",
    );
    if (isOfNode) return { ...found, steps: [...onNode, asksAlways && detail !== "disk" && policy] };
    if (detail === "never") return { ...found, steps: onNode };

    // Bitnami took its versioned images off Docker Hub in 2025.
    const isRetired =
      /^(registry-1\.)?docker\.io$/.test(pull.registry) && parseImage(image)?.repository.startsWith("bitnami/");
    const change: Change = isRetired
      ? {
          text: "Bitnami has moved its old images to bitnamilegacy, where they get no updates. Use that for now, with global.security.allowInsecureImages: true if the chart has it",
          field: "image",
          container,
          keys: imageKeys(image, "repository").slice(-1),
          to: (current) => String(current).replace("bitnami/", "bitnamilegacy/"),
        }
      : {
          text: detail === "cpu" ? "Choose an image that is built for this CPU" : "Correct the image",
          field: "image",
          container,
          keys: imageKeys(image, "tag"),
          to: (_, beneath) => beneath || undefined,
        };
    // A name that the user gave is the likelier fault; one that came with the chart exists, so the mirror lacks it.
    const layer = valueOf(pod.owner, change.keys, container)?.layer.name;
    const isUsers =
      layer !== undefined &&
      layer !== DEFAULTS_LAYER &&
      (layer.includes("Config") || !isPackagedName(pod.subject.ref.name));
    return {
      ...found,
      steps: isUsers || isRetired || cause === "invalid-name" ? [change, ...onNode] : [...onNode, change],
    };
  },
};
