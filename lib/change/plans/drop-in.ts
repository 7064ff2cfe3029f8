import type { Draft } from "@/lib/change/draft";
import { textOf, withText } from "@/lib/change/files/lines";
import { dropInsDirOf, entryAt, type OpenServer, requireServers } from "@/lib/change/files/servers";
import type { IntentOf } from "@/lib/change/intent";
import { jobImagesOf } from "@/lib/change/job-images";
import type { FileChange } from "@/lib/change/plan";
import type { FileEntry } from "@/lib/cluster/server-files/files";
import { Failure } from "@/lib/kube/failure";
import { parseImage } from "@/lib/kube/image";
import { valueOf, valuesOf } from "@/lib/kube/server";
import { countOf } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { flagValuesOf, isDropInName, mergeConfig } from "@/lib/site/server/config";
import { parseConfigFiles } from "@/lib/site/server/describe";
import { parseYaml } from "@/lib/yaml/parse";
import { spliceYaml } from "@/lib/yaml/splice";
import { toYaml } from "@/lib/yaml/write";
import { dirname } from "node:path/posix";
import { onRegistry } from "./job-image";

/** Settings of a whole server. They go to a drop-in of their own, so config.yaml and Rancher's files stay as they are. */

/** The drop-in with these keys set, or removed. Refused if a file that the server reads later would undo that. */
export function dropInOn(server: OpenServer, name: string, settings: Record<string, Json | undefined>): FileChange {
  const path = `${dropInsDirOf(server.reading)}/${name}`;
  const entry = entryAt(server, path);
  const before = entry?.type === "file" ? entry.bytes : undefined;
  const parsed = before && parseYaml(textOf(before));
  const text = entry
    ? Object.entries(settings).reduce((one, [key, value]) => one && spliceYaml(one, 0, [key], value), parsed)?.text
    : toYaml(settings);
  if (text === undefined)
    throw new Failure("refused", `${path} on ${server.name} is there already, and is no plain file of settings.`);
  const after = before ? withText(before, text) : Buffer.from(text);

  const isLater = (file: FileEntry): boolean =>
    file.path > path && dirname(file.path) === dirname(path) && isDropInName(file.path);
  const later = server.entries.filter(isLater).sort((a, b) => (a.path < b.path ? -1 : 1));
  const merged = mergeConfig(
    parseConfigFiles([{ path, bytes: after }, ...later.map(({ path, bytes }) => ({ path, bytes }))]),
  );
  for (const [written, value] of Object.entries(settings)) {
    const key = written.replace(/\+$/, "");
    if (value === undefined || flagValuesOf(value).every((one) => valuesOf(merged, key).includes(one))) continue;
    const winner = merged.find((setting) => setting.key === key)?.origins[0]?.path;
    throw new Failure("refused", `${winner} on ${server.name} is read later, and replaces ${key}.`, {
      cure: written === key ? "Change it there." : `Write ${written} there, which adds to the list.`,
    });
  }
  return { server, path, before, after };
}

function settingsOf({ registry, image = "" }: IntentOf<"cluster-job-image">): Record<string, string | undefined> {
  if (registry === undefined) {
    if (parseImage(image)) return { "helm-job-image": image };
    throw new Failure("invalid", `"${image}" is not the name of an image.`);
  }
  const host = onRegistry("rancher/klipper-helm", registry).replace(/\/rancher\/klipper-helm.*/, "");
  if (!host.includes("/")) return { "system-default-registry": host, "helm-job-image": undefined };
  throw new Failure("invalid", "system-default-registry takes a host and port only.", {
    cure: "For a registry with a path, set the job image alone.",
  });
}

export async function planClusterJobImage(draft: Draft, intent: IntentOf<"cluster-job-image">): Promise<void> {
  const settings = settingsOf(intent);
  draft.title = intent.registry === undefined ? "Set the cluster's job image" : "Set the cluster's default registry";
  for (const server of await requireServers(draft)) {
    const file = dropInOn(server, "90-job-image.yaml", settings);
    draft.files.push(file);
    const { config } = server.reading;
    const isPinned = config.some(({ key, origins }) => key === "helm-job-image" && origins[0]?.path !== file.path);
    if (intent.registry !== undefined && isPinned && valueOf(config, "helm-job-image"))
      draft.warn(`helm-job-image is set on ${server.name}, and still decides the job image. Remove it there.`);
    if (valuesOf(config, "helm-controller-arg").some((arg) => arg.includes("default-job-image=")))
      draft.warn(`helm-controller-arg on ${server.name} sets a job image too, which may win. Remove it there.`);
  }
  const rows = jobImagesOf(await draft.context.inspector()).rows.filter(({ reason }) => reason !== "spec.jobImage");
  // A deployed release is only upgraded to what it is. Any other meets its failure policy.
  const atRisk = rows.filter(({ release }) => release !== undefined && release !== "deployed");
  draft.unblocked.push(...atRisk.map(({ namespace, name }) => ({ namespace, name })));
  draft.notes.push({
    text: `Nothing runs until you restart the servers. Then every chart with no jobImage of its own runs again: ${countOf(rows.length, "chart")}. Only those whose release is not deployed are checked above.`,
    isWarning: true,
  });
  if (intent.registry !== undefined)
    draft.warn("Every packaged image then comes from that registry, not only the job image. It must hold them all.");
}
