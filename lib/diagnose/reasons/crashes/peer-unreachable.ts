import { crashOf, outputOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { PEER_SIGNATURES, withoutKubeProxy } from "@/lib/diagnose/signatures/peers";
import { recogniseIn } from "./recognise-in";

export const peerUnreachable: Reason = {
  name: "peer-unreachable",
  group: "crashes",
  title: "A container cannot reach something that it needs",
  meaning:
    "Its last lines say that a name does not resolve, or that a database, the API server or another service does not answer.",
  remedy: "Fix the other end, the name, or the network between them.",
  pod(pod) {
    const known = recogniseIn(pod, PEER_SIGNATURES);
    const crash = known ? undefined : crashOf(pod);
    // With no log to go by, the servers' arguments and an unset value still tell this one.
    const remedy = crash && !outputOf(pod, crash) && pod.object.spec?.hostNetwork ? withoutKubeProxy(pod) : undefined;
    if (!crash || !remedy) return known;
    return {
      ...remedy,
      summary: `${crash.title} keeps crashing: ${remedy.summary}`,
      evidence: [...(remedy.evidence ?? []), crash.evidence],
    };
  },
};
