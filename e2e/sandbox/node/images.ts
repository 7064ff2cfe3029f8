export interface PullFailure {
  reason: "InvalidImageName" | "ErrImagePull";
  message: string;
}

interface Image {
  host: string;
  repository: string;
  tag: string;
  /** The name with its registry and tag filled in. */
  reference: string;
}

const PART = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const HOST = "(?:[\\w-]+(?:\\.[\\w-]+)+|localhost)(?::\\d+)?|[\\w-]+:\\d+";
const NAME = new RegExp(`^(?:(${HOST})/)?(${PART}(?:/${PART})*)(?::(\\w[\\w.-]{0,127}))?(?:@sha256:[0-9a-f]{64})?$`);

export function parseImage(name: string): Image | undefined {
  const [, host = "docker.io", path, tag = "latest"] = NAME.exec(name) ?? [];
  if (!path) return undefined;
  const repository = host === "docker.io" && !path.includes("/") ? `library/${path}` : path;
  return { host, repository, tag, reference: `${host}/${repository}:${tag}` };
}

/** Decides from the name alone whether a pull fails, and says so in containerd's words. */
export function pullFailure(name: string, airGapped: boolean): PullFailure | undefined {
  const image = parseImage(name);
  if (!image) {
    const [path = ""] = name.split(":");
    const repository = path.includes("/") ? path : `library/${path}`;
    const detail = path === path.toLowerCase() ? "" : `: repository name (${repository}) must be lowercase`;
    const cause = `couldn't parse image name "${name}": invalid reference format${detail}`;
    return { reason: "InvalidImageName", message: `Failed to apply default image tag "${name}": ${cause}` };
  }
  const { reference, tag } = image;
  const failure = (cause: string, prefix = ""): PullFailure => ({
    reason: "ErrImagePull",
    message: `${prefix}failed to pull and unpack image "${reference}": failed to resolve reference "${reference}": ${cause}`,
  });
  const cause = registryFault(image, airGapped);
  if (cause) return failure(cause);
  return tag === "missing" ? failure(`${reference}: not found`, "rpc error: code = NotFound desc = ") : undefined;
}

function registryFault({ host, repository, tag }: Image, airGapped: boolean): string | undefined {
  const endpoint = host === "docker.io" ? "registry-1.docker.io" : host;
  const request = `failed to do request: Head "https://${endpoint}/v2/${repository}/manifests/${tag}"`;
  if (host.startsWith("unreachable.") || (airGapped && host === "docker.io")) {
    return `${request}: dial tcp: lookup ${endpoint.split(":")[0]} on 127.0.0.53:53: no such host`;
  }
  if (host.startsWith("untrusted.")) return `${request}: x509: certificate signed by unknown authority`;
  if (host.startsWith("plain-http.")) return `${request}: http: server gave HTTP response to HTTPS client`;
  if (host.startsWith("locked.")) {
    return `pulling from host ${host} failed with status code [manifests ${tag}]: 401 Unauthorized`;
  }
  return undefined;
}

/** Whether a job image is at least v0.`minor`.`patch`. A tag that is no version counts as the newest. */
export function isAtLeast(name: string, minor: number, patch = 0): boolean {
  const [, foundMinor, foundPatch] = /^v0\.(\d+)\.(\d+)/.exec(parseImage(name)?.tag ?? "") ?? [];
  return foundMinor === undefined || (Number(foundMinor) - minor || Number(foundPatch) - patch) >= 0;
}
