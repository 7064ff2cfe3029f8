import { Failure } from "@/lib/kube/failure";
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

/** Undo data holds old values, secrets among them. Sealed, the browser can keep it and can neither read nor alter it. */

const [IV_BYTES, TAG_BYTES] = [12, 16];

function keyOf(secret: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", "refloat undo", 32));
}

export function seal(value: object, secret: string): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv("aes-256-gcm", keyOf(secret), iv);
  const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]).toString("base64url");
}

export function unseal(sealed: string, secret: string): unknown {
  try {
    const bytes = Buffer.from(sealed, "base64url");
    const decipher = createDecipheriv("aes-256-gcm", keyOf(secret), bytes.subarray(0, IV_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    return JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString(),
    );
  } catch {
    throw new Failure(
      "invalid",
      "That change can no longer be undone: it was made under another sign-in or launch token.",
    );
  }
}
