import { truncateWords } from "@/lib/kube/text";

/** Reads an install pod's log, which is a shell trace mixed with Helm's output. */

export interface LogExcerpt {
  text: string;
  /** Counted from 1. */
  line: number;
}

/** What rules need of a log. */
export interface LogDigest {
  error?: LogExcerpt;
  /** The last lines that are not trace. */
  tail?: LogExcerpt;
  /** Every klipper-helm traces its script, so a log without a trace comes from another program. */
  hasTrace: boolean;
}

const HARMLESS = /^Error: (release: not found|no repositories configured|no repo named "stable" found)\s*$/;
/** Helm reports the cause of a failed repository update before its Error line. */
const UPDATE_FAILED = /Unable to get an update from/;
const AFTER_FAILED_UPDATE =
  /^Error: .*(no cached repo found|failed to update the following repositories|failed to download "[^"]*")/;
const NO_REASON = /^Error: (\w+ FAILED: )?failed to download "[^"]*"( \(hint: .*\))?$/;
const API_FAILED = /^Error: .*kubernetes cluster unreachable/i;
export const MAX_EXCERPT = 8000;
const TAIL_LINES = 4;

export function isTraceLine(line: string): boolean {
  return /^\++ /.test(line);
}

/** The script echoes its first lines, up to the one that turns the trace on. */
export function preambleLength(lines: readonly string[]): number {
  return lines.slice(0, 40).findIndex((line) => /^set \+v/.test(line)) + 1;
}

/** The kubelet answers 200 with this text once the container's log is gone. */
export function isLostLog(lines: readonly string[]): boolean {
  return (
    lines.length <= 2 && /^(unable to retrieve container logs|failed to try resolving symlinks)/.test(lines[0] ?? "")
  );
}

function isErrorLine(line: string): boolean {
  return line.startsWith("Error: ") && !HARMLESS.test(line);
}

function excerpt(lines: readonly string[], from: number, to: number): LogExcerpt {
  return { text: truncateWords(lines.slice(from, to).join("\n").trim(), MAX_EXCERPT), line: from + 1 };
}

function findError(lines: readonly string[]): LogExcerpt | undefined {
  const last = lines.findLastIndex(isErrorLine);
  if (last === -1) return undefined;
  // A chart's own message may hold lines that begin with "Error:", so start at the command's first one.
  const outputStart = lines.findLastIndex((line, i) => i < last && isTraceLine(line)) + 1;
  const start = lines.findIndex((line, i) => i >= outputStart && (isErrorLine(line) || UPDATE_FAILED.test(line)));
  const end = lines.findIndex((line, i) => i > last && isTraceLine(line));
  const error = excerpt(lines, start, end === -1 ? lines.length : end);
  // Older Helms do not say why a download failed, but the call to the API server before it does.
  const cutOff = NO_REASON.test(error.text) ? lines.findLastIndex((line) => API_FAILED.test(line)) : -1;
  if (cutOff !== -1) return excerpt(lines, cutOff, cutOff + 1);
  // The cause goes to stdout, so it can stand anywhere among the lines of stderr.
  const update = AFTER_FAILED_UPDATE.test(error.text) ? lines.findLastIndex((line) => UPDATE_FAILED.test(line)) : -1;
  return update === -1 ? error : excerpt(lines, update, update + 2);
}

export function digestLog(lines: readonly string[]): LogDigest {
  const preamble = preambleLength(lines);
  const last = lines.findLastIndex(
    (line, i) => i >= preamble && line.trim() !== "" && !isTraceLine(line) && !HARMLESS.test(line),
  );
  const first = Math.max(
    preamble,
    last + 1 - TAIL_LINES,
    lines.findLastIndex((line, i) => i < last && isTraceLine(line)) + 1,
  );
  return {
    error: findError(lines),
    tail: last === -1 ? undefined : excerpt(lines, first, last + 1),
    hasTrace: lines.some(isTraceLine),
  };
}
