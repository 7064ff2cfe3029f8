import { type DiffLine, diffLines, maskBoth } from "@/lib/change/diff";
import type { Release } from "@/lib/helm/record";
import type { Revision } from "@/lib/helm/revisions";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { Failure, messageOf } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { maskManifest } from "@/lib/redact/release";
import { subjectMasker } from "@/lib/redact/subject";
import { maskMap } from "@/lib/redact/tree";
import type { Call } from "@/lib/server/guard";
import { toYaml } from "@/lib/yaml/write";
import { findChart } from "./find";

export interface RevisionRow extends Pick<Revision, "number" | "status" | "createdAt"> {
  chart?: string;
  /** Helm's description, which for a failed revision is its error; or why the record cannot be read. */
  description: string;
}

export interface Comparison {
  values: DiffLine[];
  manifest: DiffLine[];
}

/** Helm keeps ten by default; a release with no limit can have thousands. */
const MAX_REVISIONS = 30;

export async function historyView(call: Call): Promise<{ revisions: RevisionRow[] }> {
  const { inspector, chart } = await findChart(call);
  const revisions = chart.revisions.slice(0, MAX_REVISIONS);
  const bodies = await Promise.all(
    revisions.map((revision) => inspector.evidence.releases.read(revision).catch(messageOf)),
  );
  const { text } = subjectMasker(
    await secretHoldersOf(inspector, chart.ref, { releases: bodies.filter((body) => typeof body !== "string") }),
  );
  return {
    revisions: revisions.map(({ number, status, createdAt }, i) => {
      const body = bodies[i] ?? "";
      const metadata = typeof body === "string" ? undefined : body.chart?.metadata;
      const description = typeof body === "string" ? body : (body.info?.description ?? "");
      return {
        number,
        status,
        createdAt,
        chart: metadata ? `${metadata.name} ${metadata.version}` : undefined,
        description: text(plainText(description)),
      };
    }),
  };
}

export async function comparisonView(call: Call): Promise<Comparison> {
  const { inspector, chart } = await findChart(call);
  const read = (parameter: string): Promise<Release> => {
    const revision = chart.revisions.find(({ number }) => String(number) === call.query.get(parameter));
    if (!revision) throw new Failure("not-found", "The release no longer has that revision.");
    return inspector.evidence.releases.read(revision);
  };
  const [from, to] = await Promise.all([read("from"), read("to")]);
  const holders = await secretHoldersOf(inspector, chart.ref, { releases: [from, to] });
  const values = maskBoth(from, to, holders, ({ config }, masker) =>
    config && Object.keys(config).length > 0 ? toYaml(maskMap(config, masker)) : "",
  );
  return {
    values: diffLines(...values),
    manifest: diffLines(...maskBoth(from, to, holders, ({ manifest }, masker) => maskManifest(manifest ?? "", masker))),
  };
}
