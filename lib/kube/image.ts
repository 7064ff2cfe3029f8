export interface ImageName {
  /** With its port; `docker.io` where the name gives none. */
  registry: string;
  /** With Docker Hub's implied `library/`. */
  repository: string;
  tag?: string;
  digest?: string;
}

const HOST = /^(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[a-fA-F0-9:]+\])(?::\d+)?$/;
const PATH_PART = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;
const NAME_TAG_DIGEST = /^(.+?)(?::(\w[\w.-]{0,127}))?(?:@([a-z0-9]+:[a-fA-F0-9]{32,}))?$/;

/** Reads an image reference as containerd does; undefined if it is not one. */
export function parseImage(reference: string): ImageName | undefined {
  if (reference.length > 512) return undefined;
  const [, name = "", tag, digest] = NAME_TAG_DIGEST.exec(reference) ?? [];
  const [first = "", ...rest] = name.split("/");
  const namesHost = rest.length > 0 && (/[.:A-Z]/.test(first) || first === "localhost");
  const registry = namesHost && first !== "index.docker.io" ? first : "docker.io";
  const parts = namesHost ? rest : [first, ...rest];
  if (!HOST.test(registry) || !parts.every((part) => PATH_PART.test(part))) return undefined;
  const repository = (registry === "docker.io" && parts.length === 1 ? ["library", ...parts] : parts).join("/");
  return { registry, repository, tag, digest };
}

export function formatImage({ registry, repository, tag, digest }: ImageName): string {
  return `${registry}/${repository}${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
}

/** One spelling for each image, which is also the one that a mirroring tool needs. */
export function fullImageName(reference: string): string {
  const image = parseImage(reference.trim());
  return image ? formatImage({ ...image, tag: image.tag ?? (image.digest ? undefined : "latest") }) : reference;
}
