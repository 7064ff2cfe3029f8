import { parseImage } from "@/lib/kube/image";
import { splitDocuments } from "./rendered";

/** An operator is told of the images that it starts later by its arguments, its environment or a ConfigMap. */

/** A whole word with a tag or a digest. A slash or a colon before it would make it part of a path or an address. */
const REFERENCE =
  /(?<![^\s"'=,[])[a-z0-9][\w.:/-]{1,250}?(?::\w[\w.-]{0,127}|@sha256:[a-f0-9]{64}){1,2}(?![^\s"',\]\\])/g;
const VERSION = /^(?:latest$|v\d|\d+\.\d)/;
const CARRIER = /^kind: *["']?(?:Deployment|DaemonSet|StatefulSet|Job|CronJob|Pod|ConfigMap)\b/m;

/** The images that a rendered manifest's workloads and ConfigMaps mention. It is a guess from their form. */
export function inferredImagesIn(manifest: string): string[] {
  return splitDocuments(manifest)
    .filter((document) => CARRIER.test(document) && /:\w/.test(document))
    .flatMap((document) => {
      const lines = document.split("\n").filter((line) => !/^\s*#/.test(line));
      return lines.flatMap((line, i) => (/:\w/.test(line) ? mentionedIn(line, lines[i - 1] ?? "") : []));
    });
}

function mentionedIn(line: string, lineBefore: string): string[] {
  return [...line.matchAll(REFERENCE)].flatMap(({ 0: word, index }) => {
    const { tag = "", digest } = parseImage(word) ?? {};
    const before = line.slice(Math.max(0, index - 100), index);
    // A bare item of a list or a `value:` has its name on the line before.
    const name = /^[\s"'-]*(?:value:[\s"']*)?$/.test(before) ? lineBefore : before;
    const isCalledImage = /image["':=\s]*$|image_\w+["':=\s]*$/i.test(name);
    const hasPath = word.includes("/");
    const isImage = digest || (isCalledImage ? tag && (hasPath || !/^\d+$/.test(tag)) : hasPath && VERSION.test(tag));
    return isImage ? word : [];
  });
}
