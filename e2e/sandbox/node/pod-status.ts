import { sha256, timestamp } from "../support/objects";
import { LOOPBACK } from "../support/ports";
import type { Condition, ContainerState, JsonObject, Pod, Termination } from "../types";
import { parseImage } from "./images";

export interface Progress {
  phase: "Pending" | "Running" | "Succeeded" | "Failed";
  state: ContainerState;
  restartCount?: number;
  last?: Termination;
  /** The one container that `state` is about, while the others are still being created. */
  only?: string;
}

export const CREATING: ContainerState = { waiting: { reason: "ContainerCreating" } };

/** Gives a function that turns each step in a pod's life into its status, keeping the times of past transitions. */
export function createStatusBuilder(pod: Pod, podIP: string): (progress: Progress) => JsonObject {
  const startTime = timestamp();
  const conditions = new Map<string, Condition>(pod.status?.conditions?.map((each) => [each.type, each]));
  const setCondition = (type: string, holds: boolean, detail?: Partial<Condition>): void => {
    const status = holds ? "True" : "False";
    const earlier = conditions.get(type);
    const lastTransitionTime = earlier?.status === status ? earlier.lastTransitionTime : timestamp();
    conditions.set(type, { type, status, lastTransitionTime, ...(!holds && detail) });
  };

  return ({ phase, state, restartCount = 0, last, only }) => {
    const ready = Boolean(state.running);
    const names = pod.spec.containers.map(({ name }) => name).join(" ");
    const unready =
      phase === "Succeeded" || phase === "Failed"
        ? { reason: phase === "Succeeded" ? "PodCompleted" : "PodFailed" }
        : { reason: "ContainersNotReady", message: `containers with unready status: [${names}]` };
    setCondition("PodScheduled", true);
    setCondition("Initialized", true);
    setCondition("Ready", ready, unready);
    setCondition("ContainersReady", ready, unready);

    const containerStatuses = pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: "",
      ready,
      started: ready,
      restartCount,
      state: only && only !== name ? CREATING : state,
      lastState: { terminated: last },
      ...(phase !== "Pending" && {
        image: parseImage(image)?.reference ?? image,
        imageID: `sha256:${sha256(image)}`,
        containerID: `containerd://${sha256(`${pod.metadata.uid}/${name}/${restartCount}`)}`,
      }),
    }));
    const ip = pod.spec.hostNetwork ? LOOPBACK : podIP;
    const addresses = { hostIP: LOOPBACK, hostIPs: [{ ip: LOOPBACK }], podIP: ip, podIPs: [{ ip }] };
    return { phase, startTime, conditions: [...conditions.values()], containerStatuses, ...addresses };
  };
}
