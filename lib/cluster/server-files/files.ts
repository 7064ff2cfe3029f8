import { Failure } from "@/lib/kube/failure";
import { SECOND } from "@/lib/kube/time";
import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { ServerAddress } from "./address";
import { LOG_BYTES, MAX_ENTRIES } from "./script";
import { type Answer, callScript } from "./shell";

export interface FileEntry {
  /** As the server names it. */
  path: string;
  type: "file" | "folder" | "link" | "other";
  /** These five are a link's own, not its target's. */
  mode: number;
  uid: number;
  gid: number;
  size: number;
  modifiedAt: number;
  /** A link that leads to `none` dangles. */
  link?: { target: string; leadsTo: "file" | "folder" | "other" | "none" };
  /** Of a file that was asked for by name, or whose name ends in .yaml, .yml or .json. */
  bytes?: Uint8Array;
  /** Of `bytes`, as an Addon's `spec.checksum` has it. */
  checksum?: string;
  /** `link`: only a link to such a file in the same tree is followed. */
  unread?: "too-large" | "link";
}

export interface FileWrite {
  /** One that the server's configuration names. No link below it is followed. */
  folder: string;
  path: string;
  /** The file's checksum when it was read. Undefined: there must be no file. */
  expected: string | undefined;
  /** Undefined removes the file. */
  bytes: Uint8Array | undefined;
}

export function checksumOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** Where a write keeps the content of that checksum. No server reads such a name, as a manifest or as a drop-in. */
export function backupPathOf(path: string, checksum: string): string {
  return posix.join(posix.dirname(path), `.${posix.basename(path)}.${checksum.slice(0, 12)}.bak`);
}

/** The files of one server. Each method is one round trip, and rejects with a Failure that names the server. */
export class ServerFiles {
  /** By checksum, for each list of places: what need not be sent again. */
  private readonly known = new Map<string, Map<string, Uint8Array>>();

  constructor(readonly address: ServerAddress) {}

  /**
   * Each place and, for a folder, all that is under it. A place that does not exist gives nothing. The way to a place may
   * pass through links, and a folder that is a place may be one.
   */
  async read(places: string[], signal?: AbortSignal): Promise<FileEntry[]> {
    const known = this.known.get(places.join("\0")) ?? new Map<string, Uint8Array>();
    const { fields } = await this.call(["read_places", [...known.keys()].join(" "), ...places.map(cleanPath)], signal);
    const entries = entriesOf(fields, known);
    const contents = entries.flatMap(({ checksum, bytes }) => (checksum && bytes ? [[checksum, bytes] as const] : []));
    this.known.set(places.join("\0"), new Map(contents));
    return entries;
  }

  /** The end of the journal of those units (`k3s*` is a pattern), or else of the first of those files that exists. */
  async readLog(
    { units, files }: { units: string[]; files: string[] },
    signal?: AbortSignal,
  ): Promise<{ from: string; text: string } | undefined> {
    const flags = units.map((unit) => `--unit=${unit.replace(/\s/g, "?")}`).join(" ");
    const { fields } = await this.call(["read_log", flags, ...files.map(cleanPath)], signal);
    const [tag, from = "", data = ""] = fields;
    if (tag !== "log") return undefined;
    const bytes = Buffer.from(data, "base64");
    return { from, text: bytes.subarray(bytes.length < LOG_BYTES ? 0 : bytes.indexOf("\n") + 1).toString() };
  }

  /** Whatever happens, the file is the old one or the new one, whole. It keeps its owner and mode; a new one is 0600. */
  async write({ folder, path, expected, bytes }: FileWrite): Promise<void> {
    const below = posix.relative(cleanPath(folder), cleanPath(path));
    if (!below || below.split("/")[0] === "..") throw new Failure("refused", `${path} is not in ${folder}.`);
    const backup = expected ? posix.basename(backupPathOf(path, expected)) : "";
    const content = bytes ? [checksumOf(bytes), Buffer.from(bytes).toString("base64")] : ["", ""];
    await this.call(["write_file", cleanPath(folder), below, expected ?? "", backup, ...content]);
  }

  private async call(call: string[], signal?: AbortSignal): Promise<Answer> {
    const answer = await callScript(this.address, call, signal);
    const [tag, reason = "", path = ""] = answer.fields.slice(-3);
    if (tag === "fail") throw refusalOf(reason, `${path} on ${this.address.label}`, answer.complaint);
    return answer;
  }
}

function cleanPath(path: string): string {
  if (!path.startsWith("/") || path.includes("\0")) throw new Failure("invalid", `${path} is not an absolute path.`);
  return posix.resolve("/", path);
}

function entriesOf(fields: string[], known: Map<string, Uint8Array>): FileEntry[] {
  const entries: FileEntry[] = [];
  let at = 0;
  const next = (): string => fields[at++] ?? "";
  while (next() === "entry") {
    const [path, type] = [next(), next() as FileEntry["type"]];
    const [mode = "", ...numbers] = next().split(" ");
    const [uid = 0, gid = 0, size = 0, seconds = 0] = numbers.map(Number);
    const entry: FileEntry = { path, type, mode: parseInt(mode, 8), uid, gid, size, modifiedAt: seconds * SECOND };
    const has = (tag: string): boolean => fields[at] === tag && ++at > 0;
    if (has("link")) entry.link = { target: next(), leadsTo: next() as NonNullable<FileEntry["link"]>["leadsTo"] };
    if (has("unread")) entry.unread = next() as FileEntry["unread"];
    else if (has("same")) entry.bytes = known.get((entry.checksum = next()));
    else if (has("bytes")) entry.checksum = checksumOf((entry.bytes = Buffer.from(next(), "base64")));
    entries.push(entry);
  }
  return entries;
}

function refusalOf(reason: string, file: string, complaint: string): Failure {
  switch (reason) {
    case "denied":
      return new Failure("forbidden", `This user may not read ${file}.`, {
        cure: "A server's files are root's. Run Refloat with sudo, or reach the server with ssh://.",
      });
    case "too-many":
      return new Failure("unavailable", `${file} holds more than ${MAX_ENTRIES} entries.`, {
        cure: "Move out of it what is not a manifest, such as a Git repository.",
      });
    case "changed":
      return new Failure("conflict", `${file} has changed since it was read.`, { cure: "Review the change again." });
    case "is-link":
      return new Failure("refused", `${file} is a link, and Refloat writes through none.`, {
        cure: "Edit the file that it leads to, then touch the link with touch -h so that the server reads it again.",
      });
    case "unwritten":
      return new Failure(
        "unavailable",
        `${file} could not be written, and is as it was: ${complaint || "it changed"}.`,
        {
          cure: "Check that the disk has room, and that this user may write there.",
        },
      );
    default:
      return new Failure("refused", `${file} is not a plain file.`);
  }
}
