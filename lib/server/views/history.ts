import type { Release } from "@/lib/helm/record";
import { MAX_REVISIONS, type Revision } from "@/lib/helm/revisions";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { Failure, messageOf } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { subjectMasker } from "@/lib/redact/subject";
import type { Call } from "@/lib/server/guard";
import { type Comparison, compareRevisions } from "./comparison";
import { findChart } from "./find";

export interface RevisionRow extends Pick<Revision, "number" | "status" | "createdAt"> {
  chart?: string;
  /** Helm's description, which for a failed revision is its error; or why the record cannot be read. */
  description: string;
}

/** `gap` says why the records cannot be seen. */
export async function historyView(call: Call): Promise<{ revisions: RevisionRow[]; gap?: string }> {
  const { inspector, chart } = await findChart(call);
  const revisions = chart.revisions.slice(0, MAX_REVISIONS);
  const bodies = await Promise.all(
    revisions.map((revision) => inspector.evidence.releases.revision(revision).catch(messageOf)),
  );
  const { text } = subjectMasker(
    await secretHoldersOf(inspector, chart.ref, { stored: bodies.filter((body) => typeof body !== "string") }),
  );
  return {
    gap: chart.recordsGap,
    revisions: revisions.map(({ number, status, createdAt }, i) => {
      const body = bodies[i] ?? "";
      const { chart, description } = typeof body === "string" ? { chart: undefined, description: body } : body;
      return { number, status, createdAt, chart, description: text(plainText(description)) };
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
  return compareRevisions(from, to, await secretHoldersOf(inspector, chart.ref));
}
