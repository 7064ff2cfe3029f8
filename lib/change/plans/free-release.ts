import type { Draft } from "@/lib/change/draft";
import { liveRevisionsOf } from "@/lib/change/outcome";
import { decodeRelease, encodeRelease } from "@/lib/helm/record";
import { Failure } from "@/lib/kube/failure";
import type { NamespacedName } from "@/lib/kube/refs";

/** Settles an unfinished release record, after a backup, so that the next run upgrades. No workload is touched. */
export async function planFreeRelease(draft: Draft, name: NamespacedName): Promise<void> {
  const [newest, ...older] = (await liveRevisionsOf(draft, await draft.require("HelmChart", name))) ?? [];
  if (!newest || newest.status === "deployed") throw new Failure("conflict", "The release is no longer stuck.");
  const { kind } = newest.record;
  const record = await draft.require(kind, newest.record);
  const backup = { ...newest.record, name: `refloat-backup.${newest.record.name}.${newest.resourceVersion}` };
  // It lacks Helm's labels, so Helm never sees it.
  if (!(await draft.read(kind, backup))) draft.create(kind, backup, { data: { ...record.data } });
  draft.isFinal = true;

  const deployed = older[0]?.status === "deployed" ? older[0] : undefined;
  if (deployed && newest.status.startsWith("pending-")) await draft.remove(kind, newest.record);
  else {
    const release = decodeRelease(record);
    const settled = encodeRelease({ ...release, info: { ...release.info, status: "deployed" } }, kind);
    await draft.patch(kind, newest.record, {
      metadata: { labels: { status: "deployed" } },
      data: { release: settled },
    });
  }
  const result = draft.writes.at(-1)?.after
    ? `Revision ${newest.number} is marked deployed`
    : `Revision ${deployed?.number} becomes current again`;
  draft.notes.push({
    text: `${result}, and the next run upgrades from it. The old record is kept as ${kind} ${backup.name}; delete that once all is well.`,
  });
}
