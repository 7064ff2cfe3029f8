import { gunzipSync } from "node:zlib";
import { isGzip } from "@/lib/helm/tar";

const MAX_DEPTH = 8;

/** Whether a text stands in these bytes, or under any number of base64 and gzip layers in them. */
export function holdsAtAnyLayer(bytes: Buffer, text: string, depth = 0): boolean {
  if (bytes.includes(text)) return true;
  if (depth === MAX_DEPTH) return false;
  if (isGzip(bytes)) return holdsAtAnyLayer(unzipped(bytes), text, depth + 1);
  // A tar can hold further archives, each at the start of a block.
  for (let offset = 512; offset < bytes.length; offset += 512) {
    const member = bytes.subarray(offset);
    if (isGzip(member) && holdsAtAnyLayer(member, text, depth + 1)) return true;
  }
  const runs = bytes.toString("latin1").match(/[A-Za-z0-9+/]{12,}/g) ?? [];
  return runs.some((encoded) => holdsAtAnyLayer(Buffer.from(encoded, "base64"), text, depth + 1));
}

/** Random bytes can begin like gzip. */
function unzipped(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes);
  } catch {
    return Buffer.alloc(0);
  }
}
