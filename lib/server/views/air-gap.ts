import type { Inspector } from "@/lib/inspect/inspector";
import { firstOf, groupBy, isPresent, unique, uniqueBy } from "@/lib/kube/collections";
import { fullImageName, parseImage } from "@/lib/kube/image";
import { distributionOf, flagValues, isRancherFile, nodeArgsOf } from "@/lib/kube/nodes";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { SECOND } from "@/lib/kube/time";
import { safeText } from "@/lib/redact/text";
import type { Call } from "@/lib/server/guard";
import type { RegistriesSite } from "@/lib/site/registries/placement";
import { type FailedPull, type ImageUse, needsOf, type OutsideChart } from "./air-gap-needs";
import { inspectorOf } from "./find";

export interface NeededImage {
  image: string;
  /** Absent where the text is no image name. */
  registry?: string;
  uses: ImageUse["use"][];
  subjects: SubjectRef[];
}

export interface SharedPull extends FailedPull {
  subjects: SubjectRef[];
}

export interface AirGap {
  images: NeededImage[];
  pulls: SharedPull[];
  charts: OutsideChart[];
  /** Charts whose own images cannot be listed, for want of a release to read. */
  partial: SubjectRef[];
  site: RegistriesSite;
  /** Some node has `disable-default-registry-endpoint`. */
  disablesDefaultEndpoint: boolean;
  /** Some server has `embedded-registry`. */
  hasEmbeddedRegistry: boolean;
}

/** The page asks again, so a large cluster's list fills in as its releases are read. */
const RELEASES_WAIT = 2 * SECOND;

/** Any pod's Event will do: the pause image is in no manifest. */
function sandboxImagesOf({ source: { state } }: Inspector): string[] {
  const named = state
    .list("Event")
    .filter(({ reason }) => reason === "FailedCreatePodSandBox")
    .flatMap(({ message = "" }) => /sandbox image \\?"([^"\\]+)/i.exec(message)?.[1] ?? []);
  return unique(named).map((image) => safeText(fullImageName(image)));
}

function siteOf({
  source: { state },
}: Inspector): Pick<AirGap, "site" | "disablesDefaultEndpoint" | "hasEmbeddedRegistry"> {
  const [nodes, addons] = [state.list("Node"), state.list("Addon")];
  const values = (flag: string): string[] => nodes.flatMap((node) => flagValues(nodeArgsOf(node), flag).slice(-1));
  return {
    site: {
      distribution: distributionOf(nodes, addons) ?? "k3s",
      reader: addons.some(isRancherFile) ? "rancher" : "node",
      privateRegistry: firstOf(values("private-registry"), safeText),
    },
    disablesDefaultEndpoint: values("disable-default-registry-endpoint").includes("true"),
    hasEmbeddedRegistry: values("embedded-registry").includes("true"),
  };
}

export async function airGapView(call: Call): Promise<AirGap> {
  const inspector = await inspectorOf(call);
  await inspector.settled({ patience: RELEASES_WAIT });
  const needs = inspector
    .all()
    .flatMap((judgement) => needsOf(inspector, judgement) ?? [])
    .sort((a, b) => a.subject.name.localeCompare(b.subject.name));
  const subjectsOf = (group: { subject?: SubjectRef }[]): SubjectRef[] =>
    uniqueBy(group.map(({ subject }) => subject).filter(isPresent), keyOf);

  const uses: (ImageUse & { subject?: SubjectRef })[] = [
    ...needs.flatMap(({ subject, images }) => images.map((use) => ({ ...use, subject }))),
    ...sandboxImagesOf(inspector).map((image) => ({ image, use: "sandbox" as const })),
  ];
  const images = [...groupBy(uses, ({ image }) => image)].map(([image, group]) => ({
    image,
    registry: parseImage(image)?.registry,
    uses: unique(group.map(({ use }) => use)),
    subjects: subjectsOf(group),
  }));
  const failures = needs.flatMap(({ subject, pulls }) => pulls.map((pull) => ({ pull, subject })));
  const pulls = [...groupBy(failures, ({ pull }) => `${pull.image} ${pull.cause}`).values()];
  return {
    images: images.sort((a, b) => a.image.localeCompare(b.image)),
    pulls: pulls.map((group) => ({ ...group[0].pull, subjects: subjectsOf(group) })),
    charts: needs.flatMap(({ chart }) => chart ?? []),
    partial: needs.filter(({ isPartial }) => isPartial).map(({ subject }) => subject),
    ...siteOf(inspector),
  };
}
