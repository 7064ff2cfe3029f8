import { type DiffLine, diffLines } from "@/lib/change/diff";
import type { Draft } from "@/lib/change/draft";
import type { FileChange } from "@/lib/change/plan";
import { groupBy } from "@/lib/kube/collections";
import { listOf, plainText, truncate } from "@/lib/kube/text";
import { baseNameOf } from "@/lib/manifest/file-name";
import { maskManifestFile } from "@/lib/redact/server-file";
import type { Masker } from "@/lib/redact/tree";
import { describeConfig, maskConfigText } from "@/lib/site/server/describe";
import { parseYaml } from "@/lib/yaml/parse";
import { textOf } from "./lines";
import { dropInsDirOf, serversOf } from "./servers";

/** What the user is shown of a plan's files. */

const MAX_LINE_LENGTH = 400;

export function fileDiffOf({ server, path, before, after }: FileChange, maskers: Masker[]): DiffLine[] {
  const { configFiles, registries, distribution } = server.reading;
  const texts = [before, after].map((bytes) => (bytes ? textOf(bytes) : "")) as [string, string];
  const parsed = texts.map((text) => parseYaml(text));
  const known = [
    ...describeConfig(configFiles.map(withoutLink), registries && withoutLink(registries), { distribution }).secrets,
    ...parsed.flatMap((one) => maskManifestFile(one).secrets),
  ];
  const isDropIn = path.startsWith(`${dropInsDirOf(server.reading)}/`);
  const shown = parsed.map((one) => {
    const masked = isDropIn ? maskConfigText(one, known) : maskManifestFile(one, known).text;
    const text = maskers.reduce((rest, masker) => masker.text(rest), plainText(masked));
    return text.split("\n").map((line) => truncate(line, MAX_LINE_LENGTH));
  }) as [string[], string[]];
  return diffLines(...texts, shown);
}

function withoutLink({ path, bytes }: { path: string; bytes?: Uint8Array }): { path: string; bytes?: Uint8Array } {
  return { path, bytes };
}

/** What could keep the servers from doing as the plan foresees. */
export async function warnOfServers(draft: Draft): Promise<void> {
  const files = draft.writes.flatMap(({ file }) => (file?.addon && file.after ? file : []));
  if (files.length === 0) return;
  const { open = [] } = (await serversOf(draft)) ?? {};
  for (const [addon, copies] of groupBy(files, (file) => file.addon)) {
    const holds = ({ server, path }: FileChange, name: string): boolean =>
      server.name === name && baseNameOf(path).startsWith(`${addon}.`);
    const without = open.map(({ name }) => name).filter((name) => !draft.files.some((file) => holds(file, name)));
    if (without.length > 0)
      draft.notes.push({ text: `Nothing is written to ${baseNameOf(copies[0].path)} on ${listOf(without)}.` });
  }
  for (const { server } of files) {
    const { manifestsDir } = server.reading;
    const dangling = server.entries.find(({ path, link }) => link?.leadsTo === "none" && path.startsWith(manifestsDir));
    if (dangling) draft.warn(`${server.name} applies no file until the dangling link ${dangling.path} is removed.`);
  }
}
