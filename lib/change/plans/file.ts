import { MASK_PROBLEM } from "@/lib/change/checks";
import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import { objectsIn } from "@/lib/change/files/effects";
import { carriedTo, textOf, withText } from "@/lib/change/files/lines";
import { addonAt, entryAt, keeperOf, type OpenServer, requireServers } from "@/lib/change/files/servers";
import type { IntentOf } from "@/lib/change/intent";
import { freeFileName, manifestFileOf, takenFileNamesOf } from "@/lib/change/manifest-file";
import type { FileChange, Write } from "@/lib/change/plan";
import type { FileEntry } from "@/lib/cluster/server-files/files";
import type { Reading } from "@/lib/cluster/server-files/read";
import { Failure } from "@/lib/kube/failure";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { subjectRef } from "@/lib/kube/refs";
import { valuesOf } from "@/lib/kube/server";
import type { JsonMap } from "@/lib/kube/types";
import { baseNameOf, isScannedName } from "@/lib/manifest/file-name";
import { lintManifest } from "@/lib/manifest/lint";
import { MASK } from "@/lib/redact/text";
import { disabledNamesOf } from "@/lib/site/server/config";
import { addonNameOf, relativePathOf } from "@/lib/site/server/scan";
import { normalizeText } from "@/lib/yaml/decode";

/** Plans that start from a file's text. What the server then does to the cluster is worked out for them later. */

/** Faults that the later checks, which see the object and not the text, would miss. */
export const TEXT_FAULTS = ["manifest-unparsable", "placeholder-left", "field-unknown", "field-invalid"];

/** The manifest at this path, if it is one that the user may edit. Only a path that the server itself listed is taken. */
export function editableFileOf(
  reading: Reading,
  entries: FileEntry[],
  path: string,
): FileEntry & { bytes: Uint8Array } {
  const name = baseNameOf(path);
  const entry = path.startsWith(`${reading.manifestsDir}/`) ? entries.find((one) => one.path === path) : undefined;
  if (!entry || !isScannedName(name)) throw new Failure("not-found", `The server has no manifest ${path}.`);
  if (entry.type === "link")
    throw new Failure("refused", `${name} is a link, and Refloat writes through none.`, {
      cure: "Edit the file that it leads to, on the server.",
    });
  const keeper = keeperOf(reading, entry);
  if (keeper)
    throw new Failure("refused", `${keeper} writes ${name}, and would overwrite an edit.`, {
      cure:
        keeper === "Rancher"
          ? "Make the change in Rancher, in the cluster's spec.rkeConfig."
          : "Edit the chart instead, whose values then go to a HelmChartConfig, or fork it.",
    });
  if (!entry.bytes) throw new Failure("refused", `${name} is too large to edit, or is not a plain file.`);
  return { ...entry, bytes: entry.bytes };
}

/** A fault that the file had already stops no other repair, unless it keeps the server from reading the file. */
async function checkText(draft: Draft, text: string, base: string): Promise<void> {
  if (text.split(MASK).length > base.split(MASK).length) throw new Failure("invalid", MASK_PROBLEM);
  const schemas = {
    HelmChart: await draft.schema("HelmChart"),
    HelmChartConfig: await draft.schema("HelmChartConfig"),
  };
  const [known = [], errors = []] = [base, text].map((one) =>
    lintManifest(one, { schemas, place: "server" }).filter(({ severity }) => severity === "error"),
  );
  for (const { code, line, message, suggestion } of errors) {
    const isKnown = code !== "manifest-unparsable" && known.some((one) => one.message === message);
    const sentence = `Line ${line}: ${message}`;
    if (TEXT_FAULTS.includes(code) && !isKnown) throw new Failure("invalid", sentence, { cure: suggestion });
    draft.warn([sentence, suggestion].join(" ").trim());
  }
}

export async function planFileEdit(draft: Draft, intent: IntentOf<"file">): Promise<void> {
  const { path, checksum, isForEveryServer } = intent;
  const servers = await requireServers(draft);
  const opened = servers.find(({ name }) => name === intent.server);
  if (!opened) throw new Failure("unavailable", `The files of ${intent.server} cannot be read now.`);
  const { bytes, checksum: present } = editableFileOf(opened.reading, opened.entries, path);
  const [name, base, text] = [baseNameOf(path), textOf(bytes), normalizeText(intent.text)];
  if (present !== checksum)
    throw new Failure("conflict", `${name} on ${opened.name} has changed since you opened it.`, {
      cure: "Copy your text, and open the file again.",
    });
  await checkText(draft, text, base);
  const addon = addonAt(opened, path);
  draft.title = `Edit ${name}`;
  draft.subject = addon ? subjectRef("Addon", { namespace: ADDON_NAMESPACE, name: addon }) : undefined;
  const after = withText(bytes, text);
  draft.files.push({ server: opened, path, before: bytes, after });

  for (const server of servers.filter((one) => one !== opened)) {
    const twin = `${server.reading.manifestsDir}/${relativePathOf(path)}`;
    const entry = entryAt(server, twin);
    const before = entry?.type === "file" ? entry.bytes : undefined;
    const carried = before && !isForEveryServer ? carriedTo(textOf(before), base, text) : undefined;
    if (isForEveryServer && (before || !entry)) draft.files.push({ server, path: twin, before, after });
    else if (before && carried !== undefined) {
      if (!objectsIn(carried)) draft.warn(`${name} on ${server.name} has another fault too, and still does not parse.`);
      draft.files.push({ server, path: twin, before, after: withText(before, carried) });
    } else if (entry)
      draft.warn(
        `${name} on ${server.name} ${before ? "differs where you changed it" : "is no plain file"}. Edit it by itself.`,
      );
  }
}

/** A file of one of these names would share an Addon with another, or be deleted as disabled. */
export async function takenNamesOf(draft: Draft, servers: OpenServer[]): Promise<string[]> {
  return [
    ...takenFileNamesOf((await draft.context.inspector()).source.state),
    ...servers.flatMap(({ entries }) => entries.map(({ path }) => addonNameOf(path))),
    ...servers.flatMap(({ reading }) => disabledNamesOf(valuesOf(reading.config, "disable"))),
  ];
}

export function newManifest(server: OpenServer, name: string, text: string): FileChange {
  return { server, path: `${server.reading.manifestsDir}/${name}`, after: Buffer.from(text) };
}

/** Makes the object that `write` creates by a file on every server, in the user's own text. */
export async function saveAsFile(draft: Draft, write: Write, text: string, typed: JsonMap): Promise<void> {
  const servers = await requireServers(draft);
  const { fileName, content } = manifestFileOf((await draft.context.inspector()).source.state, { text });
  const name = freeFileName(addonNameOf(fileName), await takenNamesOf(draft, servers));
  draft.files.push(...servers.map((server) => newManifest(server, name, content)));
  // A config repeats its chart's policy, which the text may lack.
  const to = { ...typed, spec: (write.after && editableOf(write.after).spec) ?? {} };
  const edit = { ref: { ...write.ref, apiVersion: write.resource.apiVersion }, from: typed, to };
  write.byFile = { addon: addonNameOf(name), edits: [edit], foreseen: write.after };
}
