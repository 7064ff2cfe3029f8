import type { Draft } from "@/lib/change/draft";
import { liveRevisionsOf } from "@/lib/change/live-release";
import { decodeRelease, encodeRelease } from "@/lib/helm/record";
import { Failure } from "@/lib/kube/failure";
import type { NamespacedName } from "@/lib/kube/refs";

/**
 * Settles the records of a release that no run can move on, after a backup. No workload is touched.
 * These writes protect: a run that began before them would uninstall the release, or fail.
 */
export async function planFreeRelease(draft: Draft, name: NamespacedName): Promise<void> {
  const revisions = (await liveRevisionsOf(draft, await draft.require("HelmChart", name))) ?? [];
  const [newest, previous] = revisions;
  if (!newest || newest.status === "deployed") throw new Failure("conflict", "The release is no longer stuck.");
  const { kind } = newest.record;
  const record = await draft.require(kind, newest.record);
  const backup = { ...newest.record, name: `refloat-backup.${newest.record.name}.${newest.resourceVersion}` };
  // It lacks Helm's labels, so Helm never sees it.
  if (!(await draft.read(kind, backup))) draft.create(kind, backup, { data: { ...record.data } }, "protect");
  draft.isFinal = true;

  let result = `Revision ${newest.number} is marked deployed, and the next run upgrades from it`;
  if (newest.status === "uninstalled") {
    // Oldest first: cut off part way, the newest still says that the release is uninstalled.
    for (const revision of revisions.toReversed()) await draft.remove(kind, revision.record, "protect");
    result = "The history of the uninstalled release is deleted, and the next run installs it anew";
  } else if (previous?.status === "deployed" && newest.status.startsWith("pending-")) {
    await draft.remove(kind, newest.record, "protect");
    result = `Revision ${previous.number} becomes current again, and the next run upgrades from it`;
  } else {
    const release = decodeRelease(record);
    const settled = encodeRelease({ ...release, info: { ...release.info, status: "deployed" } }, kind);
    const patch = { metadata: { labels: { status: "deployed" } }, data: { release: settled } };
    await draft.patch(kind, newest.record, patch, { phase: "protect" });
  }
  draft.notes.push({
    text: `${result}. The old record is kept as ${kind} ${backup.name}; delete that once all is well.`,
  });
}
