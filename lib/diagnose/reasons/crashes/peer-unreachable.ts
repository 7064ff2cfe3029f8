import type { Reason } from "@/lib/diagnose/reasons/reason";
import { PEER_SIGNATURES } from "@/lib/diagnose/signatures/peers";
import { recogniseIn } from "./recognise-in";

export const peerUnreachable: Reason = {
  name: "peer-unreachable",
  group: "crashes",
  title: "A container cannot reach something that it needs",
  meaning:
    "Its last lines say that a name does not resolve, or that a database, the API server or another service does not answer.",
  remedy: "Fix the other end, the name, or the network between them.",
  pod: (pod) => recogniseIn(pod, PEER_SIGNATURES),
};
