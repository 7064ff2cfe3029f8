import { unique } from "@/lib/kube/collections";
import type { ChartContents, JsonMap } from "@/lib/kube/types";
import { contentsOf } from "./contents";
import { inferredImagesIn } from "./inferred-images";
import { fromBase64, type Release } from "./record";
import { identify, imagesIn, type RenderedObject, renderedObjectsOf } from "./rendered";
import { type SecretData, secretsIn } from "./secret-data";
import { type ValueUse, valueUseOf } from "./value-use";

export interface Hook {
  kind: string;
  name: string;
  namespace?: string;
  events: string[];
  /** Empty if it has not run in this revision. */
  phase: string;
}

/** The parts of a release that hold its secrets, in the clear. */
export interface StoredSecrets {
  /** The user's values. */
  config: JsonMap;
  /** The Secrets that it rendered. */
  secrets: SecretData[];
}

export function storedSecretsOf({
  config,
  manifest,
  hooks,
}: Pick<Release, "config" | "manifest" | "hooks">): StoredSecrets {
  const manifests = [manifest, ...(hooks ?? []).map((hook) => hook.manifest)];
  return { config: config ?? {}, secrets: manifests.flatMap((text) => secretsIn(text ?? "")) };
}

export interface RevisionFacts extends StoredSecrets {
  /** Its name and version. */
  chart?: string;
  /** For a failed revision, Helm's error. */
  description: string;
}

export function revisionFactsOf(release: Release): RevisionFacts {
  const metadata = release.chart?.metadata;
  return {
    chart: metadata ? `${metadata.name} ${metadata.version}` : undefined,
    description: release.info?.description ?? "",
    ...storedSecretsOf(release),
  };
}

/** What is kept of a release's body. */
export interface ReleaseFacts extends RevisionFacts {
  /** Helm 4 applied it on the server, and goes on doing so. */
  wasServerSide: boolean;
  contents: ChartContents;
  objects: RenderedObject[];
  hooks: Hook[];
  images: string[];
  /** Those that it only mentions, and some of the above. */
  inferredImages: string[];
  valueUse: ValueUse;
}

export function releaseFactsOf(release: Release): ReleaseFacts {
  const manifest = release.manifest ?? "";
  const hooks = (release.hooks ?? []).filter(({ events }) => !events?.every((event) => event.startsWith("test")));
  const manifests = [manifest, ...hooks.map((hook) => hook.manifest ?? "")];
  const plainCrds = (release.chart?.files ?? []).filter(({ name }) => name.startsWith("crds/"));
  const facts: Omit<ReleaseFacts, "valueUse"> = {
    ...revisionFactsOf(release),
    wasServerSide: release.apply_method === "ssa",
    contents: contentsOf({
      name: release.chart?.metadata?.name ?? "",
      version: release.chart?.metadata?.version ?? "",
      templates: manifest,
      plainCrds: plainCrds.map(({ data }) => fromBase64(data)).join("\n---\n"),
    }),
    objects: renderedObjectsOf(manifest),
    hooks: hooks.map((hook) => ({
      kind: hook.kind ?? "",
      name: hook.name ?? "",
      namespace: identify(hook.manifest ?? "")?.namespace,
      events: hook.events ?? [],
      phase: hook.last_run?.phase ?? "",
    })),
    images: unique(manifests.flatMap(imagesIn)),
    inferredImages: unique(manifests.flatMap(inferredImagesIn)),
  };
  // A substring keeps its whole parent alive; the copy lets the manifest go.
  return { ...(JSON.parse(JSON.stringify(facts)) as typeof facts), valueUse: valueUseOf(release) };
}
