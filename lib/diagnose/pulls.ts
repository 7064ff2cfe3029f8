import { parseImage } from "@/lib/kube/image";
import type { Pod } from "@/lib/kube/types";
import { eventEvidence, eventsAbout, statusEvidence } from "./evidence";
import type { Evidence } from "./finding";
import type { World } from "./world";

export type PullCause =
  "invalid-name" | "untrusted" | "plain-http" | "unreachable" | "unauthorized" | "not-found" | "other";

export interface PullFailure {
  image: string;
  registry: string;
  cause: PullCause;
  /** It is the pause image, which every pod on the node needs. */
  isSandbox: boolean;
  evidence: Evidence;
}

/** In this order: a login can fail because its server cannot be reached, and a denial may also say "not found". */
const CAUSES: [PullCause, RegExp][] = [
  ["invalid-name", /invalid reference format|couldn't parse image/i],
  ["untrusted", /x509:|failed to verify certificate|tls: (bad certificate|certificate required|unknown certificate)/i],
  ["plain-http", /server gave HTTP response to HTTPS client|first record does not look like a TLS handshake/i],
  [
    "unreachable",
    /failed to do request|RegistryUnavailable|registry is unavailable|dial (tcp|udp)|proxyconnect|i\/o timeout|no such host|connection (refused|reset)|network is unreachable|no route to host|deadline ?exceeded|handshake timeout|Client\.Timeout|: EOF\b|\b(502 Bad Gateway|503 Service Unavailable|504 Gateway)/i,
  ],
  [
    "unauthorized",
    /\b40[13]\b|unauthorized|forbidden|access denied|denied:|no basic auth credentials|failed to authorize|authentication required|insufficient_scope/i,
  ],
  ["not-found", /not ?found|manifest unknown|name unknown|\b404\b|no match for platform|not present with pull policy/i],
];

const PULL_REASONS =
  /^(ErrImagePull|ImagePullBackOff|InvalidImageName|ErrImageNeverPull|RegistryUnavailable|ImageInspectError)$/;

function pullCauseOf(message: string): PullCause {
  // Image names and URLs can hold any word.
  const printed = message
    .replace(/\\?"[^"]*"/g, '""')
    .replace(/https?:\/\/\S+|from host \S+|\[manifests [^\]]*\]/g, "")
    .replace(/\S+\/\S+:\S+: not found/, "not found");
  return CAUSES.find(([, pattern]) => pattern.test(printed))?.[0] ?? "other";
}

export function describePull({ cause, image, registry }: PullFailure): string {
  const descriptions: Record<PullCause, string> = {
    "invalid-name": `"${image}" is not an image name`,
    untrusted: `the node does not trust the certificate of the registry ${registry}`,
    "plain-http": `the registry ${registry} speaks HTTP, and the node expects HTTPS`,
    unreachable: `the node cannot reach the registry ${registry}`,
    unauthorized: `the registry ${registry} wants a login`,
    "not-found": `the registry has no image ${image}`,
    other: `the node cannot pull ${image}`,
  };
  return descriptions[cause];
}

function failureOf(image: string, evidence: Evidence, isSandbox: boolean): PullFailure {
  const name = parseImage(image);
  return {
    image,
    registry: name?.registry ?? "",
    cause: name ? pullCauseOf(evidence.text) : "invalid-name",
    isSandbox,
    evidence,
  };
}

/** The pull that this pod is failing on now. */
export function pullFailureOf(world: Pick<World, "view">, pod: Pod): PullFailure | undefined {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const failing = statuses.find(({ state }) => PULL_REASONS.test(state?.waiting?.reason ?? ""));
  if (failing) {
    const containers = [...(pod.spec?.initContainers ?? []), ...(pod.spec?.containers ?? [])];
    const image = containers.find(({ name }) => name === failing.name)?.image ?? "";
    const { reason, message = reason ?? "" } = failing.state?.waiting ?? {};
    // While backing off, older kubelets leave the cause in an Event only.
    const event =
      pullCauseOf(message) === "other" &&
      eventsAbout(world, pod).findLast((one) => one.message?.includes(`Failed to pull image "${image}"`));
    return failureOf(image, event ? eventEvidence(event) : statusEvidence(pod, message), false);
  }
  const event = sandboxFailureOf(world, pod);
  const image = /(?:sandbox image|failed to pull image) \\?"([^"\\]+)/i.exec(event?.text ?? "")?.[1];
  return event && image ? failureOf(image, event, true) : undefined;
}

export function isBeingCreated(pod: Pod): boolean {
  const statuses = pod.status?.containerStatuses ?? [];
  const waits = statuses.every(({ state }) =>
    /^(ContainerCreating|PodInitializing)$/.test(state?.waiting?.reason ?? ""),
  );
  return Boolean(pod.spec?.nodeName) && pod.status?.phase === "Pending" && waits;
}

/** Why the node cannot set up this pod's sandbox, unless it has since got further. */
export function sandboxFailureOf(world: Pick<World, "view">, pod: Pod): Evidence | undefined {
  if (!isBeingCreated(pod)) return undefined;
  const event = eventsAbout(world, pod).findLast(({ reason }) =>
    /^(FailedCreatePodSandBox|NetworkNotReady|Pulling|Pulled)$/.test(reason ?? ""),
  );
  return event?.type === "Warning" ? eventEvidence(event) : undefined;
}
