import { KubeClient } from "@/lib/cluster/client";
import { whoAmI } from "@/lib/cluster/identity";
import { type ContextList, listContexts, stampOf } from "@/lib/cluster/kubeconfig";
import { LiveSource } from "@/lib/cluster/live";
import { withServers } from "@/lib/cluster/server-files/servers";
import { SnapshotSource } from "@/lib/cluster/snapshot/source";
import type { Source } from "@/lib/cluster/source";
import { Inspector } from "@/lib/inspect/inspector";
import { Failure, isFailure } from "@/lib/kube/failure";
import { MINUTE, SECOND } from "@/lib/kube/time";
import { LRUCache } from "lru-cache";
import { createHash } from "node:crypto";
import { OverviewCache } from "./overview-cache";
import { settings } from "./settings";

/** One cache for each identity and cluster. They share nothing, and an idle one gives up its watches. */

export interface Session {
  inspector: Inspector;
  overview: OverviewCache;
  usedAt: number;
}

export const SESSION_LIMITS = { users: 20, contexts: 200, idle: 2 * MINUTE } as const;
const IN_CLUSTER = "this cluster";

interface Shared {
  sessions: LRUCache<string, Session>;
  /** Hashes of the tokens that the API server has lately accepted. */
  admitted: LRUCache<string, true>;
  /** Whose each token is, by its hash. */
  users: LRUCache<string, string>;
  contexts?: ContextList & { stamp: string };
}

/** Next gives each bundle its own copy of this module. */
function shared(): Shared {
  const holder = globalThis as { __refloatSessions?: Shared };
  if (holder.__refloatSessions) return holder.__refloatSessions;
  setInterval(closeIdleSessions, 10 * SECOND).unref();
  const max = settings().source.type === "in-cluster" ? SESSION_LIMITS.users : SESSION_LIMITS.contexts;
  return (holder.__refloatSessions = {
    sessions: new LRUCache({ max, dispose: ({ inspector, overview }) => (overview.close(), inspector.close()) }),
    admitted: new LRUCache({ max: 1000, ttl: 10 * SECOND }),
    users: new LRUCache({ max: 1000 }),
  });
}

function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export function closeIdleSessions(now = Date.now()): void {
  const { sessions, contexts } = shared();
  for (const [key, session] of [...sessions]) {
    if (session.overview.isWatched()) session.usedAt = now;
    // The cluster that Refloat was started on stays warm, and a snapshot holds no watch.
    const isKept = key === contexts?.current || !session.inspector.source.client;
    if (!isKept && now - session.usedAt > SESSION_LIMITS.idle) sessions.delete(key);
  }
}

/** Undefined unless the source is a kubeconfig. The default stays as it first was, whatever `kubectl` switches to. */
export function contextsOf(): ContextList | undefined {
  const { source } = settings();
  if (source.type !== "kubeconfig") return undefined;
  const [state, stamp] = [shared(), stampOf(source.kubeconfigs)];
  if (state.contexts?.stamp === stamp) return state.contexts;
  try {
    const { current, names } = listContexts(source.kubeconfigs);
    const pinned = state.contexts && names.includes(state.contexts.current) ? state.contexts.current : current;
    state.contexts = { names, stamp, current: source.context ?? pinned };
    return state.contexts;
  } catch (error) {
    // A file that is being rewritten must not take the last known data off the page.
    if (state.contexts) return state.contexts;
    throw error;
  }
}

/** In a cluster, has the API server vouch for the token, so that a wrong one can neither see nor evict a cache. */
export async function admit(token: string): Promise<string> {
  const { source } = settings();
  const { admitted, sessions, users } = shared();
  if (source.type !== "in-cluster" || admitted.has(hashOf(token))) return token;
  const status = sessions.peek(hashOf(token))?.inspector.source.status();
  // An open cache has a heartbeat of its own. During an outage its user goes on seeing it, marked as stale.
  if (status && status.phase !== "connecting") return token;
  const client = new KubeClient({ ...source, token });
  await client.connection.endpoint().catch(() => {
    throw new Failure("unavailable", `Refloat cannot read the cluster's CA at ${source.caFile}.`, {
      cure: "Mount the kube-root-ca.crt ConfigMap, and name its file with --ca-file.",
    });
  });
  try {
    users.set(hashOf(token), await whoAmI(client));
  } catch (error) {
    sessions.delete(hashOf(token));
    if (!isFailure(error, "unauthorized")) throw error;
    throw new Failure("unauthorized", "The API server does not accept this token: it is expired or wrong.");
  } finally {
    client.connection.dropSockets();
  }
  admitted.set(hashOf(token), true);
  return token;
}

/** Of a token that has been admitted. A cluster that does not name its users has one for each token. */
export function userOf(token: string): string {
  return shared().users.get(hashOf(token)) ?? `token ${hashOf(token).slice(0, 8)}`;
}

function sourceFor(token: string, context: string): Source {
  const { source, namespace } = settings();
  if (source.type === "kubeconfig")
    return new LiveSource({
      name: context,
      access: { kubeconfigs: source.kubeconfigs, context },
      watch: true,
      namespace,
    });
  if (source.type !== "in-cluster") return SnapshotSource.open(source.path);
  return new LiveSource({
    name: IN_CLUSTER,
    access: { ...source, token },
    watch: true,
    namespace: namespace ?? namespaceInToken(token),
  });
}

/** A service account's token says where it lives, which is where a user with few rights most likely has them. */
function namespaceInToken(token: string): string | undefined {
  return /"sub":"system:serviceaccount:([a-z\d-]+):/.exec(
    Buffer.from(token.split(".")[1] ?? "", "base64url").toString(),
  )?.[1];
}

/** A cache that somebody has open in a tab is the last to go: its stream would come straight back for another. */
function makeRoom(sessions: Shared["sessions"]): void {
  if (sessions.size < sessions.max) return;
  const unwatched = [...sessions].findLast(([, { overview }]) => !overview.isWatched());
  if (unwatched) sessions.delete(unwatched[0]);
}

export function sessionFor(token: string, wanted?: string): Session {
  const { sessions } = shared();
  const contexts = contextsOf();
  const context = contexts ? (wanted ?? contexts.current) : "";
  if (contexts && !contexts.names.includes(context)) {
    throw new Failure("not-found", `The kubeconfig has no context named ${context}.`, {
      cure: "Choose another cluster in the header.",
    });
  }
  const isInCluster = settings().source.type === "in-cluster";
  const key = isInCluster ? hashOf(token) : context;
  let session = sessions.get(key);
  if (!session) {
    makeRoom(sessions);
    const servers = !contexts || context === contexts.current ? settings().servers : undefined;
    const inspector = new Inspector(withServers(sourceFor(token, context), servers, true), settings().namespace);
    sessions.set(key, (session = { inspector, overview: new OverviewCache(inspector), usedAt: 0 }));
    // A token that has run out shows nothing more, not even what it saw before.
    const dropIfRejected = (): unknown =>
      inspector.source.status().failure?.code === "unauthorized" &&
      (sessions.delete(key), shared().admitted.delete(key));
    if (isInCluster) inspector.source.onStatus(dropIfRejected);
  }
  session.usedAt = Date.now();
  return session;
}
