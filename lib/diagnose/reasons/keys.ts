import type { KeyQuery } from "@/lib/helm/find-value";
import { parseImage } from "@/lib/kube/image";
import { isMap } from "@/lib/kube/json";
import { parseQuantity } from "@/lib/kube/quantity";
import type { Container, Json } from "@/lib/kube/types";
import type { Change } from "./reason";
import type { PodOwner } from "./troubled-pod";

/** Where charts commonly keep a setting. */

/** A key of one of these names, at any depth. */
export function named(...names: string[]): RegExp {
  return new RegExp(`(?<![^.])(${names.join("|").replaceAll(".", "\\.")})$`, "i");
}

export function equals(wanted: Json | undefined): (value: Json) => boolean {
  return (value) =>
    wanted !== undefined && wanted !== "" && typeof value !== "object" && String(value) === String(wanted);
}

/** Whether the text stands anywhere in a list or a string. */
export function mentions(text: string): (value: Json) => boolean {
  return (value) => !isMap(value) && JSON.stringify(value).toLowerCase().includes(text.toLowerCase());
}

/** Also for a list, such as `env` or `extraVolumes`, that names it somewhere inside. */
export function namingKeys(name: string, key = /[^.]*(secret|config_?map|claim|name)[^.]*$/i): KeyQuery[] {
  return [
    { key, holds: equals(name) },
    { key: /[^.]+$/, holds: (value) => Array.isArray(value) && mentions(JSON.stringify(name))(value) },
  ];
}

export function resourceKeys({ resources }: Container, bound: "requests" | "limits", resource: string): KeyQuery[] {
  const amount = parseQuantity(String(resources?.[bound]?.[resource]));
  const holds = (value: Json): boolean => amount !== undefined && parseQuantity(String(value)) === amount;
  return [
    { key: named(`resources.${bound}.${resource}`), holds },
    { key: named(`${bound}.${resource}`), holds },
    // With no request, the limit stands for it.
    { key: named(`resources.limits.${resource}`), holds },
    { key: named("resources"), below: [bound, resource] },
  ];
}

export function replicasChange({ object }: PodOwner, text: string, count: number): Change {
  const keys = [{ key: named("replicas", "replicaCount"), holds: equals(object.spec?.replicas) }];
  return { text, field: "spec.replicas", keys, to: () => count };
}

/** A setting can be added only to a whole probe: of any other map, the template reads the keys that it knows. */
export function probeKeys(type: string, setting: string): KeyQuery[] {
  const fits = (value: Json): boolean =>
    isMap(value) && ["httpGet", "tcpSocket", "exec", "grpc"].some((handler) => handler in value);
  return [
    { key: named(`${type}Probe.${setting}`, `${type}.${setting}`) },
    { key: named(`${type}Probe`), fits, below: [setting] },
  ];
}

export function securityKeys(field: string, level: "pod" | "container" = "container"): KeyQuery[] {
  return [named(`${level}SecurityContext`, `securityContext.${level}`), named("securityContext")].map((key) => ({
    key,
    below: [field],
  }));
}

/** The part of an image's name that the user set last; failing that, the tag or the repository, as `part` says. */
export function imageKeys(image: string, part: "tag" | "repository"): KeyQuery[] {
  const name = parseImage(image);
  const tag = { key: /((?<![^.])image\.)?[^.]*(tag|version)$/i, holds: equals(name?.tag) };
  const isPart = (value: Json): boolean =>
    typeof value === "string" && value.length > 2 && `/${image}:`.replace("@", ":").includes(`/${value}:`);
  const repository = { key: /((?<![^.])image\.)?[^.]*(repository|repo|image|name)$/i, holds: isPart };
  const registry = {
    key: /((?<![^.])image\.)?[^.]*registry$/i,
    holds: (value: Json) => typeof value === "string" && image.startsWith(`${value}/`),
  };
  const byDefault = part === "tag" ? [tag, { key: named("image.tag") }, repository] : [repository];
  return [
    ...[tag, repository, registry].slice(part === "tag" ? 0 : 1).map((query) => ({ ...query, isOverride: true })),
    ...byDefault,
  ];
}
