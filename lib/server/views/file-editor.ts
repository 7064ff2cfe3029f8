import { textOf } from "@/lib/change/files/lines";
import { editableFileOf } from "@/lib/change/plans/file";
import type { Reading } from "@/lib/cluster/server-files/read";
import { Failure, failureFrom } from "@/lib/kube/failure";
import type { Call } from "@/lib/server/guard";
import { relativePathOf } from "@/lib/site/server/scan";
import * as z from "zod/mini";
import { inspectorOf } from "./find";

/** A server's files with their real text, which only an opened editor and a download get. */

export interface FileEditorView {
  text: string;
  checksum: string;
  /** The other servers whose copy differs, or that have none. */
  unlike: string[];
}

const BARE_MASK = /(?<=[:,[-] *)\*{8}(?= *(?:[,}\]#]|$))/gm;

async function readingsOf(call: Call, name: string | null): Promise<[Reading, Map<string, Reading>]> {
  const { servers } = (await inspectorOf(call)).source;
  if (!servers)
    throw new Failure("refused", "Refloat has not been given a server's files.", {
      cure: "Start it with --server-files.",
    });
  await servers.ready();
  await servers.refresh(name ?? "");
  const server = servers.given.find((one) => one.name === name);
  if (server?.failure) throw failureFrom(server.failure);
  if (!server?.reading) throw new Failure("not-found", `No server named ${name} is given.`);
  return [server.reading, new Map(servers.given.flatMap((one) => (one.reading ? [[one.name, one.reading]] : [])))];
}

export async function fileEditorView(call: Call): Promise<FileEditorView> {
  const [reading, all] = await readingsOf(call, call.query.get("server"));
  const { path, bytes, checksum = "" } = editableFileOf(reading, reading.manifests ?? [], call.query.get("path") ?? "");
  const isAlike = ({ manifests = [] }: Reading): boolean =>
    manifests.some((file) => file.checksum === checksum && relativePathOf(file.path) === relativePathOf(path));
  return { text: textOf(bytes), checksum, unlike: [...all].flatMap(([name, one]) => (isAlike(one) ? [] : name)) };
}

export interface RegistriesFile {
  server: string;
  path: string;
  /** Masked. */
  text: string;
}

export async function registriesFilesView(call: Call): Promise<{ files: RegistriesFile[] }> {
  const { state } = (await inspectorOf(call)).source;
  const files = state.list("Server").flatMap(({ metadata, registries }) =>
    // Bare, a mask would be read as an alias.
    registries?.text
      ? { server: metadata.name, path: registries.path, text: registries.text.replace(BARE_MASK, '"$&"') }
      : [],
  );
  return { files: files.sort((a, b) => a.server.localeCompare(b.server)) };
}

/** The Air gap page merges its form into this for the download. */
export async function registriesFileView(call: Call): Promise<{ text: string }> {
  const [{ registries }] = await readingsOf(call, (await call.body(z.object({ server: z.string() }))).server);
  if (!registries?.bytes) throw new Failure("not-found", "The server's registries.yaml can no longer be read.");
  return { text: textOf(registries.bytes) };
}
