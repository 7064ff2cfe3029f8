import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure, messageOf } from "@/lib/kube/failure";

const MEMORY_BYTES = 64 * 2 ** 20;

/** Keeps unpacked bytes: the first in memory, and the rest in a file that has no name, so that nothing is left behind. */
export class Spool {
  private inMemory = 0;
  private onDisk = 0;
  private file?: number;

  /** Returns the way to get them back. */
  keep(bytes: Buffer): () => Buffer {
    const { length } = bytes;
    if (this.inMemory + length > MEMORY_BYTES) return this.readerOf(this.write(bytes), length);
    this.inMemory += length;
    // A copy does not hold on to the chunk that these were cut from.
    const copy = Buffer.from(bytes);
    return () => copy;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private write(bytes: Buffer): number {
    try {
      if (this.file === undefined) {
        const path = join(tmpdir(), `refloat-${randomUUID()}`);
        this.file = openSync(path, "wx+", 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.file, bytes);
    } catch (error) {
      throw new Failure("unavailable", `A large archive cannot be unpacked in ${tmpdir()}: ${messageOf(error)}.`, {
        cure: "Name a folder with room in TMPDIR, or unpack the archive and open its folder.",
      });
    }
    this.onDisk += bytes.length;
    return this.onDisk - bytes.length;
  }

  private readerOf(position: number, length: number): () => Buffer {
    return () => {
      if (this.file === undefined) throw new Failure("unavailable", "The snapshot has been closed.");
      const bytes = Buffer.alloc(length);
      readSync(this.file, bytes, 0, length, position);
      return bytes;
    };
  }
}
