import { crashLoop } from "./crashes/crash-loop";
import { killedByProbe } from "./crashes/killed-by-probe";
import { knownError } from "./crashes/known-error";
import { neverReady } from "./crashes/never-ready";
import { outOfMemory } from "./crashes/out-of-memory";
import { peerUnreachable } from "./crashes/peer-unreachable";
import { rolloutStalled } from "./crashes/rollout-stalled";
import { stalePod } from "./crashes/stale-pod";
import { hostPortTaken } from "./scheduling/host-port-taken";
import { insufficientResources } from "./scheduling/insufficient-resources";
import { nodeCordoned } from "./scheduling/node-cordoned";
import { nodeDown } from "./scheduling/node-down";
import { nodePressure } from "./scheduling/node-pressure";
import { nodeSelectorUnmatched } from "./scheduling/node-selector-unmatched";
import { notScheduled } from "./scheduling/not-scheduled";
import { oldPodInTheWay } from "./scheduling/old-pod-in-the-way";
import { podAffinityUnmet } from "./scheduling/pod-affinity-unmet";
import { podEvicted } from "./scheduling/pod-evicted";
import { podsRefused } from "./scheduling/pods-refused";
import { taintNotTolerated } from "./scheduling/taint-not-tolerated";
import { tooFewNodes } from "./scheduling/too-few-nodes";
import { apiUnavailable } from "./services/api-unavailable";
import { configKeyMissing } from "./start-up/config-key-missing";
import { configMissing } from "./start-up/config-missing";
import { containerNotStarted } from "./start-up/container-not-started";
import { imageNotPulled } from "./start-up/image-not-pulled";
import { networkSetupFailed } from "./start-up/network-setup-failed";
import { notRestarted } from "./start-up/not-restarted";
import { sandboxFailed } from "./start-up/sandbox-failed";
import { claimMissing } from "./volumes/claim-missing";
import { claimUnbound } from "./volumes/claim-unbound";
import { mountFailed } from "./volumes/mount-failed";
import { storageClassMissing } from "./volumes/storage-class-missing";
import { volumeInUse } from "./volumes/volume-in-use";
import { volumeOnOtherNode } from "./volumes/volume-on-other-node";
import type { Reason } from "./reason";

/** In the order in which they are tried, over all pods of a subject. What cannot follow from another pod's trouble is first. */
export const REASONS: readonly Reason[] = [
  nodeDown,
  stalePod,
  imageNotPulled,
  configKeyMissing,
  containerNotStarted,
  outOfMemory,
  knownError,
  podsRefused,
  podEvicted,
  claimMissing,
  storageClassMissing,
  claimUnbound,
  oldPodInTheWay,
  volumeOnOtherNode,
  nodeSelectorUnmatched,
  nodePressure,
  nodeCordoned,
  taintNotTolerated,
  hostPortTaken,
  podAffinityUnmet,
  insufficientResources,
  volumeInUse,
  // These often only follow from one of the above, in another pod.
  peerUnreachable,
  killedByProbe,
  crashLoop,
  configMissing,
  mountFailed,
  networkSetupFailed,
  sandboxFailed,
  tooFewNodes,
  notScheduled,
  notRestarted,
  neverReady,
  rolloutStalled,
  apiUnavailable,
];
