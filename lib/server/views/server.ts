import { type DiffLine, diffLines } from "@/lib/change/diff";
import { type Copy, disablingNameOf, isScanned } from "@/lib/diagnose/servers/copies";
import { Failure } from "@/lib/kube/failure";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { filesOfServer, type ServerFile, type ServerLogLine, type Setting } from "@/lib/kube/server";
import type { ClusterView } from "@/lib/kube/state";
import { plainText } from "@/lib/kube/text";
import { maskerOf } from "@/lib/inspect/secrets";
import type { Inspector } from "@/lib/inspect/inspector";
import { baseNameOf } from "@/lib/manifest/file-name";
import type { Call } from "@/lib/server/guard";
import { addonNameOf, isManifest, skipFileOf } from "@/lib/site/server/scan";
import { findSubject } from "./find";

export interface FileRow {
  path: string;
  /** What the server makes of it, in a few words. */
  status: string;
  isFaulty: boolean;
  addon?: SubjectRef;
}

export interface FileView
  extends FileRow, Pick<ServerFile, "text" | "unread" | "link" | "mode" | "modifiedAt" | "problems"> {
  /** The other servers that have a file at this path. `diff` leads from this copy to one that is not the same. */
  copies: { server: string; isSame: boolean; diff?: DiffLine[] }[];
}

export interface ServerView {
  files: FileRow[];
  config?: Setting[];
  /** Newest first. */
  log?: ServerLogLine[];
  /** The one that `?path=` names. */
  file?: FileView;
}

function rowOf(view: ClusterView, copy: Copy): FileRow {
  const { server, file } = copy;
  const row = (status: string, isFaulty = false, addon?: SubjectRef): FileRow => ({
    path: file.path,
    status,
    isFaulty,
    addon,
  });
  if (file.isDangling) return row("Leads nowhere", true);
  if (file.isFolderLink) return row("A linked folder");
  if (!server.manifests?.includes(file))
    return file.isUnparsable ? row("Does not parse", true) : row("Read at each start");
  if (!isManifest(file)) return row("Not a manifest");
  const name = subjectRef("Addon", { namespace: ADDON_NAMESPACE, name: addonNameOf(file.path) });
  const addon = isScanned(view, server) ? view.get("Addon", name) : undefined;
  const link = addon && name;
  if (disablingNameOf(view, copy)) return row("Disabled", false, link);
  if (skipFileOf(server, file)) return row("Skipped", false, link);
  if (file.isUnparsable) return row("Does not parse", true, link);
  if (!addon)
    return isScanned(view, server) && !view.gapOf("Addon", ADDON_NAMESPACE) ? row("No Addon", true) : row("Not known");
  if (!file.checksum) return row("Not checked", false, link);
  return addon.spec?.checksum === file.checksum
    ? row("Applied", false, link)
    : row("Not the copy in force", true, link);
}

function fileViewOf(inspector: Inspector, copy: Copy): FileView {
  const { state } = inspector.source;
  const { server, file } = copy;
  const { unread, link, mode, modifiedAt, problems } = file;
  const row = rowOf(state, copy);
  // The cluster may know more of a chart's values to be secret than the file shows.
  const shownOf = (one: Copy): string | undefined => {
    const addon = row.addon ?? rowOf(state, one).addon;
    return one.file.text && addon ? maskerOf(inspector, addon).text(one.file.text) : one.file.text;
  };
  const text = shownOf(copy);
  const copies = state.list("Server").flatMap((other) => {
    const twin = other === server ? undefined : filesOfServer(other).find(({ path }) => path === file.path);
    const isSame = (twin?.digest ?? twin?.checksum) === (file.digest ?? file.checksum);
    const theirs = twin && !isSame ? shownOf({ server: other, file: twin }) : undefined;
    const diff = text === undefined || theirs === undefined ? undefined : diffLines(text, theirs);
    return twin ? { server: other.metadata.name, isSame, diff } : [];
  });
  return {
    ...row,
    text,
    unread,
    link: link && plainText(link),
    mode,
    modifiedAt,
    problems,
    copies,
  };
}

/** It answers from what was read before, so no path in a request is ever opened. */
export async function serverView(call: Call): Promise<ServerView> {
  const { inspector, ref } = await findSubject(call);
  const { state } = inspector.source;
  const server = ref.kind === "Server" ? state.get(ref.kind, ref) : undefined;
  if (!server) return { files: [] };
  const path = call.query.get("path");
  if (path === null) {
    const rank = ({ path }: FileRow): number => Number(baseNameOf(path).startsWith("."));
    // Backups are hidden files, and would come first.
    const files = filesOfServer(server)
      .map((file) => rowOf(state, { server, file }))
      .sort((a, b) => rank(a) - rank(b));
    return { files, config: server.config, log: server.log?.toReversed() };
  }
  const file = filesOfServer(server).find((one) => one.path === path);
  if (file) return { files: [], file: fileViewOf(inspector, { server, file }) };
  const { failure } = server;
  throw failure
    ? new Failure("unavailable", failure.message, failure)
    : new Failure("not-found", `That file is not among those read on ${ref.name}.`, {
        cure: "It may have been renamed or removed.",
      });
}
