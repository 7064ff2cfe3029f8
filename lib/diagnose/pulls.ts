import { parseImage } from "@/lib/kube/image";
import type { Pod } from "@/lib/kube/types";
import { eventEvidence, eventsAbout, statusEvidence } from "./evidence";
import type { Evidence } from "./finding";
import type { World } from "./world";

export type PullCause =
  "invalid-name" | "untrusted" | "plain-http" | "unreachable" | "unauthorized" | "not-found" | "other";

export type PullDetail = "rate-limit" | "disk" | "cpu" | "never" | "dns" | "expired" | "wrong-name" | "damaged";

export interface PullFailure {
  image: string;
  registry: string;
  cause: PullCause;
  /** Narrows the cause. */
  detail?: PullDetail;
  /** The host that the error is about: a mirror, a login server or a proxy, and else the registry. */
  host: string;
  /** What that host is to the registry, if it is another. */
  via?: "mirror" | "proxy" | "host";
  container?: string;
  /** It is the pause image, which every pod on the node needs. */
  isSandbox: boolean;
  evidence: Evidence;
}

/** In this order: a login can fail because its server cannot be reached, and a denial may also say "not found". */
const CAUSES: [PullCause, RegExp][] = [
  ["other", /\b429\b|too ?many ?requests|no space left on device|\b500 Internal/i],
  ["invalid-name", /invalid reference format|couldn't parse image/i],
  ["untrusted", /x509:|failed to verify certificate|tls: (bad certificate|certificate required|unknown certificate)/i],
  ["plain-http", /server gave HTTP response to HTTPS client|first record does not look like a TLS handshake/i],
  [
    "unreachable",
    /failed to do request|RegistryUnavailable|registry is unavailable|dial (tcp|udp)|proxyconnect|: Forbidden$|Proxy Authentication Required|i\/o timeout|no such host|connection (refused|reset)|network is unreachable|no route to host|deadline ?exceeded|handshake timeout|Client\.Timeout|: EOF\b|\b(502 Bad Gateway|503 Service Unavailable|504 Gateway)/i,
  ],
  [
    "unauthorized",
    /\b40[13]\b|unauthorized|forbidden|access denied|denied:|no basic auth credentials|authentication required|insufficient_scope/i,
  ],
  ["not-found", /not ?found|manifest unknown|name unknown|\b404\b|no match for platform|not present with pull policy/i],
];

const DETAILS: [PullDetail, RegExp][] = [
  ["rate-limit", /\b429 |too ?many ?requests/i],
  ["disk", /no space left on device/],
  ["cpu", /no match for platform/],
  ["never", /not present with pull policy/],
  ["dns", /dial tcp: lookup /],
  ["expired", /x509: certificate has expired or is not yet valid/],
  ["wrong-name", /x509: (certificate is valid for|cannot validate certificate for|certificate relies on)/],
  [
    "damaged",
    /content digest \S+ not found|unexpected media type text\/html|failed size validation|unexpected commit digest/,
  ],
];
/** Docker Hub's own hosts, which are no mirror of it. */
const DOCKER_HUB = /^(registry-1|index)\.docker\.io$/;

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

function describeHost({ host, via, registry }: PullFailure): string {
  if (via === "host") return `${host}, to which the registry ${registry} sends it`;
  return via ? `the ${via} ${host}${via === "mirror" ? ` of ${registry}` : ""}` : `the registry ${registry}`;
}

export function describePull(pull: PullFailure): string {
  const { cause, detail, image } = pull;
  const host = describeHost(pull);
  const details: Partial<Record<PullDetail, string>> = {
    "rate-limit": `the node has hit the rate limit of ${host}`,
    disk: `the node's disk has no room for ${image}`,
    cpu: `the registry has no image ${image} for the node's CPU`,
    never: `the node has no image ${image}, and the pull policy is Never`,
  };
  const descriptions: Record<PullCause, string> = {
    "invalid-name": `"${image}" is not an image name`,
    untrusted: `the node does not trust the certificate of ${host}`,
    "plain-http": `${host} speaks HTTP, and the node expects HTTPS`,
    unreachable: `the node cannot reach ${host}`,
    unauthorized: `${host} wants a login`,
    "not-found": `${pull.via === "mirror" ? host : "the registry"} has no image ${image}`,
    other: `the node cannot pull ${image}`,
  };
  return (detail && details[detail]) ?? descriptions[cause];
}

/** The last URL in the error is the one that was being called. `?ns=` on it marks a mirror. */
function hostIn(text: string, registry: string): Pick<PullFailure, "host" | "via"> {
  const proxy = /proxyconnect tcp: (?:dial tcp:? (?:lookup )?([\w.:[\]-]+?):? )?/.exec(text);
  if (proxy) return { host: proxy[1] ?? "of the node", via: "proxy" };
  const calls = [
    ...text.replace(/ - Server message:.*/s, "").matchAll(/https?:\/\/(?:[^\s/@"]+@)?([\w.:[\]-]+)(\/[^\s"]*)/g),
  ];
  const [, host = /pulling from host (\S+) failed/.exec(text)?.[1] ?? registry, path = "/v2/"] = calls.at(-1) ?? [];
  const bare = (name: string): string => name.replace(/:443$/, "");
  if (bare(host) === bare(registry) || (registry === "docker.io" && DOCKER_HUB.test(host))) return { host: registry };
  return { host, via: /[?&]ns=/.test(path) || /^\/v2\/(?!.*(token|auth))/.test(path) ? "mirror" : "host" };
}

function failureOf(image: string, evidence: Evidence, isSandbox: boolean): PullFailure {
  const name = parseImage(image);
  const registry = name?.registry ?? "";
  return {
    image,
    registry,
    cause: name ? pullCauseOf(evidence.text) : "invalid-name",
    detail: DETAILS.find(([, pattern]) => pattern.test(evidence.text))?.[0],
    ...hostIn(evidence.text, registry),
    isSandbox,
    evidence,
  };
}

/** The pull that an Event tells of. */
export function pullFailureIn(event: Evidence): PullFailure | undefined {
  const image = /(?:sandbox image|failed to pull image) \\?"([^"\\]+)/i.exec(event.text)?.[1];
  return image ? failureOf(image, event, /sandbox/.test(event.text)) : undefined;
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
    const isBare = pullCauseOf(message) === "other" && !DETAILS.some(([, pattern]) => pattern.test(message));
    const event =
      isBare && eventsAbout(world, pod).findLast((one) => one.message?.includes(`Failed to pull image "${image}"`));
    return {
      ...failureOf(image, event ? eventEvidence(event) : statusEvidence(pod, message), false),
      container: failing.name,
    };
  }
  const event = sandboxFailureOf(world, pod);
  return event && pullFailureIn(event);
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
