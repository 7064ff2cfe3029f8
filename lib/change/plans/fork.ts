import type { Draft } from "@/lib/change/draft";
import { textOf } from "@/lib/change/files/lines";
import { dropInsDirOf, entryAt, type OpenServer, requireServers } from "@/lib/change/files/servers";
import { type ChartChange, chartsInPackagedFile, forkFor, WAITING_ENDING } from "@/lib/change/fork";
import type { IntentOf } from "@/lib/change/intent";
import { isPresent } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { addonOf } from "@/lib/kube/marks";
import { disabledComponentsOf } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { refOf, subjectRef } from "@/lib/kube/refs";
import { valuesOf } from "@/lib/kube/server";
import { listOf } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import { disabledNamesOf, flagValuesOf } from "@/lib/site/server/config";
import { parseYaml } from "@/lib/yaml/parse";
import { dropInOn } from "./drop-in";
import { newManifest, takenNamesOf } from "./file";

/**
 * A fork may be applied only once the packaged chart is gone, whose uninstall would remove it too. By then there is
 * nothing left to copy, so its file waits on the servers under an ending that they do not read.
 */

async function liveOf(draft: Draft, charts: HelmChart[]): Promise<HelmChart[]> {
  const names = charts.map(({ metadata: { name, namespace = "default" } }) => ({ namespace, name }));
  return (await Promise.all(names.map((name) => draft.original("HelmChart", name)))).filter(isPresent);
}

export async function planFork(draft: Draft, intent: IntentOf<"fork">, change: ChartChange): Promise<void> {
  const servers = await requireServers(draft);
  const { fork, charts, packagedName } = await forkFor(
    await draft.context.inspector(),
    intent,
    change,
    await takenNamesOf(draft, servers),
  );
  if (fork.vital)
    throw new Failure("refused", `Disabling ${packagedName} uninstalls ${fork.vital}.`, {
      cure: "Fork it only for a new cluster, before the first start. On this one, edit the chart instead.",
    });
  const live = await liveOf(draft, charts);
  const stranger = live.find((chart) => addonOf(chart) !== packagedName);
  if (stranger)
    throw new Failure(
      "conflict",
      `There is a HelmChart ${stranger.metadata.name} already, and it is not the packaged one.`,
    );
  const isDisabledOn = ({ reading }: OpenServer): boolean =>
    disabledNamesOf(valuesOf(reading.config, "disable")).includes(packagedName);
  if (live.length > 0 && servers.every(isDisabledOn) && servers.some((server) => waitingOn(server, packagedName)))
    throw new Failure("conflict", `A fork of ${packagedName} is waiting already.`, { cure: "Restart the servers." });

  if (!isPackagedName(packagedName)) throw new Failure("invalid", `${packagedName} is not a packaged chart.`);

  draft.title = `Fork ${packagedName}`;
  const name = live.length > 0 ? fork.fileName + WAITING_ENDING : fork.fileName;
  for (const server of servers) {
    draft.files.push({ ...newManifest(server, name, fork.manifest), phase: live.length > 0 ? "protect" : "trigger" });
    if (!isDisabledOn(server))
      draft.files.push({
        ...dropInOn(server, `90-${fork.fileName}`, { "disable+": [packagedName] }),
        phase: "prerequisite",
      });
  }
  if (live.length === 0) return;
  for (const before of live)
    draft.writes.push({
      resource: resourceOf("HelmChart"),
      ref: refOf(before),
      before,
      byFile: { addon: packagedName, edits: [] },
    });
  draft.notes.push({
    text: `Nothing is uninstalled until you restart the servers, one at a time. Once ${packagedName} is gone, put the fork in force on this page. It is down until then.`,
    tool: "fork",
    isWarning: true,
  });
}

function waitingOn({ entries }: OpenServer, packagedName: string): boolean {
  const stem = `/${packagedName.replace(/^rke2-/, "")}-fork`;
  return entries.some(({ path }) => path.includes(stem) && path.endsWith(WAITING_ENDING));
}

/** A server that still runs without the drop-in would bring the packaged chart back. */
async function refuseUnrestarted(draft: Draft, servers: OpenServer[], fileName: string): Promise<void> {
  const { state } = (await draft.context.inspector()).source;
  const unrestarted = servers.filter((server) => {
    const { bytes } = entryAt(server, `${dropInsDirOf(server.reading)}/90-${fileName}`) ?? {};
    const names = flagValuesOf((bytes && getIn(parseYaml(textOf(bytes)).documents[0]?.value, ["disable+"])) ?? []);
    const node = state.get("Node", { namespace: "", name: server.name });
    return node && !names.every((name) => disabledComponentsOf(node).includes(name));
  });
  if (unrestarted.length > 0)
    throw new Failure(
      "refused",
      `The packaged chart is not disabled yet on ${listOf(unrestarted.map(({ name }) => name))}.`,
      {
        cure: "Restart the servers, one at a time.",
      },
    );
}

export async function planPlaceFork(draft: Draft, { fileName }: IntentOf<"place-fork">): Promise<void> {
  const servers = await requireServers(draft);
  await refuseUnrestarted(draft, servers, fileName);
  draft.title = `Put ${fileName} in force`;
  for (const server of servers) {
    const path = `${server.reading.manifestsDir}/${fileName}`;
    const waiting = entryAt(server, path + WAITING_ENDING);
    const [{ bytes } = { bytes: undefined }] = waiting?.type === "file" ? await server.files.read([waiting.path]) : [];
    if (!waiting || !bytes) continue;
    const charts = chartsInPackagedFile(textOf(bytes));
    const [live] = await liveOf(draft, charts);
    if (live && addonOf(live) !== fileName.split(".")[0])
      throw new Failure("refused", `The packaged HelmChart ${live.metadata.name} is still there.`, {
        cure: "Wait until it is gone: its uninstall would remove the fork's release too.",
      });
    draft.subject ??= charts[0] && subjectRef("HelmChart", charts[0].metadata);
    draft.files.push({ server, path, after: bytes }, { server, path: waiting.path, before: bytes, phase: "clean-up" });
  }
  if (draft.files.length === 0) throw new Failure("not-found", `No server has ${fileName}${WAITING_ENDING}.`);
}
