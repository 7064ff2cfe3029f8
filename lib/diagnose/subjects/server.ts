import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import type { World } from "@/lib/diagnose/world";
import type { Server } from "@/lib/kube/server";
import type { HelmChart, Workload } from "@/lib/kube/types";
import { Subject } from "./subject";

/** One server's files, configuration and log. */
export class ServerSubject extends Subject<"Server"> {
  readonly index = "";

  constructor(server: Server, world: World) {
    super("Server", server, world);
  }

  check(rule: Rule, earlier: readonly Finding[]): Outcome {
    return rule.server?.(this, earlier);
  }

  charts(): HelmChart[] {
    return [];
  }

  workloads(): Workload[] {
    return [];
  }

  protected findWait(): undefined {
    return undefined;
  }
}
