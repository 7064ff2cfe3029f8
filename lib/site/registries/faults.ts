import type { ImageName } from "@/lib/kube/image";
import type { Path } from "@/lib/kube/json";
import { placeholdersIn } from "@/lib/manifest/placeholder-forms";
import { placeholderProblem } from "@/lib/manifest/placeholders";
import type { AtPath, Problem } from "@/lib/manifest/problem";
import { DOCKER_HUB, DOCKER_HUB_HOST, isHost, parseEndpoint } from "./endpoint";
import type { Registries } from "./model";

/** What the checks of `mirrors` and of `configs` share. */

export interface Site {
  registries: Registries;
  /** Those that the cluster needs. Empty where there is no cluster to ask. */
  images: ImageName[];
  /** The registries from which a pull fails. */
  failing: string[];
  /** The hosts that answered HTTPS with plain HTTP. */
  plainHosts: string[];
}

export function error(
  path: Path,
  message: string,
  suggestion?: string,
  part: Problem<AtPath>["part"] = "key",
): Problem<AtPath> {
  return { path, part, code: "field-invalid", message, suggestion };
}

export function warning(...args: Parameters<typeof error>): Problem<AtPath> {
  return { ...error(...args), severity: "warning" };
}

export function note(...args: Parameters<typeof error>): Problem<AtPath> {
  return { ...error(...args), severity: "info" };
}

/** For an address or a path, in which a dollar can only be meant for a shell. */
export function placeholderFault(
  path: Path,
  text: string,
  part: Problem<AtPath>["part"] = "value",
): Problem<AtPath> | undefined {
  const placeholder = placeholdersIn(text)[0]?.text ?? /\$[a-z]\w*/i.exec(text)?.[0];
  const advice = "The node expands no variables in this file. Render it before it goes to the node.";
  return placeholder === undefined ? undefined : { path, part, ...placeholderProblem(placeholder, advice) };
}

export function keyFault(section: string, key: string): Problem<AtPath> | undefined {
  if (key === "*" || isHost(key)) return undefined;
  const path = [section, key];
  if (key.includes("*"))
    return error(path, 'Only a lone "*" is a wildcard, so this matches nothing.', "List each host.");
  const { host } = parseEndpoint(key) ?? {};
  const isHubMirror = section === "mirrors" && host === DOCKER_HUB_HOST;
  const suggestion = host
    ? `Write "${isHubMirror ? DOCKER_HUB : host}".`
    : "Write only the host, and its port if it has one.";
  return (
    placeholderFault(path, key, "key") ??
    error(path, "This key is not a host and port, so it matches nothing. It takes no scheme or path.", suggestion)
  );
}

export function plainHttpFault(path: Path, host: string, suggestion: string): Problem<AtPath> {
  return error(
    path,
    `The node will speak HTTPS to ${host}, which a failing pull shows to speak plain HTTP.`,
    suggestion,
  );
}
