import { fieldEvidence } from "@/lib/diagnose/evidence";
import { patchSpec, simpleFix } from "@/lib/diagnose/offers";
import { networkWaitOf, nodesWaitFor, PREREQUISITE_NAMES } from "@/lib/diagnose/placement";
import type { Rule } from "@/lib/diagnose/rule";
import { installPodPlacement } from "@/lib/kube/scheduling";

/** A CNI that ships its CRDs as a chart of their own cannot install without that chart. */
const CNI_CRD = /\.(operator\.tigera\.io|crd\.projectcalico\.org|cilium\.io)$/;

export const bootstrapMissing: Rule = {
  code: "bootstrap-missing",
  stage: "pod",
  severity: "error",
  title: "The chart that provides the network lacks bootstrap",
  meaning:
    "A node takes ordinary pods only once it has a network, and the pod that installs this chart is an ordinary pod. So each waits for the other. With bootstrap: true the pod runs on a server's own network and need not wait.",
  remedy: "Set bootstrap: true on this chart. The charts that wait for it need no change.",
  chart(chart) {
    if (chart.spec.bootstrap || chart.isDeleting || !chart.waitingOn("job", "pod", "node", "start")) return;
    const roles = [
      ...chart.roles(),
      ...(chart.object.facts?.archive?.contents?.crds.some((crd) => CNI_CRD.test(crd)) ? ["cni"] : []),
    ];
    if (!roles.includes("cni") && !roles.includes("cloud")) return;
    const wait = chart.pod
      ? networkWaitOf(chart.world, chart.pod)
      : nodesWaitFor(chart.world, installPodPlacement(false));
    const need = wait?.needs.find((one) => roles.includes(one));
    if (!wait || !need) return;
    return {
      summary: `This chart installs the ${PREREQUISITE_NAMES[need]}, but lacks bootstrap: true, so its own pod waits for it`,
      evidence: [
        fieldEvidence(
          chart.object,
          ["spec", "bootstrap"],
          chart.spec.bootstrap === false ? "bootstrap: false" : "bootstrap is not set",
        ),
        ...wait.evidence,
      ],
      fixes: [simpleFix("bootstrap", "Set bootstrap: true", patchSpec(chart, { bootstrap: true }))],
    };
  },
};
