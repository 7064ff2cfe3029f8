import type { Source } from "@/lib/cluster/source";
import { jsonEqual } from "@/lib/kube/json";
import { Failure, type FailureInfo } from "@/lib/kube/failure";
import { distributionOf } from "@/lib/kube/nodes";
import { refOf } from "@/lib/kube/refs";
import { type Server, serverOf } from "@/lib/kube/server";
import { SECOND } from "@/lib/kube/time";
import { safeFailureOf } from "@/lib/redact/text";
import type { Contents } from "@/lib/site/server/describe";
import { hostname } from "node:os";
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { ServerAddress } from "./address";
import { evidenceOf, nodeNameOf } from "./evidence";
import { ServerFiles } from "./files";
import { type Reading, readServer } from "./read";
import { commandOn } from "./shell";

/** One value of `--server-files`. Until its first read has ended, it has neither a reading nor a failure. */
export interface GivenServer {
  /** Its node's, once that is known. The state's `Server` of this name holds the same, masked. */
  name: string;
  readonly files: ServerFiles;
  reading?: Reading;
  failure?: FailureInfo;
}

/** A server scans its own folder every 15 seconds. Each read over ssh is a few logins. */
const PERIOD = { ssh: 15 * SECOND, local: 5 * SECOND, folder: 5 * SECOND };

function hostOf(address: ServerAddress): string {
  return address.form === "ssh" ? address.host : address.form === "local" ? hostname() : basename(address.root);
}

/** Reads the given servers side by side, and keeps a `Server` for each in the source's state. */
export class Servers {
  readonly given: GivenServer[] = [];
  private readonly readers: (() => Promise<void>)[] = [];
  /** The checking of what each server last sent, which takes as long as it takes. */
  private readonly answered = new Map<GivenServer, Promise<unknown>>();
  private readonly firstRead: Promise<void>;
  private readonly startedAt = Date.now();
  private readonly closing = new AbortController();

  constructor(
    private readonly source: Pick<Source, "state" | "ready">,
    addresses: readonly ServerAddress[],
    watch: boolean,
    private readonly patience = 20 * SECOND,
  ) {
    // Files as they are now take the place of those that a snapshot saved.
    for (const saved of source.state.list("Server")) source.state.remove(refOf(saved), 0);
    for (const address of addresses) {
      const server: GivenServer = { name: "", files: new ServerFiles(address) };
      this.given.push(server);
      this.publish(server, hostOf(address), { isPending: true });
      const known = new Map<string, Contents>();
      let last = Promise.resolve();
      const reader = (): Promise<void> => (last = last.then(() => this.read(server, known)));
      this.readers.push(reader);
      if (watch) void this.poll(reader, PERIOD[address.form]);
    }
    this.firstRead = Promise.race([this.refresh(), this.giveUpWaiting()]);
  }

  /** Resolves once each server has been read or has failed, or when they have had `patience` since the start. */
  async ready(patience?: number): Promise<void> {
    const left = patience === undefined ? [] : [delay(Math.max(0, this.startedAt + patience - Date.now()))];
    await Promise.race([this.firstRead, ...left]);
  }

  /** Reads that server anew, or all. It never rejects: one that cannot be read has a `failure`. */
  async refresh(name?: string): Promise<void> {
    await Promise.all(this.readers.map((read, i) => (name === undefined || name === this.given[i]?.name) && read()));
  }

  close(): void {
    this.closing.abort();
  }

  /** A login that hangs must not hold up a command. Its read goes on, and still counts if it ends. */
  private async giveUpWaiting(): Promise<void> {
    await this.source.ready();
    await delay(this.patience, undefined, { ref: false });
    for (const server of this.given.filter((one) => !one.reading && !one.failure && !this.answered.has(one))) {
      const { address } = server.files;
      const message = `${address.label} has not answered in ${this.patience / SECOND} seconds.`;
      const advice = { cure: "Check that a login works, and asks nothing.", command: commandOn(address, "true") };
      this.publish(server, server.name, {
        failure: { code: "unreachable", message, ...(address.form === "ssh" && advice) },
      });
    }
    await Promise.all(this.answered.values());
  }

  private async poll(read: () => Promise<void>, period: number): Promise<void> {
    while (!this.closing.signal.aborted) {
      await delay(period, undefined, { ref: false });
      await read();
    }
  }

  private async read(server: GivenServer, known: Map<string, Contents>): Promise<void> {
    const { state } = this.source;
    const { address } = server.files;
    const { signal } = this.closing;
    try {
      await this.source.ready();
      signal.throwIfAborted();
      const reading = await readServer(server.files, distributionOf(state.list("Node"), state.list("Addon")), signal);
      if (address.form === "local") reading.hostname ??= hostname();
      const checking = evidenceOf(reading, known);
      this.answered.set(
        server,
        checking.catch(() => undefined),
      );
      const evidence = await checking;
      const name = nodeNameOf(reading, state.list("Node"), hostOf(address)) ?? hostOf(address);
      const twin = this.given.find((other) => other !== server && other.reading && other.name === name);
      if (twin)
        throw new Failure("invalid", `${address.label} and ${twin.files.address.label} are both the node ${name}.`, {
          cure: "Give each server once.",
        });
      Object.assign(server, { reading, failure: undefined });
      this.publish(server, name, evidence);
    } catch (error) {
      if (signal.aborted) return;
      // Files that can no longer be read may have changed, so they are no evidence.
      Object.assign(server, { reading: undefined, failure: safeFailureOf(error) });
      this.publish(server, server.name, { failure: server.failure });
    }
  }

  private publish(server: GivenServer, wanted: string, evidence: Partial<Server>): void {
    const { state } = this.source;
    const plain = wanted.replace(/[^\w.:-]+/g, "-").replace(/^\.*$/, "server");
    const holder = this.given.find((other) => other !== server && other.name === plain);
    const held = holder && state.get("Server", { namespace: "", name: plain });
    // A name that is only a guess gives way to the server that proves to be that node.
    const name = holder && !server.reading ? `${plain}-${this.given.indexOf(server) + 1}` : plain;
    const [before, after] = [server.name, serverOf(name, server.files.address.label, evidence)];
    server.name = name;
    if (before && before !== name) state.remove({ kind: "Server", namespace: "", name: before }, 0);
    if (holder && held && server.reading) {
      holder.name = "";
      this.publish(holder, plain, { isPending: held.isPending, failure: held.failure });
    }
    if (!jsonEqual(state.get("Server", { namespace: "", name }), after)) state.put(after);
  }
}

/** Nothing is read without an address. */
export function withServers(source: Source, addresses: readonly ServerAddress[] = [], watch = false): Source {
  return addresses.length > 0 ? Object.assign(source, { servers: new Servers(source, addresses, watch) }) : source;
}
