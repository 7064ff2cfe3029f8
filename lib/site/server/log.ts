import type { ServerLogLine } from "@/lib/kube/server";
import { truncateWords } from "@/lib/kube/text";

/** Takes from a service's log the messages that only it has. All else is dropped unread. */

/** logrus's form, behind whatever the journal or syslog puts before it. */
const LINE = /time="([^"]{20,40})" level=(\w+) msg="(.*)/;
const WANTED =
  /^(?:Starting (?:k3s|rke2) v|Failed to process config: |error syncing '[^']*': handler (?:helm-controller|on-helm-chart)|Failed to import |Failed to process image event: |Error encountered while importing |Imported (?:\d+ )?images from )/;
const MAX_LINES = 200;
const MAX_MESSAGE = 4000;

/** Undoes Go's `%q`, up to the closing quote. */
function unquoted(rest: string): string {
  const [body = ""] = /^(?:[^"\\]|\\.)*/.exec(rest.slice(0, 4 * MAX_MESSAGE)) ?? [];
  return body.replace(/\\(.)/g, (whole, sign: string) => ({ n: "\n", t: "\t", '"': '"', "\\": "\\" })[sign] ?? whole);
}

/** Oldest first. Messages are not masked. */
export function parseServerLog(text: string): ServerLogLine[] {
  const lines = new Map<string, ServerLogLine>();
  const found = text.split("\n").flatMap((line) => {
    const [, stamp = "", level = "", rest = ""] = LINE.exec(line) ?? [];
    const time = Date.parse(stamp);
    return !Number.isNaN(time) && WANTED.test(rest) ? { time, level, rest } : [];
  });
  // Some collectors save the newest line first.
  for (const { time, level, rest } of found.sort((a, b) => a.time - b.time)) {
    const message = truncateWords(unquoted(rest).trim(), MAX_MESSAGE);
    const since = lines.get(message)?.since ?? time;
    lines.delete(message);
    lines.set(message, { time, since, level, message });
  }
  return [...lines.values()].slice(-MAX_LINES);
}
