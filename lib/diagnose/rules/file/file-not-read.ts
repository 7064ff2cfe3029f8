import type { Detection, Evidence } from "@/lib/diagnose/finding";
import type { Rule } from "@/lib/diagnose/rule";
import {
  type Copy,
  describeCopy,
  fileEvidence,
  filesOfAddon,
  isAfterCluster,
  isApplied,
} from "@/lib/diagnose/servers/copies";
import { renameCommand } from "@/lib/diagnose/servers/lint-rules";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import type { ServerSubject } from "@/lib/diagnose/subjects/server";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { groupBy } from "@/lib/kube/collections";
import { isTypo } from "@/lib/kube/nearest";
import { listOf, sh } from "@/lib/kube/text";
import { baseNameOf, isScannedName } from "@/lib/manifest/file-name";
import { addonNameOf, isManifest, relativePathOf, skipFileOf } from "@/lib/site/server/scan";
import type { Step } from "@/lib/site/step";

interface Unread {
  summary: string;
  evidence: Evidence[];
  step: Step;
}

/** Set aside on purpose, as a fork that waits for a restart is, or plainly no manifest. */
const PUT_ASIDE =
  /(?:[._-](?:ba?k|bkp|backup|orig|old|save|disabled?|off|waiting|tmp|rpm\w+|dpkg-\w+|example|sample)\b|[._-]\d{4,}|~$)|^(?:readme|notes?|licen[cs]e|todo|makefile)\b/i;

function isMeantAsYaml(name: string): boolean {
  const ending = /\.([^.]*)$/.exec(name)?.[1];
  if (name.startsWith(".") || name.endsWith(".skip") || PUT_ASIDE.test(name)) return false;
  return (
    ending === undefined ||
    /\.(ya?ml|json)\W|\.(txt|conf)$/i.test(name) ||
    (/^y/i.test(ending) && isTypo(ending, "yaml"))
  );
}

function skipped(copy: Copy): Unread[] {
  const skip = skipFileOf(copy.server, copy.file);
  if (!skip) return [];
  return [
    {
      summary: `${describeCopy(copy)} is passed over because of ${baseNameOf(skip.path)}`,
      evidence: [fileEvidence(copy, `${skip.path} exists.`)],
      step: { text: "If the server is to apply it, remove the .skip file.", command: sh`rm ${skip.path}` },
    },
  ];
}

function misnamed({ object: server }: ServerSubject): Unread[] {
  const strays = (server.manifests ?? []).filter(
    (file) =>
      !file.isDangling && !file.isFolderLink && !isManifest(file) && !/(^|\/)\./.test(relativePathOf(file.path)),
  );
  const dropIns = (server.ignoredDropIns ?? []).map((path) => ({ path }));
  return [...strays, ...dropIns].flatMap((file): Unread | [] => {
    const [name, copy] = [baseNameOf(file.path), { server, file }];
    const [twin] = filesOfAddon(server, addonNameOf(name));
    const isHalfSkip = twin && name.endsWith(".skip") && !isScannedName(name.slice(0, -5)) && !skipFileOf(server, twin);
    if (!isHalfSkip && (twin || !isMeantAsYaml(name))) return [];
    const meant = isHalfSkip ? `${baseNameOf(twin.path)}.skip` : `${addonNameOf(name)}.yaml`;
    const note = isHalfSkip
      ? "It needs the whole name of the file to skip."
      : "The server reads no file with this ending.";
    return {
      summary: `${describeCopy(copy)} ${isHalfSkip ? "skips nothing" : "is not read, because of its ending"}`,
      evidence: [fileEvidence(copy, note)],
      step: { text: `If it is meant to count, rename it to ${meant}.`, command: renameCommand(copy, meant) },
    };
  });
}

function sharing({ world }: AddonSubject | ServerSubject, copies: Copy[]): Unread[] {
  const applied = copies.filter((copy) => isApplied(world.view, copy));
  const groups = groupBy(applied, ({ server, file }) => `${server.metadata.name}/${addonNameOf(file.path)}`);
  return [...groups.values()]
    .filter((group) => group.length > 1)
    .map((group) => ({
      summary: `${listOf(group.map(({ file }) => relativePathOf(file.path)))} on ${group[0].server.metadata.name} share one Addon, so each removes the other's objects`,
      evidence: group.map((copy) => fileEvidence(copy, `Its Addon is ${addonNameOf(copy.file.path)}.`)),
      step: {
        text: "An Addon is named by a file's name up to the first dot, in whatever folder. Rename or remove all but one.",
      },
    }));
}

/** The server goes by a file's time, and by a link's own. */
function unnoticed(addon: AddonSubject, copies: Copy[]): Unread[] {
  const { world, object } = addon;
  const [copy] = copies;
  const isBehind = (one: Copy): boolean =>
    Boolean(one.file.checksum) &&
    one.file.checksum !== object.spec?.checksum &&
    isApplied(world.view, one) &&
    !isAfterCluster(world, one.file) &&
    !world.isWithin(PATIENCE, Math.max(one.file.modifiedAt ?? 0, object.facts?.specChangedAt ?? 0));
  if (!copy || !object.spec?.checksum || !copies.every(isBehind) || !addon.seesEveryServer()) return [];
  const isBlocked = copy.server.manifests?.some(({ isDangling }) => isDangling);
  return [
    {
      summary: `${describeCopy(copy)} has changed, and the server has not applied it`,
      evidence: [fileEvidence(copy, `Its checksum is ${copy.file.checksum}.\nThe Addon's is ${object.spec.checksum}.`)],
      step: isBlocked
        ? { text: `First remove the link that stops ${copy.server.metadata.name} from applying any file.` }
        : {
            text: `The server reads a file again only when its time changes${copy.file.link ? ", and for a link that is the link's own" : ""}. This has it applied now.`,
            command: sh`touch -h ${copy.file.path}`,
          },
    },
  ];
}

function detectionOf([first, ...others]: Unread[]): Detection | undefined {
  if (!first) return undefined;
  const shown = [first, ...others.slice(0, 7)];
  return {
    summary: `${first.summary}${others.length > 0 ? ` (and ${others.length} more)` : ""}`,
    evidence: shown.flatMap(({ evidence }) => evidence),
    steps: shown.map(({ step }) => step),
  };
}

export const fileNotRead: Rule = {
  code: "file-not-read",
  stage: "file",
  severity: "warning",
  title: "The server passes over a file",
  meaning:
    "A server reads only names that end in .yaml, .yml or .json, and none that has a .skip file. It makes one Addon for each name up to the first dot, and reads a file again only when its time changes.",
  remedy: "Rename or touch the file, or remove its .skip file.",
  addon(addon, earlier) {
    const copies = addon.copies();
    const isFailing = earlier.some(({ severity }) => severity === "error") || addon.warning() !== undefined;
    return detectionOf([
      ...sharing(addon, copies),
      ...copies.flatMap(skipped),
      ...(isFailing ? [] : unnoticed(addon, copies)),
    ]);
  },
  server: (server) =>
    detectionOf([...misnamed(server), ...sharing(server, server.copies()), ...server.copies().flatMap(skipped)]),
};
