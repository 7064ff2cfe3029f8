import { Failure } from "@/lib/kube/failure";
import { statSync } from "node:fs";
import { resolve } from "node:path";

/** Where a server's files are. `label` is what the user wrote. */
export type ServerAddress = { label: string } & (
  { form: "local" } | { form: "ssh"; user?: string; host: string; port?: number } | { form: "folder"; root: string }
);

const FORMS = "Give local, ssh://[USER@]HOST[:PORT], or a folder that stands for a server's root.";
/** No part may start with a dash, or hold what a ProxyCommand would hand to a shell. */
const SSH_URL = /^ssh:\/\/(?:(\w[\w.@-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d+))?\/?$/i;

/** Reads one value of `--server-files`. */
export function parseServerAddress(label: string): ServerAddress {
  if (label === "local") return { label, form: "local" };
  if (/^\w+:\/\//.test(label)) {
    const [, user, name, ipv6, digits] = SSH_URL.exec(label) ?? [];
    const host = name ?? ipv6;
    const port = digits === undefined ? undefined : Number(digits);
    if (host && port !== 0 && (port ?? 0) < 2 ** 16) return { label, form: "ssh", user, host, port };
    const shown = label.replace(/(\/\/[^:@/]*):.*@/, "$1:…@");
    throw new Failure("invalid", `--server-files cannot use the address ${shown}.`, {
      cure: `${FORMS} The address holds no password and no path.`,
    });
  }
  if (label && isFolder(label)) return { label, form: "folder", root: resolve(label) };
  const isHost = SSH_URL.test(`ssh://${label}`);
  throw new Failure("invalid", `--server-files: there is no folder ${JSON.stringify(label)}.`, {
    cure: isHost ? `For a server of that name, write ssh://${label}.` : FORMS,
  });
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
