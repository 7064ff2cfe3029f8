import { isFailure } from "@/lib/kube/failure";
import { headers } from "next/headers";
import { basename } from "node:path";
import { identify } from "./access";
import { contextsOf, sessionFor, userOf } from "./sessions";
import { type Settings, settings } from "./settings";

/** What every page needs to know about the server. */
export interface Environment {
  mode: Settings["source"]["type"];
  /** Why nothing can be written, if that is so. */
  readOnly?: string;
  /** Changes can go to the servers' own files. */
  canWriteFiles: boolean;
  /** Empty unless the source is a readable kubeconfig. */
  contexts: string[];
  /** The default context, or the snapshot's name. */
  name: string;
  namespace?: string;
  /** Who is signed in, where Refloat runs in a cluster. */
  user?: string;
  /** For style elements that scripts add. */
  nonce: string;
}

export function readOnlyReason(): string | undefined {
  const { source, readOnly } = settings();
  if (source.type === "demo") return "This is a demo, so nothing can be applied.";
  if (source.type === "snapshot") return "This is a snapshot, so nothing can be applied.";
  return readOnly ? "Refloat was started with --read-only, so nothing can be applied." : undefined;
}

function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    // The overview names the cause and the cure.
    if (isFailure(error)) return undefined;
    throw error;
  }
}

export async function environment(): Promise<Environment> {
  const { source, namespace } = settings();
  const sent = await headers();
  const contexts = ifReadable(contextsOf);
  const name = contexts?.current ?? ("path" in source ? basename(source.path) : "");
  return {
    mode: source.type,
    readOnly: readOnlyReason(),
    canWriteFiles: !readOnlyReason() && Boolean(settings().servers?.length),
    contexts: contexts?.names ?? [],
    name,
    namespace,
    user: source.type === "in-cluster" ? ifReadable(() => userOf(identify(settings(), sent))) : undefined,
    nonce: sent.get("x-nonce") ?? "",
  };
}

/** Starts reading the cluster before the first page asks for it. */
export function warmUp(): void {
  if (settings().source.type !== "in-cluster") ifReadable(() => sessionFor(""));
}
